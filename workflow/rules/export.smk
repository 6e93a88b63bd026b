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


# These formats are two files each. The receipts also list nanoGPT's `val.bin` and `meta.pkl`.
use rule export as export_nanogpt with:
    input:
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
