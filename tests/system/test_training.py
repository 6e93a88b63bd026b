import re
import sys

import pytest
import yaml

from helpers import residue_table, run, seqmill_run
from shared_data import REPOSITORY

pytestmark = pytest.mark.system


def test_a_tiny_classifier_learns_the_examples_sites(example):
    script = REPOSITORY / "scripts/train_token_classifier.py"
    said = run(example, sys.executable, script, "outputs/splice_bpe").stdout
    recall, precision = map(float, re.findall(r"recall (\S+), precision (\S+)", said)[-1])
    assert recall > 0.9
    assert precision > 0.2  # calling every token a site would give 0.01


def test_the_manuals_table_with_a_class_for_each_residue_trains(tmp_path):
    residue_table(tmp_path / "residues.csv")
    blocks = re.findall(r"(?s)```yaml\n(.*?)```", (REPOSITORY / "docs/python.md").read_text())
    seqmill_run(tmp_path, yaml.safe_load(blocks[0]))
    script = REPOSITORY / "scripts/train_token_classifier.py"
    said = run(tmp_path, sys.executable, script, "results/outputs/structure").stdout
    first, *_, last = map(float, re.findall(r"loss (\S+),", said))
    assert last < first / 2
