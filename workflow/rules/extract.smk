# These rules go first, so that bad input stops a run before it has made anything else.


# How many shards a file gives shows only as it is read, so the receipt stands for them.
rule extract:
    input:
        inputs.files_read_by("extract"),
        inputs.group_splits,
        settings=settings_for("extract"),
    output:
        receipt=paths.receipt("extract"),
    log:
        paths.log("extract"),
    priority: 2
    conda:
        mill.source_environment
    resources:
        mem_mb=needs.extract.mem_mb,
        runtime=needs.extract.runtime,
    params:
        command=mill.command,
    shell:
        "{params.command} --log {log:q}"


checkpoint index_records:
    input:
        inputs.extractions,
        inputs.dropped_leaks,
        settings=settings_for("index_records"),
    output:
        listing=paths.record_index(),
        receipt=paths.receipt("index_records"),
    log:
        paths.log("index_records"),
    priority: 1
    localrule: True
    conda:
        mill.source_environment
    params:
        command=mill.command,
    shell:
        "{params.command} --index {output.listing:q} --log {log:q}"
