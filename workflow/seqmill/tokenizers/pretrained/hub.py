"""Fetching a model's tokenizer from the Hugging Face Hub."""

import re
from pathlib import Path
from typing import Any

from huggingface_hub import constants, errors, hf_hub_download, try_to_load_from_cache

from seqmill.base.errors import SeqmillError, comma_list
from seqmill.base.files import atomic_path, write_json
from seqmill.base.ledger import remove_written
from seqmill.config.input_files import CONFIG_FILES, MAIN_FILES, SOURCE_FILE

PROXY_REFUSAL = 407


def fetch(
    model: str, revision: str | None, folder: Path, earlier: dict[str, Any] | None = None
) -> None:
    """Download a model's tokenizer files into the folder, all from one commit.

    `source.json` records that commit and the files, and is written last. Given an `earlier` such
    record, the commit is the one that it names.
    """
    earlier = earlier or {}
    wanted = earlier.get("commit") or revision
    try:
        main = next(filter(None, (_download(model, name, wanted) for name in MAIN_FILES)), None)
    except SeqmillError as error:
        if wanted == revision:
            raise
        raise SeqmillError(
            f"{error} The commit asked for is {wanted}, which an earlier run recorded. To take "
            "another, change `revision`."
        ) from error
    if main is None:
        raise SeqmillError(f"the model '{model}' has no {' or '.join(MAIN_FILES)}.")
    commit = main.parent.name  # the cache keeps a folder for each
    files = [main, *filter(None, (_download(model, name, commit) for name in CONFIG_FILES))]
    names = [file.name for file in files]
    if lost := [name for name in earlier.get("files", []) if name not in names]:
        raise SeqmillError(
            f"cannot fetch {comma_list(lost)} of the model '{model}' again, from its commit "
            f"{commit}. Check that this machine is online, and that HF_HUB_OFFLINE is not set."
        )
    if not earlier:  # an old record must not describe a mix of two models' files
        remove_written(folder / SOURCE_FILE)
    for name in {*MAIN_FILES, *CONFIG_FILES}.difference(names):
        remove_written(folder / name)
    for file in files:
        with atomic_path(folder / file.name) as scratch:
            scratch.write_bytes(file.read_bytes())
    record = {"model": model, "revision": revision, "commit": commit, "files": names}
    write_json(folder / SOURCE_FILE, {"format_version": 1, **record})


def _download(model: str, name: str, revision: str | None) -> Path | None:
    """Return the path of one of the model's files in the Hub's cache, or None if it has none."""
    try:
        return Path(hf_hub_download(model, name, revision=revision))
    except Exception as error:  # the Hub's errors and its HTTP client's share no base class
        status, is_offline = _status(error), isinstance(error, errors.LocalEntryNotFoundError)
        if isinstance(error, errors.EntryNotFoundError) and (status == 404 or not is_offline):
            return None
        if is_offline and not status:
            if try_to_load_from_cache(model, name, revision=revision) is not None:
                return None  # the cache knows that the model has no such file
            if name in CONFIG_FILES and constants.HF_HUB_OFFLINE:
                return None  # the cache may hold just the tokenizer
        raise SeqmillError(
            f"cannot fetch the model '{model}': {_cause(error, status)} You can also download it "
            "and give its folder as `path`."
        ) from error


def _status(error: BaseException | None) -> int | None:
    """Give the HTTP status behind an error, if there is one."""
    while error:
        if status := getattr(getattr(error, "response", None), "status_code", None):
            return int(status)
        if "Proxy" in type(error).__name__ and (found := re.search(r"\b[45]\d\d\b", str(error))):
            return PROXY_REFUSAL if int(found[0]) < 500 else int(found[0])
        error = error.__cause__ or error.__context__
    return None


def _cause(error: Exception, status: int | None) -> str:
    if status == PROXY_REFUSAL:
        return "a proxy refused the request. Check HTTPS_PROXY, and the user and password in it."
    if status == 403 or isinstance(error, errors.GatedRepoError):
        return (
            f"the Hub denies access ({status}), as it does for a gated model. Accept the terms on "
            "the model's page, and log in with `hf auth login` or set HF_TOKEN."
        )
    if status and (status >= 500 or status == 429):
        return f"the Hub is down or busy ({status}). Try again later."
    if isinstance(error, errors.RevisionNotFoundError):
        return "it has no such `revision`."
    if isinstance(error, errors.RepositoryNotFoundError):
        return "the Hub has no such model. Check its name, and HF_TOKEN if it is private."
    return f"{' '.join(str(error).split())} Check its name, and that this machine is online."
