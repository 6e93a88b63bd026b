"""The `pretrained` type: a tokenizer from elsewhere."""

from dataclasses import replace
from pathlib import Path

from seqmill.base.errors import SeqmillError, did_you_mean
from seqmill.base.progress import LOG
from seqmill.config.registry import Settings
from seqmill.tokenizers.any_file import AnyFile
from seqmill.tokenizers.corpus import Corpus
from seqmill.tokenizers.folder import TrainedTokenizer
from seqmill.tokenizers.foreign import Unsupported
from seqmill.tokenizers.importing.from_files import import_download, import_tokenizer
from seqmill.tokenizers.model import Model
from seqmill.tokenizers.spec import Spec


def train(settings: Settings, corpus: Corpus) -> TrainedTokenizer:
    """Import the tokenizer at `settings["path"]`. Nothing is learned from the corpus."""
    read = import_download if settings["model"] else import_tokenizer
    trained = read(Path(settings["path"]), settings["tokenizer_class"])
    if settings["drop_unknown_letters"]:
        trained = replace(trained, drop_unknown_letters=True)
    model = trained.load()
    if token := settings["eos_token"]:
        if token not in model.tokens:
            raise SeqmillError(
                f"{corpus.name}: `eos_token` is {token!r}, which its vocabulary lacks. "
                + did_you_mean(token, model.specials)
            )
        config = (trained.config or {}) | {"eos_token": token}
        trained = replace(trained, roles=trained.roles | {"eos": token}, config=config)
    if isinstance(model, AnyFile) and isinstance(reason := model.own_encoder, Unsupported):
        LOG.info(f"it encodes through `tokenizers`, which is slower, since {reason}")
    if trained.type == "pretrained" and settings["alphabet"] not in (None, "text"):
        kept = model.known_residues() if settings.get("rare_residues") == "keep" else ""
        return replace(trained, alphabet=settings["alphabet"], kept_residues=kept)
    return trained


def load(spec: Spec) -> Model:
    return AnyFile(spec)
