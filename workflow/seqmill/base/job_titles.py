"""Naming a job for users, by what it makes."""

from pathlib import Path

# The placeholders are the job's wildcards, as `result_paths.JOB_WILDCARDS` orders them.
TITLES = {
    "settings": "the settings of {0}",
    "count_groups": "the sizes of {0}'s groups",
    "assign_groups": "the splits of {0}'s groups",
    "extract": "the records of {0} ({1}, part {2})",
    "leakage": "the leakage of {0}",
    "index_records": "the index of {0}'s records ({1})",
    "count": "the word counts of {1} ({2}, shard {3})",
    "fetch": "the download of {0}",
    "train": "the tokenizer {0}",
    "encode": "the rows of {0} ({1}, shard {2})",
    "index_tokens": "the list of {0}'s rows ({1})",
    "stats": "the statistics of {0}",
    "export": "the {1} export of {0} ({2})",
    "dataset_card": "the dataset card of {0}",
    "report": "the report",
    "cleanup": "the removal of outdated files",
    "manifest": "the manifest",
}


def job_title(log: Path) -> str:
    """Say what the job with this log makes: `logs/train/dna.log` gives `the tokenizer dna`."""
    return TITLES[log.parent.name].format(*log.stem.split(","))
