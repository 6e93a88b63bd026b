rule report:
    input:
        stamp("report"),
        inputs.described,
        inputs.shards,
    output:
        page=report(paths.report(), category="Summary"),
        plots=report(
            directory(paths.plots()),
            patterns=["{section}/{owner}/{plot}.svg"],
            category="{section}",
            labels={"name": "{owner}", "plot": "{plot}"},
        ),
    log:
        paths.log("report"),
    conda:
        mill.environment("report")
    resources:
        mem_mb=needs.report.mem_mb,
        runtime=needs.report.runtime,
    params:
        step=mill.step,
        settings=settings.report,
    shell:
        "{params.step} report {params.settings:q} --report {output.page:q}"
        " --plots {output.plots:q} --log {log:q}"


rule manifest:
    input:
        stamp("manifest"),
        inputs.described,
        inputs.shards,
        inputs.exports,
        inputs.data_named_exports,
        rules.report.output.page,
    output:
        manifest=paths.manifest(),
    log:
        paths.log("manifest"),
    conda:
        mill.environment("report")
    resources:
        mem_mb=needs.manifest.mem_mb,
        runtime=needs.manifest.runtime,
    params:
        step=mill.step,
        settings=settings.manifest,
        versions=mill.versions,
    shell:
        "{params.step} manifest {params.settings:q} --versions {params.versions:q}"
        " --manifest {output.manifest:q} --log {log:q}"
