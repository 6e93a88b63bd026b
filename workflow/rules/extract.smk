# These rules go first, so that bad input stops a run before it has made anything else.


checkpoint plan:
    input:
        stamp("plan"),
        inputs.source_files,
    output:
        plan=paths.plan(),
    log:
        paths.log("plan", "dataset", "source"),
    priority: 3
    localrule: True
    conda:
        mill.source_environment
    params:
        step=mill.step,
        settings=settings.plan,
    shell:
        "{params.step} plan {params.settings:q} --plan {output.plan:q} --log {log:q}"


rule extract:
    input:
        stamp("extract"),
        task=paths.task(),
    output:
        receipt=paths.receipt(),
    log:
        paths.log("extract", "dataset", "source", "part"),
    priority: 2
    conda:
        mill.source_environment
    resources:
        mem_mb=needs.extract.mem_mb,
        runtime=needs.extract.runtime,
    params:
        step=mill.step,
        settings=settings.extract,
    shell:
        "{params.step} extract {params.settings:q} --task {input.task:q}"
        " --receipt {output.receipt:q} --log {log:q}"


checkpoint index_records:
    input:
        stamp("index_records"),
        plans=inputs.plans,
        receipts=inputs.receipts,
    output:
        listing=paths.record_index(),
    log:
        paths.log("index_records", "dataset", "split"),
    priority: 1
    localrule: True
    conda:
        mill.source_environment
    params:
        step=mill.step,
        settings=settings.index_records,
    shell:
        "{params.step} index_records {params.settings:q} --plans {input.plans:q}"
        " --index {output.listing:q} --log {log:q}"
