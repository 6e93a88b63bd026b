rule export:
    input:
        listing=paths.token_index(),
        rows=paths.receipt("index_tokens"),
        settings=settings_for("export"),
    output:
        export=paths.export(),
        receipt=paths.receipt("export"),
    log:
        paths.log("export"),
    wildcard_constraints:
        export=mill.export_names(companion=None),
    conda:
        mill.export_environment
    resources:
        mem_mb=needs.export.mem_mb,
        runtime=needs.export.runtime,
    params:
        command=mill.command,
    shell:
        "{params.command} --index {input.listing:q} --export {output.export:q} --log {log:q}"


# For unusual splits, the receipt also lists the links under `data/`.
rule dataset_card:
    input:
        inputs.parquet_files,
        exported=inputs.parquet_receipts,
        settings=settings_for("dataset_card"),
    output:
        card=paths.dataset_card(),
        receipt=paths.receipt("dataset_card"),
    log:
        paths.log("dataset_card"),
    localrule: True
    conda:
        mill.environment("tables")
    params:
        command=mill.command,
    shell:
        "{params.command} --exported {input.exported:q} --card {output.card:q} --log {log:q}"


# These formats are two files each. The receipts also list nanoGPT's `val.bin` and `meta.pkl`.
use rule export as export_nanogpt with:
    input:
        inputs.tokenizer,
        listing=paths.token_index(),
        rows=paths.receipt("index_tokens"),
        settings=settings_for("export", suffix=".bin"),
    output:
        export=paths.export(suffix=".bin"),
        companion=paths.export(suffix=".json"),
        receipt=paths.receipt("export", suffix=".bin"),
    log:
        paths.log("export", suffix=".bin"),
    wildcard_constraints:
        export=mill.export_names(companion=".json"),


use rule export as export_megatron with:
    input:
        listing=paths.token_index(),
        rows=paths.receipt("index_tokens"),
        settings=settings_for("export", suffix=".bin"),
    output:
        export=paths.export(suffix=".bin"),
        companion=paths.export(suffix=".idx"),
        receipt=paths.receipt("export", suffix=".bin"),
    log:
        paths.log("export", suffix=".bin"),
    wildcard_constraints:
        export=mill.export_names(companion=".idx"),
