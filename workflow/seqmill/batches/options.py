"""The options of a batch, and the checks that need no rows."""

from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any

from seqmill.base.errors import SeqmillError, did_you_mean

_EXAMPLES = {"masked": 0.15, "reverse_complement": 0.5, "soft_mask_weight": 0.1}


@dataclass(frozen=True)
class Options:
    """What `rows.collator` and `rows.batch` take. docs/batches.md explains each."""

    causal: bool = False
    masked: float | None = None
    reverse_complement: float = 0
    crop: int | None = None
    one_hot: bool = False
    targets: bool = False
    soft_mask_weight: float | None = None
    keys: tuple[str, ...] = ()
    keep_missing: bool = False

    @classmethod
    def of_arguments(cls, given: dict[str, Any]) -> "Options":
        """Check what a user passed, where None is as good as nothing."""
        known = [field.name for field in fields(cls)]
        for name in given.keys() - set(known):
            raise SeqmillError(f"a batch has no option `{name}`. {did_you_mean(name, known)}")
        given = {name: value for name, value in given.items() if value is not None}
        keys = given.get("keys", ())
        given["keys"] = (keys,) if isinstance(keys, str) else tuple(keys)
        options = cls(**given)
        options._require_values()
        options._require_compatible()
        return options

    @property
    def predicts_tokens(self) -> bool:
        return self.causal or self.masked is not None

    @property
    def redraws(self) -> bool:
        """Whether a row's bases may be other than those stored."""
        return bool(self.reverse_complement or self.crop)

    @property
    def on_bases(self) -> list[str]:
        """The options that are set and that work on a row's bases."""
        names = ("reverse_complement", "crop", "one_hot", "targets")
        return [name for name in names if getattr(self, name)]

    def _require_values(self) -> None:
        for name in ("causal", "one_hot", "targets", "keep_missing"):
            if (value := getattr(self, name)) not in (True, False):
                hint = " To mask, use `masked=0.15`." * (name == "causal")
                raise SeqmillError(f"`{name}` is True or False, not {value!r}.{hint}")
        for name, example in _EXAMPLES.items():
            if (value := getattr(self, name)) is None:
                continue
            is_share = isinstance(value, Real) and 0 <= float(value) <= 1
            if not is_share or value is True or (name == "masked" and not value):
                least = "above 0" if name == "masked" else "at least 0"
                raise SeqmillError(
                    f"`{name}` is a number {least} and at most 1, as in `{name}={example}`, not "
                    f"{value!r}."
                )
        crop = self.crop
        if crop is not None and (crop is True or not isinstance(crop, Integral) or crop < 1):
            raise SeqmillError(f"`crop` is a number of letters, as in `crop=1000`, not {crop!r}.")

    def _require_compatible(self) -> None:
        if self.causal and self.masked is not None:
            raise SeqmillError(
                "`masked` and `causal` do not go together: a model predicts either hidden tokens "
                "or the next one."
            )
        if not self.predicts_tokens:
            return
        name = "causal" if self.causal else "masked"
        if self.keep_missing or "labels" in self.keys:
            other = "`keep_missing`" if self.keep_missing else "the key `labels`"
            raise SeqmillError(f"{other} is for the rows' labels, which `{name}` replaces.")
        if self.one_hot:
            raise SeqmillError(
                f"`{name}` and `one_hot` do not go together: one predicts ids, and the other has "
                "none. For a token on each base, use the tokenizer `{type: kmer, k: 1}`."
            )
