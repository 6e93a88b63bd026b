"""`report.html` and `seqmill show`."""

import functools
import json
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest
import tokenizers

from helpers import labelled, random_dna, seqmill_run, snakemake, source, stats_of
from seqmill import cli
from shared_data import REPOSITORY

pytestmark = pytest.mark.filterwarnings("ignore::seqmill.base.errors.SeqmillWarning")
NAME = "<script>document.title='ran'</script>\x1b[2J"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    classes = [0] * 200
    classes[90], classes[91], classes[150] = 1, 2, 2
    splice = labelled(folder, [random_dna(200, seed) for seed in range(4)], [classes] * 4)
    lines = json.dumps({"id": NAME, "text": "</td> </td> <b>語", "label": "<i>"}) + "\n"
    lines += '{"text": ""}'
    markup = source(folder, "in.jsonl", lines, "table", "text")
    copy = source(folder, "copy.jsonl", lines, "table", "text")
    markup["path"] = {"train": markup["path"], "test": copy["path"]}
    config = {
        "outdir": str(folder / "results"),
        "datasets": {
            "splice": splice,
            "markup": markup,
            "glycans": {
                "format": "table",
                "alphabet": "glycan",
                "path": str(REPOSITORY / "config/example/glycans.tsv"),
            },
        },
        "tokenizers": {
            "k6": {"type": "kmer", "k": 6, "overlapping": False},
            "bpe": {"type": "bpe", "vocab_size": 40},
            "words": {"type": "word_bpe"},
            "wurcs": {"type": "wurcs_bpe", "num_merges": 50},
        },
        "outputs": {
            "k6": {"dataset": "splice", "tokenizer": "k6"},
            "bpe": {
                "dataset": "splice",
                "tokenizer": "bpe",
                "max_length": 60,
                "overflow": "truncate",
            },
            "markup": {"dataset": "markup", "tokenizer": "words"},
            "glycans": {"dataset": "glycans", "tokenizer": "wurcs"},
        },
    }
    seqmill_run(folder, config)
    return folder / "results"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.figures, self.links = set(), [], [], []
        self.output = self.figure = None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.add(tag)
        self.links += [attributes[key] for key in ("src", "href") if key in attributes]
        self.output = attributes.get("data-output", self.output)
        self.figure = attributes.get("data-figure")

    def handle_data(self, text):
        self.texts.append(text.strip())
        if self.figure:
            self.figures.append((self.output, self.figure, text))
            self.figure = None


def in_chromium(path, profile):
    command = [
        shutil.which("chromium") or "chromium",
        "--headless",
        "--disable-gpu",
        "--no-first-run",
    ]
    command += ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    command += ["--disable-quic", f"--user-data-dir={profile}", "--dump-dom", path.as_uri()]
    command += ["--no-sandbox"] if os.geteuid() == 0 else []
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout


@pytest.fixture(scope="module", params=["file", pytest.param("chromium", marks=pytest.mark.system)])
def page(request, results, tmp_path_factory):
    path = results / "report.html"
    return Page(
        path.read_text()
        if request.param == "file"
        else in_chromium(path, tmp_path_factory.mktemp("profile"))
    )


def test_its_figures_equal_stats_json(page, results):
    assert len(page.figures) > 100
    for output, path, text in page.figures:
        value = functools.reduce(dict.get, path.split("/"), stats_of(results, output))
        assert text == f"{value:,.{len(text.partition('.')[2])}f}", (output, path)


def test_users_text_stays_text_and_nothing_is_fetched(page):
    assert not page.tags & {"script", "i", "link"}
    assert "ran" not in page.texts
    assert {"</td>", NAME.replace("\x1b", "\\x1b")} <= set(page.texts)
    assert {link[:5] for link in page.links if not link.startswith("#")} == {"data:"}
    assert sum(link.startswith("data:") for link in page.links) == (4 + 3) * 2


def test_it_leads_with_what_needs_attention(page):
    text = " ".join(page.texts)
    lead = text[text.index("Needs attention") : text.index("Datasets, with")]
    assert "1 sequence is in both train and test" in lead
    assert "4 of 8 donor sites label no token" in lead
    assert "4 of 4 rows are truncated" in lead
    assert "2 empty records were left out" in lead
    assert "use only" not in lead and "upper case" not in lead
    assert "`" not in lead
    assert lead.index("rows are truncated") < lead.index("Training stopped")


@pytest.mark.slow
def test_the_example_needs_no_attention_and_its_facts_stand_in_their_sections(tmp_path):
    assert "Warning" not in snakemake(tmp_path).stdout
    lead, _, rest = (tmp_path / "results/report.html").read_text().partition("</ul>")
    assert re.findall(r'<li class="(\w*)"', lead) == ["fine"]
    assert "66,917 letters were read as upper case" in rest


def test_compression_comes_from_the_one_training_run(results):
    spec = json.loads((results / "tokenizers/bpe/tokenizer.json").read_text())
    record = json.loads((results / "tokenizers/bpe/training.json").read_text())
    for merges in (30, 11):
        spec["model"]["merges"] = spec["model"]["merges"][:merges]
        smaller = tokenizers.Tokenizer.from_str(json.dumps(spec))
        tokens = sum(len(smaller.encode(random_dna(200, seed)).ids) - 2 for seed in range(4))
        assert record["symbols"] - sum(record["replaced"][:merges]) == tokens


def shown(results, capsys, output, *options):
    assert cli.main(["show", str(results / "outputs" / output), *options]) == 0
    return capsys.readouterr().out


def test_show_lines_up_tokens_with_their_labels(results, capsys):
    text = shown(results, capsys, "k6", "--rows", "1", "--tokens", "5")
    assert "Row 0: X0:0, part 0, 36 tokens (14 to 18 shown)" in text
    tokens, _, labels = text.splitlines()[-3:]
    assert tokens[labels.index("acceptor") :].startswith(random_dna(200, 0)[90:96])


def test_show_names_linkages_and_escapes_control_characters(results, capsys):
    assert re.search(r"linkage_types .* b1-4", shown(results, capsys, "glycans"))
    text = shown(results, capsys, "markup", "--split", "test")
    assert "\x1b" not in text
    assert "label: 0 (<i>)" in text
    with pytest.raises(SystemExit, match="not a finished seqmill output"):
        shown(results, capsys, "none")
