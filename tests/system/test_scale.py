import re

import numpy as np
import pytest

from helpers import hdf5, snakemake

pytestmark = pytest.mark.system


def test_2000_shards_plan_and_lengthen_no_command(tmp_path):
    def planned(shards):
        folder = tmp_path / f"{shards:04d}"
        folder.mkdir()
        config = {
            "shard_size": 4,
            "datasets": {"d": hdf5(folder, X0=np.array(["ACGT"] * shards, "S"))},
            "tokenizers": {"t": {"type": "bpe"}},
            "outputs": {"o": {"dataset": "d", "tokenizer": "t", "export": ["parquet"]}},
        }
        snakemake(folder, config, "results/records/d/train/index.json")
        said = snakemake(folder, config, "--dry-run", "--printshellcmds").stdout
        commands = [line for line in said.splitlines() if "fork_client.py" in line]
        return int(re.search(r"^encode +(\d+)$", said, re.MULTILINE)[1]), max(map(len, commands))

    (few, longest), (many, longest_of_many) = planned(2), planned(2000)
    assert (few, many) == (2, 2000)
    assert longest == longest_of_many
