rule export:
    input:
        steps.export.inputs,
    output:
        paths.export(),
        receipt=steps.export.receipt,
    log:
        steps.export.log,
    wildcard_constraints:
        export=mill.export_names(but=("nanogpt", "megatron")),
    priority: -1  # so that exports run beside the report, which waits for all else
    conda:
        mill.export_environment
    resources:
        mem_mb=steps.export.mem_mb,
        runtime=steps.export.runtime,
    params:
        command=steps.export.command,
    shell:
        "{params.command}"


# These formats are two files each. The receipts also list nanoGPT's `val.bin` and `meta.pkl`.
use rule export as export_nanogpt with:
    output:
        paths.export(suffix=".bin"),
        paths.export(suffix=".json"),
        receipt=steps.export.receipt.replace("{suffix}", ".bin"),
    log:
        steps.export.log.replace("{suffix}", ".bin"),
    wildcard_constraints:
        export="nanogpt",


use rule export as export_megatron with:
    output:
        paths.export(suffix=".bin"),
        paths.export(suffix=".idx"),
        receipt=steps.export.receipt.replace("{suffix}", ".bin"),
    log:
        steps.export.log.replace("{suffix}", ".bin"),
    wildcard_constraints:
        export="megatron",


# For unusual splits, the receipt also lists the links under `data/`.
rule dataset_card:
    input:
        steps.dataset_card.inputs,
    output:
        paths.dataset_card(),
        receipt=steps.dataset_card.receipt,
    log:
        steps.dataset_card.log,
    localrule: True
    conda:
        mill.environment("tables")
    params:
        command=steps.dataset_card.command,
    shell:
        "{params.command}"
