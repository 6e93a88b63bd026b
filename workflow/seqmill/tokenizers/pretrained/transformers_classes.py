"""The tokenizer class that `AutoTokenizer` takes for a model, and what that class supplies.

A class brings special tokens, model inputs and a padding side that the model's files need not
state. So a saved folder names the same class. Where that class would cut text otherwise than the
saved `tokenizer.json`, the folder names the plain class, and states what the other one supplied.
"""

from dataclasses import dataclass
from typing import Any

from seqmill.base.errors import SeqmillError, did_you_mean
from seqmill.tokenizers.spec import Spec, steps_of

Config = dict[str, Any]

PLAIN = "PreTrainedTokenizerFast"  # takes `tokenizer.json` as it is, and supplies nothing


def _classes(names: str) -> list[str]:
    return [f"{name}Tokenizer" for name in names.split()]


@dataclass(frozen=True)
class Family:
    """Tokenizer classes with the same defaults, which build the same steps from any file."""

    classes: list[str]
    supplied: Config
    steps: tuple[str, ...]  # the types of their normalizers, pre-tokenizers and model


def _tokens(**by_role: str) -> Config:
    return {f"{role}_token": token for role, token in by_role.items()}


_BERT_TOKENS = _tokens(unk="[UNK]", cls="[CLS]", sep="[SEP]", pad="[PAD]", mask="[MASK]")
_BERT_STEPS = ("BertNormalizer", "BertPreTokenizer", "WordPiece")
BERT = Family(
    _classes("Bert ConvBert Electra MobileBert SqueezeBert"),
    _BERT_TOKENS | {"model_input_names": ["input_ids", "token_type_ids", "attention_mask"]},
    _BERT_STEPS,
)
DISTILBERT = Family(_classes("DistilBert"), _BERT_TOKENS, _BERT_STEPS)
ROBERTA = Family(
    _classes("Roberta Bart Longformer"),
    _tokens(bos="<s>", eos="</s>", cls="<s>", sep="</s>", unk="<unk>", pad="<pad>", mask="<mask>"),
    ("ByteLevel", "BPE"),
)
GPT2 = Family(
    _classes("GPT2"),
    _tokens(bos="<|endoftext|>", eos="<|endoftext|>", unk="<|endoftext|>"),
    ("ByteLevel", "BPE"),
)
ESM = Family(
    _classes("Esm"), _tokens(unk="<unk>", cls="<cls>", eos="<eos>", pad="<pad>", mask="<mask>"), ()
)
FAMILY_OF = {name: one for one in (BERT, DISTILBERT, ROBERTA, GPT2, ESM) for name in one.classes}

# The other classes that need no file but `tokenizer.json`.
OTHER_CLASSES = _classes(
    "Albert Barthez BigBird Blenderbot CLIP Camembert CodeLlama Cohere DPRQuestionEncoder Deberta "
    "DebertaV2 Esmc FNet Funnel GPTNeoX Gemma Herbert LED LayoutLMv2 LayoutLMv3 LayoutXLM Llama "
    "Luke Lxmert MBart MBart50 MPNet MarkupLM Mvp Nllb Nougat OpenAIGPT Pegasus Qwen2 Qwen3_5 "
    "Reformer RemBert RoFormer SeamlessM4T Siglip2 Splinter T5 Udop Whisper XGLM XLMRoberta XLNet"
)


def _by_model_type(**model_types: str) -> dict[str, str]:
    return {
        model_type: name for name, listed in model_types.items() for model_type in listed.split()
    }


# By the `model_type` in `config.json`: the class of a model that names none.
DEFAULT_CLASS = _by_model_type(
    AlbertTokenizer="albert yoso",
    BertTokenizer="bert convbert distilbert electra ernie layoutlm megatron-bert nomic_bert "
    "squeezebert",
    BigBirdTokenizer="big_bird",
    CLIPTokenizer="clip",
    CamembertTokenizer="camembert",
    DebertaTokenizer="deberta",
    DebertaV2Tokenizer="deberta-v2",
    EsmTokenizer="esm",
    FNetTokenizer="fnet",
    FunnelTokenizer="funnel",
    GPT2Tokenizer="codegen gpt2 gpt_neo gptj opt phi starcoder2",
    GPTNeoXTokenizer="gpt_neox mamba mamba2 mpt olmo rwkv",
    GemmaTokenizer="gemma gemma2 gemma3 gemma3_text",
    LEDTokenizer="led",
    LxmertTokenizer="lxmert",
    MBartTokenizer="mbart",
    MPNetTokenizer="mpnet",
    MobileBertTokenizer="mobilebert",
    OpenAIGPTTokenizer="openai-gpt",
    PegasusTokenizer="pegasus",
    Qwen2Tokenizer="qwen2_moe qwen3 qwen3_moe",
    ReformerTokenizer="reformer",
    RemBertTokenizer="rembert",
    RobertaTokenizer="bart data2vec-text ibert longformer roberta",
    T5Tokenizer="mt5 t5",
    WhisperTokenizer="whisper",
    XGLMTokenizer="xglm",
    XLMRobertaTokenizer="xlm-roberta xmod",
    XLNetTokenizer="xlnet",
)
# The same, for the types whose class holds whatever the model names.
FORCED_CLASS = _by_model_type(
    Qwen2Tokenizer="qwen2",
    PreTrainedTokenizerFast="glm glm4 gpt_bigcode granite jamba llava mistral mixtral modernbert "
    "nemotron olmo2 olmo3 phi3 phimoe stablelm umt5 xlm-roberta-xl",
)


def class_of(tokenizer_config: Config, model_config: Config) -> str | None:
    """Give the name of the class that `AutoTokenizer` takes, or None if the files do not tell."""
    model_type = str(model_config.get("model_type"))
    name = (
        FORCED_CLASS.get(model_type)
        or tokenizer_config.get("tokenizer_class")
        or model_config.get("tokenizer_class")
        or DEFAULT_CLASS.get(model_type)
    )
    if name in (PLAIN, "PreTrainedTokenizer", "TokenizersBackend"):
        return PLAIN
    return str(name).removesuffix("Fast") if name else None


def known_class(name: str) -> str:
    """Give the class that the key `tokenizer_class` names, in any case and with or without Fast."""
    known = {
        spelling.lower().removesuffix("fast"): spelling
        for spelling in (PLAIN, *FAMILY_OF, *OTHER_CLASSES)
    }
    if not (found := known.get(name.lower().removesuffix("fast"))):
        raise SeqmillError(
            f"the `tokenizer_class` '{name}' is not known. {did_you_mean(name, known)}"
        )
    return found


def class_to_save(name: str | None, spec: Spec, is_recut: bool) -> str | None:
    """Give the class that a saved folder names, or None if the model's defaults are not known.

    `is_recut` says that seqmill changed how the file cuts text, which a class would undo.
    """
    parts = (*steps_of(spec["normalizer"]), *steps_of(spec["pre_tokenizer"]), spec["model"])
    steps = tuple(part["type"] for part in parts)
    if family := FAMILY_OF.get(name or ""):
        return name if steps == family.steps else PLAIN
    if name == PLAIN or (name == "LlamaTokenizer" and "ByteLevel" in steps):
        return PLAIN  # for the second, as `AutoTokenizer` does
    return name if name in OTHER_CLASSES and not is_recut else None
