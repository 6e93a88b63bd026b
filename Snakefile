include: "workflow/Snakefile"


# Snakemake takes its default target from the top file only.
rule default:
    default_target: True
    input:
        rules.all.input,
