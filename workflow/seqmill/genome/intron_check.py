"""Stopping where an annotation's introns do not read GT-AG in the genome."""

from collections.abc import Mapping

from seqmill.base.errors import SeqmillError, warn
from seqmill.config.keys.fasta import FastaKeys
from seqmill.store.figures.reading import describe_introns

FEWEST_JUDGED = 20  # introns, unless splice sites are the labels; an organelle's few are unusual
USUAL_GT_AG = 0.9  # real annotations have 95% and more, and shifted ones next to none


def require_usual_introns(where: str, counts: Mapping[str, int], keys: FastaKeys) -> None:
    """Raise if fewer than `min_gt_ag` of the counted introns read GT-AG."""
    if counts["gt_ag_introns"] < keys.min_gt_ag * counts["introns"]:
        raise SeqmillError(
            f"{where}: only {describe_introns(counts)}, where nearly all should. The annotation's "
            "coordinates may be shifted, or the files may be of different assemblies. If that is "
            "true of this organism's introns, set `min_gt_ag: 0`."
        )


def check_all_introns(where: str, counts: Mapping[str, int], keys: FastaKeys) -> None:
    """Judge the introns of all a source's files together, and warn of a share that is only low."""
    if keys.genome_labels == "sites" or counts["introns"] >= FEWEST_JUDGED:
        require_usual_introns(where, counts, keys)
        if keys.min_gt_ag and counts["gt_ag_introns"] < USUAL_GT_AG * counts["introns"]:
            warn(f"{where}: only {describe_introns(counts)}, where most annotations have 95%.")
