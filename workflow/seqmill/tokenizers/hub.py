"""Fetching a model's tokenizer from the Hugging Face Hub."""

from pathlib import Path

from huggingface_hub import errors, hf_hub_download

from seqmill.base.errors import SeqmillError
from seqmill.base.files import atomic_path, write_json
from seqmill.config.input_files import MAIN_FILES, ROLE_FILES, SOURCE_FILE


def fetch(model: str, revision: str | None, folder: Path) -> None:
    """Download a model's tokenizer files into the folder, all from one commit.

    A record of that commit is written last.
    """
    main = next(filter(None, (_download(model, name, revision) for name in MAIN_FILES)), None)
    if main is None:
        raise SeqmillError(f"the model '{model}' has no {' or '.join(MAIN_FILES)}.")
    commit = main.parent.name  # the cache keeps a folder for each
    for name in (*MAIN_FILES, *ROLE_FILES):
        (folder / name).unlink(missing_ok=True)
    for path in filter(None, (main, *(_download(model, name, commit) for name in ROLE_FILES))):
        with atomic_path(folder / path.name) as scratch:
            scratch.write_bytes(path.read_bytes())
    record = {"format_version": 1, "model": model, "revision": revision, "commit": commit}
    write_json(folder / SOURCE_FILE, record)


def _download(model: str, name: str, revision: str | None) -> Path | None:
    """Return the path of one of the model's files in the Hub's cache, or None if it has none."""
    try:
        return Path(hf_hub_download(model, name, revision=revision))
    except errors.LocalEntryNotFoundError as error:
        if name in ROLE_FILES:  # offline, the cache may hold just the tokenizer
            return None
        raise _fetch_error(model, error) from error
    except errors.EntryNotFoundError:
        return None
    except (OSError, ValueError) as error:
        raise _fetch_error(model, error) from error


def _fetch_error(model: str, error: Exception) -> SeqmillError:
    return SeqmillError(
        f"cannot fetch the model '{model}': {' '.join(str(error).split())} Check its name and "
        "revision, and that this machine is online; or download it and give its folder as `path`."
    )
