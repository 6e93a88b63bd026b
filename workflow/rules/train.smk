rule count:
    input:
        steps.count.inputs,
    output:
        paths.words(),
        receipt=steps.count.receipt,
    log:
        steps.count.log,
    conda:
        mill.environment("tokenize")
    resources:
        mem_mb=steps.count.mem_mb,
        runtime=steps.count.runtime,
    params:
        command=steps.count.command,
    shell:
        "{params.command}"


# Some types write more files beside these, which the receipt lists. Training in rounds also keeps
# files in `seqmill_scratch/` until it ends. As outputs, Snakemake would delete them before it can resume.
rule train:
    input:
        steps.train.inputs,
        steps.train.shard_inputs,
    output:
        paths.tokenizer_files(),
        receipt=steps.train.receipt,
    log:
        steps.train.log,
    wildcard_constraints:
        tokenizer=mill.tokenizer_names(learned=True),
    conda:
        mill.environment("tokenize")
    threads: mill.training_threads
    resources:
        mem_mb=steps.train.mem_mb,
        runtime=steps.train.runtime,
    params:
        command=steps.train.command,
    shell:
        "{params.command} threads={threads} mem_mb={resources.mem_mb}"


# Snakemake deletes a rule's outputs before it runs, and a model must be fetched only once.
rule fetch:
    input:
        steps.fetch.inputs,
    output:
        receipt=steps.fetch.receipt,
    log:
        steps.fetch.log,
    localrule: True
    conda:
        mill.environment("tokenize")
    params:
        command=steps.fetch.command,
    shell:
        "{params.command}"


# K-mers and pretrained tokenizers learn nothing, which is not worth a wait in the queue.
rule make_untrained_tokenizer:
    input:
        steps.train.inputs,
    output:
        paths.tokenizer_files(),
        receipt=steps.train.receipt,
    log:
        steps.train.log,
    wildcard_constraints:
        tokenizer=mill.tokenizer_names(learned=False),
    localrule: True
    conda:
        mill.environment("tokenize")
    params:
        command=steps.train.command,
    shell:
        "{params.command}"
