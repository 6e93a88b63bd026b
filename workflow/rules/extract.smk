# These rules go first, so that bad input stops a run before it has made anything else.


# How many shards a file gives shows only as it is read, so the receipt stands for them.
rule extract:
    input:
        steps.extract.inputs,
    output:
        receipt=steps.extract.receipt,
    log:
        steps.extract.log,
    priority: 2
    conda:
        mill.source_environment
    threads: mill.extraction_threads
    resources:
        mem_mb=steps.extract.mem_mb,
        runtime=steps.extract.runtime,
    params:
        command=steps.extract.command,
    shell:
        "{params.command} threads={threads}"


checkpoint index_records:
    input:
        steps.index_records.inputs,
    output:
        paths.record_index(),
        receipt=steps.index_records.receipt,
    log:
        steps.index_records.log,
    priority: 1
    localrule: True
    conda:
        mill.source_environment
    params:
        command=steps.index_records.command,
    shell:
        "{params.command}"
