rule report:
    input:
        steps.report.inputs,
    output:
        report(paths.report(), category="Summary"),
        report(
            directory(paths.plots()),
            patterns=["{section}/{owner}/{plot}.svg"],
            category="{section}",
            labels={"name": "{owner}", "plot": "{plot}"},
        ),
        receipt=steps.report.receipt,
    log:
        steps.report.log,
    priority: 1
    conda:
        mill.environment("report")
    resources:
        mem_mb=steps.report.mem_mb,
        runtime=steps.report.runtime,
    params:
        command=steps.report.command,
    shell:
        "{params.command}"


rule cleanup:
    input:
        steps.cleanup.inputs,
        mill.exports,
        mill.exports_named_by_labels,
    output:
        receipt=steps.cleanup.receipt,
    log:
        steps.cleanup.log,
    localrule: True
    conda:
        mill.environment("report")
    params:
        command=steps.cleanup.command,
    shell:
        "{params.command}"


rule manifest:
    input:
        steps.manifest.inputs,
        mill.exports,
        mill.exports_named_by_labels,
    output:
        paths.manifest(),
        receipt=steps.manifest.receipt,
    log:
        steps.manifest.log,
    conda:
        mill.environment("report")
    resources:
        mem_mb=steps.manifest.mem_mb,
        runtime=steps.manifest.runtime,
    params:
        command=steps.manifest.command,
        versions=mill.versions,
    shell:
        "{params.command} versions={params.versions:q}"
