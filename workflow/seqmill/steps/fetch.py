"""Download a pretrained model's tokenizer, unless an earlier run has."""

from pathlib import Path

from seqmill.base.files import WRITTEN_RESULTS, read_stored
from seqmill.config.input_files import MAIN_FILES
from seqmill.config.registry import Settings
from seqmill.data.result_paths import ResultPaths
from seqmill.tokenizers.hub import fetch


def run(settings: Settings) -> None:
    source = Path(ResultPaths(str(settings["outdir"])).download(settings["name"]))
    wanted = {key: settings[key] for key in ("model", "revision")}
    # A new seqmill must not bring a newer commit of the model.
    complete = source.exists() and any(source.with_name(name).exists() for name in MAIN_FILES)
    if complete and wanted.items() <= read_stored(source, None).items():
        WRITTEN_RESULTS.add(source.parent.glob("[!.]*"))
    else:
        fetch(settings["model"], settings["revision"], source.parent)
