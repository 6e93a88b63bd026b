rule export:
    input:
        stamp("export"),
        listing=paths.token_index(),
    output:
        export=paths.export(),
    log:
        paths.log("export", "name", "export", "split", "suffix"),
    wildcard_constraints:
        export="[a-z]+",
        suffix=mill.suffixes,
    conda:
        mill.export_environment
    resources:
        mem_mb=needs.export.mem_mb,
        runtime=needs.export.runtime,
    params:
        step=mill.step,
        settings=settings.export,
    shell:
        "{params.step} export {params.settings:q} --index {input.listing:q}"
        " --export {output.export:q} --log {log:q}"
