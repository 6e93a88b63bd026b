rule report:
    input:
        inputs.tokenizers,
        inputs.statistics,
        inputs.result_receipts,
        records=inputs.all_record_indexes,
        settings=settings_for("report"),
    output:
        page=report(paths.report(), category="Summary"),
        plots=report(
            directory(paths.plots()),
            patterns=["{section}/{owner}/{plot}.svg"],
            category="{section}",
            labels={"name": "{owner}", "plot": "{plot}"},
        ),
        receipt=paths.receipt("report"),
    log:
        paths.log("report"),
    priority: 1
    conda:
        mill.environment("report")
    resources:
        mem_mb=needs.report.mem_mb,
        runtime=needs.report.runtime,
    params:
        command=mill.command,
    shell:
        "{params.command} --report {output.page:q}" " --plots {output.plots:q} --log {log:q}"


rule cleanup:
    input:
        inputs.all_record_indexes,
        inputs.result_receipts,
        inputs.exports,
        inputs.exports_named_by_labels,
        settings=settings_for("cleanup"),
    output:
        receipt=paths.receipt("cleanup"),
    log:
        paths.log("cleanup"),
    localrule: True
    conda:
        mill.environment("report")
    params:
        command=mill.command,
    shell:
        "{params.command} --log {log:q}"


rule manifest:
    input:
        inputs.tokenizers,
        inputs.statistics,
        inputs.exports,
        inputs.exports_named_by_labels,
        rules.report.output.page,
        rules.report.output.receipt,
        rules.cleanup.output.receipt,
        records=inputs.all_record_indexes,
        settings=settings_for("manifest"),
    output:
        manifest=paths.manifest(),
        receipt=paths.receipt("manifest"),
    log:
        paths.log("manifest"),
    conda:
        mill.environment("report")
    resources:
        mem_mb=needs.manifest.mem_mb,
        runtime=needs.manifest.runtime,
    params:
        command=mill.command,
        versions=mill.versions,
    shell:
        "{params.command} --versions {params.versions:q}"
        " --manifest {output.manifest:q} --log {log:q}"
