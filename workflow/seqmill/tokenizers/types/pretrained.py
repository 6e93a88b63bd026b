"""The `pretrained` type: a tokenizer from elsewhere."""

from dataclasses import replace
from pathlib import Path

from seqmill.base.errors import SeqmillError, did_you_mean
from seqmill.base.progress import LOG
from seqmill.config.keys.tokenizers import PretrainedKeys
from seqmill.tokenizers.folder import TrainedTokenizer
from seqmill.tokenizers.foreign import Unsupported
from seqmill.tokenizers.foreign.any_file import AnyFile
from seqmill.tokenizers.model import Model
from seqmill.tokenizers.pretrained.from_files import import_download, import_tokenizer
from seqmill.tokenizers.spec import Spec
from seqmill.tokenizers.training.corpus import Corpus


def train(keys: PretrainedKeys, corpus: Corpus) -> TrainedTokenizer:
    """Import the tokenizer at `keys.path`. Nothing is learned from the corpus."""
    read = import_download if keys.model else import_tokenizer
    trained = read(Path(str(keys.path)), keys.tokenizer_class)
    if keys.drop_unknown_letters:
        trained = replace(trained, drop_unknown_letters=True)
    model = trained.load()
    if token := keys.eos_token:
        if token not in model.tokens:
            raise SeqmillError(
                f"{corpus.name}: `eos_token` is {token!r}, which its vocabulary lacks. "
                + did_you_mean(token, model.specials)
            )
        config = (trained.config or {}) | {"eos_token": token}
        trained = replace(trained, roles=trained.roles | {"eos": token}, config=config)
    if isinstance(model, AnyFile) and isinstance(reason := model.own_encoder, Unsupported):
        LOG.info(f"it encodes through `tokenizers`, which is slower, since {reason}")
    if trained.type == "pretrained" and corpus.alphabet != "text":
        kept = model.known_residues() if keys.keeps_rare_residues else ""
        return replace(trained, alphabet=corpus.alphabet, kept_residues=kept)
    return trained


def recognise(spec: Spec) -> TrainedTokenizer | None:
    return None  # it takes what no other type recognises


def load(spec: Spec) -> Model:
    return AnyFile(spec)
