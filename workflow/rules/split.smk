# Only a dataset with `split.groups` has these first two rules, which come before its extraction.
rule count_groups:
    input:
        steps.count_groups.inputs,
    output:
        paths.group_counts(),
        receipt=steps.count_groups.receipt,
    log:
        steps.count_groups.log,
    priority: 2
    conda:
        mill.source_environment
    resources:
        mem_mb=steps.count_groups.mem_mb,
        runtime=steps.count_groups.runtime,
    params:
        command=steps.count_groups.command,
    shell:
        "{params.command}"


# MMseqs2 comes from the PATH, since conda-forge lacks it.
rule cluster:
    input:
        steps.cluster.inputs,
    output:
        paths.clusters(),
        receipt=steps.cluster.receipt,
    log:
        steps.cluster.log,
    priority: 2
    conda:
        mill.environment("extract")
    threads: 16
    resources:
        mem_mb=steps.cluster.mem_mb,
        runtime=steps.cluster.runtime,
    params:
        command=steps.cluster.command,
    shell:
        "{params.command} threads={threads}"


rule assign_groups:
    input:
        steps.assign_groups.inputs,
    output:
        paths.group_splits(),
        receipt=steps.assign_groups.receipt,
    log:
        steps.assign_groups.log,
    priority: 2
    conda:
        mill.environment("extract")
    resources:
        mem_mb=steps.assign_groups.mem_mb,
        runtime=steps.assign_groups.runtime,
    params:
        command=steps.assign_groups.command,
    shell:
        "{params.command}"


rule homologues:
    input:
        steps.homologues.inputs,
    output:
        paths.homologues(),
        receipt=steps.homologues.receipt,
    log:
        steps.homologues.log,
    priority: 2
    conda:
        mill.environment("extract")
    threads: 16
    resources:
        mem_mb=steps.homologues.mem_mb,
        runtime=steps.homologues.runtime,
    params:
        command=steps.homologues.command,
    shell:
        "{params.command} threads={threads}"


# It also writes the record shards of the splits that it may drop from. The receipt lists them.
rule leakage:
    input:
        steps.leakage.inputs,
    output:
        paths.leakage(),
        receipt=steps.leakage.receipt,
    log:
        steps.leakage.log,
    conda:
        mill.environment("tokenize")
    resources:
        mem_mb=steps.leakage.mem_mb,
        runtime=steps.leakage.runtime,
    params:
        command=steps.leakage.command,
    shell:
        "{params.command}"
