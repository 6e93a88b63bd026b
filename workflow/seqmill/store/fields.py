"""The table of the keys that a row may have. The config's checks import it, so it needs no h5py."""

from typing import Literal, NamedTuple

import numpy as np

from seqmill.base.arrays import IGNORE


class Field(NamedTuple):
    """A key of a row. Unless it has a recipe, a shard stores it as an array of the same name."""

    name: str
    # What it has one value for. A value may be a vector. "pair" is a square matrix in each row, and
    # "part" a vector for each of its blocks or bins.
    per: Literal["base", "token", "record", "pair", "part"]
    # Its type in Parquet. That is `dict` for JSON text, and None where the data decides.
    dtype: type | None
    # Its value in a batch's padding, and on the special tokens around a row.
    filler: float = 0
    # Whether a source drops a column of this name, as left over from an earlier tokenization.
    stale_in_input: bool = False

    @property
    def row_dtype(self) -> type | None:
        """Its type in a row, where every integer is int64."""
        return np.int64 if self.dtype in (np.int8, np.int16, np.int32) else self.dtype


# In the order that a row has them.
_FIELDS = (
    Field("id", "record", str),
    Field("row_in_record", "record", np.int64, stale_in_input=True),
    Field("truncated", "record", np.bool_, stale_in_input=True),
    Field("input_ids", "token", np.int32, stale_in_input=True),  # padded with `padding_id`
    Field("attention_mask", "token", np.int8, stale_in_input=True),
    Field("token_type_ids", "token", np.int8),
    Field("position_ids", "token", np.int32),
    Field("offsets", "token", np.int64, stale_in_input=True),
    Field("sequence", "base", str),
    Field("second_sequence", "record", str),
    Field("metadata", "record", dict),
    Field("dataset", "record", str),
    Field("split_group", "record", np.int64),
    Field("chrom", "record", str),
    Field("start", "record", np.int64),
    Field("end", "record", np.int64),
    Field("strand", "record", str),
    Field("chrom_length", "record", np.int64),
    Field("core", "record", np.int64),
    Field("blocks", "part", np.int64, -1),
    Field("variant_token", "record", np.int64),
    Field("targets", "part", np.float32, np.nan),
    Field("labels", "token", np.int16, IGNORE, stale_in_input=True),
    Field("base_labels", "base", np.int16, IGNORE, stale_in_input=True),
    Field("soft_mask", "token", np.float32),  # the user's tracks stand here too
    Field("base_soft_mask", "base", np.int16),
    Field("label", "record", None),
    Field("residue_ids", "token", np.int16, -1, stale_in_input=True),
    Field("unique_res_ids", "token", np.int16, -1, stale_in_input=True),
    Field("branch_depths", "token", np.int16, -1, stale_in_input=True),
    Field("linkage_types", "token", np.int16, stale_in_input=True),
    Field("residue_distances", "pair", np.int16, -1, stale_in_input=True),
    Field("distance_matrix", "pair", np.int16, -1, stale_in_input=True),
    Field("anchor", "record", np.int64),
    Field("length", "record", np.int64, stale_in_input=True),  # only in a preview
)
FIELDS = {field.name: field for field in _FIELDS}
# The columns that a source drops. The two named here are the `pickle` export's.
STALE_COLUMNS = {"tokens", "token_ids"} | {field.name for field in _FIELDS if field.stale_in_input}


def track_fields(name: str) -> tuple[Field, Field]:
    """Give a track's two fields: `name`, its mean over each token, and `base_name`, its values."""
    means = Field(name, "token", np.float32, np.nan)
    values = Field(f"base_{name}", "base", np.float32, np.nan)
    return FIELDS.get(means.name, means), FIELDS.get(values.name, values)


def padding_id(roles: dict[str, int]) -> int:
    """Return the id to pad rows with: the `pad` token's, else the `eos` token's, else 0."""
    return roles.get("pad", roles.get("eos", 0))
