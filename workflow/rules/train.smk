rule count:
    input:
        records=paths.record_shard(),
        settings=settings_for("count"),
    output:
        words=paths.words(),
        receipt=paths.receipt("count"),
    log:
        paths.log("count"),
    conda:
        mill.environment("tokenize")
    resources:
        mem_mb=needs.count.mem_mb,
        runtime=needs.count.runtime,
    params:
        command=mill.command,
    shell:
        "{params.command} --records {input.records:q}" " --words {output.words:q} --log {log:q}"


# Some types write more files beside these, which the receipt lists. Training in rounds also keeps
# files in `seqmill_scratch/` until it ends. As outputs, Snakemake would delete them before it can resume.
rule train:
    input:
        records=inputs.training_indexes,
        shards=inputs.training_shards,
        settings=settings_for("train"),
    output:
        tokenizer=paths.tokenizer(),
        config=paths.tokenizer(file="tokenizer_config.json"),
        vocabulary=paths.tokenizer(file="vocab.txt"),
        receipt=paths.receipt("train"),
    log:
        paths.log("train"),
    wildcard_constraints:
        tokenizer=mill.tokenizer_names(learned=True),
    conda:
        mill.environment("tokenize")
    threads: needs.train_threads
    resources:
        mem_mb=needs.train.mem_mb,
        runtime=needs.train.runtime,
    params:
        command=mill.command,
    shell:
        "{params.command} --records {input.records:q}"
        " --tokenizer {output.tokenizer:q} --threads {threads} --mem_mb {resources.mem_mb}"
        " --log {log:q}"


# Snakemake deletes a rule's outputs before it runs, and a model must be fetched only once.
rule fetch:
    input:
        settings=settings_for("fetch"),
    output:
        receipt=paths.receipt("fetch"),
    log:
        paths.log("fetch"),
    localrule: True
    conda:
        mill.environment("tokenize")
    params:
        command=mill.command,
    shell:
        "{params.command} --log {log:q}"


# K-mers and pretrained tokenizers learn nothing, which is not worth a wait in the queue.
rule make_untrained_tokenizer:
    input:
        inputs.download,
        settings=settings_for("train"),
    output:
        tokenizer=paths.tokenizer(),
        config=paths.tokenizer(file="tokenizer_config.json"),
        vocabulary=paths.tokenizer(file="vocab.txt"),
        receipt=paths.receipt("train"),
    log:
        paths.log("train"),
    wildcard_constraints:
        tokenizer=mill.tokenizer_names(learned=False),
    localrule: True
    conda:
        mill.environment("tokenize")
    params:
        command=mill.command,
    shell:
        "{params.command} --records --tokenizer {output.tokenizer:q}"
        " --threads 1 --mem_mb 0 --log {log:q}"
