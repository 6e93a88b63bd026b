# Only a dataset with `split.groups` has these first two rules, which come before its extraction.
rule count_groups:
    input:
        inputs.files_read_by("count_groups"),
        settings=settings_for("count_groups"),
    output:
        counts=paths.group_counts(),
        receipt=paths.receipt("count_groups"),
    log:
        paths.log("count_groups"),
    priority: 2
    conda:
        mill.source_environment
    resources:
        mem_mb=needs.count_groups.mem_mb,
        runtime=needs.count_groups.runtime,
    params:
        command=mill.command,
    shell:
        "{params.command} --counts {output.counts:q} --log {log:q}"


rule assign_groups:
    input:
        inputs.files_read_by("assign_groups"),
        counts=inputs.group_counts,
        settings=settings_for("assign_groups"),
    output:
        splits=paths.group_splits(),
        receipt=paths.receipt("assign_groups"),
    log:
        paths.log("assign_groups"),
    priority: 2
    conda:
        mill.environment("extract")
    resources:
        mem_mb=needs.assign_groups.mem_mb,
        runtime=needs.assign_groups.runtime,
    params:
        command=mill.command,
    shell:
        "{params.command} --counts {input.counts:q} --splits {output.splits:q} --log {log:q}"


# It also writes the record shards of the splits that it may drop from. The receipt lists them.
rule leakage:
    input:
        inputs.compared_extractions,
        settings=settings_for("leakage"),
    output:
        figures=paths.leakage(),
        receipt=paths.receipt("leakage"),
    log:
        paths.log("leakage"),
    conda:
        mill.environment("tokenize")
    resources:
        mem_mb=needs.leakage.mem_mb,
        runtime=needs.leakage.runtime,
    params:
        command=mill.command,
    shell:
        "{params.command} --figures {output.figures:q} --log {log:q}"
