"""Reading `aliases`, which map other files' names of chromosomes to the FASTA's."""

from seqmill.base.errors import SeqmillError
from seqmill.base.user_files.decoding import read_lines
from seqmill.config.keys.fasta import FastaKeys


def read_aliases(options: FastaKeys) -> dict[str, str]:
    """Map the other files' chromosome names to the FASTA's, from the config or its file."""
    if not (path := options.alias_file):
        return dict(options.aliases)
    aliases: dict[str, str] = {}
    for number, line in enumerate(read_lines(path), 1):
        # No chromosome's name holds a separator, so there is no need to find which one is used.
        names = [word.strip('"') for word in line.replace(",", " ").replace(";", " ").split()]
        if not names or names[0].startswith("#"):
            continue
        if len(names) != 2:
            raise SeqmillError(
                f"{path}, line {number:,}: a line has two columns: a name in the other files, then "
                "the FASTA's."
            )
        other, name = names
        if aliases.setdefault(other, name) != name:
            raise SeqmillError(f"{path}, line {number:,}: '{other}' is already '{aliases[other]}'.")
    return aliases
