"""The keys that a row may have, which a user's tracks must not take."""

ROW_KEYS = frozenset(
    {
        *("id", "row_in_record", "truncated", "length", "metadata", "dataset", "anchor"),
        *("input_ids", "attention_mask", "position_ids", "offsets", "sequence"),
        *("label", "labels", "base_labels", "soft_mask", "base_soft_mask"),
        *("chrom", "start", "end", "strand", "chrom_length"),
        *("residue_ids", "unique_res_ids", "branch_depths", "linkage_types"),
        *("residue_distances", "distance_matrix"),
    }
)
