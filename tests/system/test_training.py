import re
import sys

import pytest

from helpers import run
from shared_data import REPOSITORY

pytestmark = pytest.mark.system


def test_a_tiny_classifier_learns_the_examples_sites(example):
    script = REPOSITORY / "scripts/train_token_classifier.py"
    said = run(example, sys.executable, script, "outputs/splice_bpe").stdout
    recall, precision = map(float, re.findall(r"recall (\S+), precision (\S+)", said)[-1])
    assert recall > 0.9
    assert precision > 0.2  # calling every token a site would give 0.01
