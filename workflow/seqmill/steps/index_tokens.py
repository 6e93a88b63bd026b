"""Write the index of a split's token shards. With `pack`, first pack them into new shards."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from seqmill.base.errors import SeqmillError, comma_list, warn
from seqmill.base.files import read_json, read_stored
from seqmill.encoding.packing import Packer
from seqmill.encoding.weighted_mix import weighted_shards
from seqmill.glycans.notations import TOKENIZER_OF, example_key
from seqmill.jobs.outputs import IndexTokens
from seqmill.labels.decision import scheme_of_dataset
from seqmill.labels.facts import merged_facts
from seqmill.labels.scheme import LabelNames, class_names
from seqmill.store import indexes
from seqmill.store.array_file import Arrays, write_arrays
from seqmill.store.token_shards import open_shard


def run(job: IndexTokens) -> None:
    index = Path(job.paths.token_index(job.output, job.split))
    tokenizer, tokenizer_config, _ = map(Path, job.paths.tokenizer_files(job.tokenizer))
    described = read_stored(tokenizer_config, None, "seqmill")["seqmill"]
    sources = {
        name: indexes.read_index(Path(job.paths.record_index(name, job.split)))
        for name in job.datasets
    }
    paths = {name: list(map(Path, job.shards_of(name, sources[name]))) for name in sources}
    label_names, labels_agree = _label_names(job, sources, paths)
    entries: dict[str, Any] = {}
    if job.shares:
        paths, entries["mix"] = weighted_shards(job, paths)
    every = [path for listed in paths.values() for path in listed]
    facts = merged_facts(source["facts"] for source in sources.values())
    if notations := {key: facts[key] for key in map(example_key, TOKENIZER_OF) if key in facts}:
        entries["notations"] = notations
    if job.pack:
        _refuse_unused_labels(job, paths, labels_agree)
        shards = list(_pack(job, every, described["roles"], labels_agree, index))
    else:
        entry_of = {
            p: _entry(p, s := open_shard(p), s.header["tally"]["records"]) for p in set(every)
        }
        shards = [entry_of[path] for path in every]
        entries |= {} if job.shuffle_seed is None else {"shuffle_seed": job.shuffle_seed}
    if any(job.prefixes.values()):
        entries["readings"] = {f"{n}/{s['source']}": s["reading"] for n, s in sources.items()}
    if any("class" in source["facts"].get("label_types", ()) for source in sources.values()):
        entries["class_type"] = True
    if job.track_names:
        entries["track_names"] = job.track_names
    first, added_tokens = next(iter(sources.values())), read_json(tokenizer)["added_tokens"]
    indexes.write_index(
        index,
        {
            "vocab_size": described["vocab_size"],
            "roles": described["roles"],
            "tokenizer_type": described["type"],
            "tokenizer_sha256": hashlib.sha256(tokenizer.read_bytes()).hexdigest(),
            "alphabet": job.alphabet,
            "special_ids": sorted(token["id"] for token in added_tokens if token["special"]),
            "label_names": label_names,
            "source": first["source"],
            "reading": first["reading"],
            "shards": shards,
            **entries,
        },
    )


def _entry(path: Path, shard: Arrays, records: int) -> dict[str, Any]:
    sizes = {key: shard.header[key] for key in ("rows", "longest_row")}
    return {"file": path.name, "records": records, **sizes}


def _label_names(
    job: IndexTokens, sources: dict[str, Any], paths: dict[str, list[Path]]
) -> tuple[LabelNames, bool]:
    """Give the classes' names, and whether all the datasets have labels of one kind."""
    names = {
        name: scheme_of_dataset(name, job.label_indexes, job.label_keys).label_names
        or class_names(source["facts"], job.class_names[name])
        for name, source in sources.items()
    }
    kinds = {
        name: (names[name], _label_shapes(open_shard(files[0])))
        for name, files in paths.items()
        if files
    }
    first, *others = kinds or names
    if differing := [name for name in others if kinds and kinds[name] != kinds[first]]:
        if not job.pack:
            raise SeqmillError(
                f"outputs.{job.output}: the datasets '{first}' and '{differing[0]}' have "
                "different labels, or only one has any. Give them the same classes, or none: for "
                "a table, that is `label_column: ''`."
            )
        return None, False
    return names[first], True


def _label_shapes(shard: Arrays) -> dict[str, tuple[int, ...]]:
    names = (name for name in ("labels", "label", "label_classes") if name in shard)
    return {name: shard.read(name, 0, 0).shape for name in names}


def _refuse_unused_labels(
    job: IndexTokens, paths: dict[str, list[Path]], labels_agree: bool
) -> None:
    """Stop if packing loses labels that the config asks for, and that no other output has."""
    for name in job.only_packed:
        kinds = _label_shapes(open_shard(paths[name][0])) if paths.get(name) else {}
        by_record = bool(kinds.keys() - {"labels"})
        if by_record or (kinds and not labels_agree):
            cause = "one label per record" if by_record else "labels that the other datasets lack"
            raise SeqmillError(
                f"outputs.{job.output}: packed rows join records, so they cannot have "
                f"{cause}, as '{name}' has. To keep its labels, set `pack: false`. To pack without "
                "them, leave out that dataset's label keys."
            )


def _pack(
    job: IndexTokens, paths: list[Path], roles: dict[str, int], labels_agree: bool, index: Path
) -> Iterator[dict[str, Any]]:
    where = f"outputs.{job.output}"
    if "eos" not in roles:
        raise SeqmillError(
            f"{where}: `pack` ends each record with `eos_id`, and the tokenizer has none. Name its "
            "end token with `eos_token`."
        )
    has_labels, lost = False, set[str]()
    for shard in map(open_shard, paths):
        has_labels |= "labels" in shard
        lost |= {"label"} if "label" in shard or "label_classes" in shard else set()
    if lost := lost | ({"labels"} if has_labels and not labels_agree else set()):
        warn(f"{where}: packed rows join records, so they have no {comma_list(sorted(lost))}.")
    packer = Packer(paths, job.max_length or 0, roles["eos"], has_labels and labels_agree)
    scratch = Path(job.paths.scratch())
    indexes.mark_outdated(index.parent)
    for number, packed in enumerate(packer.shards(job.shuffle_seed, scratch)):
        path = index.with_name(f"packed-{number:05d}.h5")
        write_arrays(path, packed.header, packed.arrays)
        yield _entry(path, packed, packed.header["rows"])
