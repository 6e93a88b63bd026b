# A template, since Snakemake renders that itself and so no command line has to hold the text.
rule settings:
    input:
        mill.reruns.check_settings,
        template=mill.settings_template(),
    output:
        paths.settings(),
    log:
        paths.log("settings"),
    wildcard_constraints:
        entry=mill.settings_entries(),
    priority: 3
    localrule: True
    params:
        text=mill.settings_text,
    template_engine:
        "jinja2"
