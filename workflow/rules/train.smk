rule count:
    input:
        stamp("count"),
        records=paths.record_shard(),
    output:
        words=paths.words(),
    log:
        paths.log("count", "type", "dataset", "split", "shard"),
    conda:
        mill.environment("tokenize")
    resources:
        mem_mb=needs.count.mem_mb,
        runtime=needs.count.runtime,
    params:
        step=mill.step,
        settings=settings.count,
    shell:
        "{params.step} count {params.settings:q} --records {input.records:q}"
        " --words {output.words:q} --log {log:q}"


rule train:
    input:
        stamp("train"),
        records=inputs.training_indexes,
        shards=inputs.training_shards,
    output:
        tokenizer=paths.tokenizer(),
        config=paths.tokenizer(file="tokenizer_config.json"),
        vocabulary=paths.tokenizer(file="vocab.txt"),
    log:
        paths.log("train", "tokenizer"),
    wildcard_constraints:
        tokenizer=mill.tokenizer_names(learned=True),
    conda:
        mill.environment("tokenize")
    threads: needs.train_threads
    resources:
        mem_mb=needs.train.mem_mb,
        runtime=needs.train.runtime,
    params:
        step=mill.step,
        settings=settings.train,
    shell:
        "{params.step} train {params.settings:q} --records {input.records:q}"
        " --tokenizer {output.tokenizer:q} --threads {threads} --mem_mb {resources.mem_mb}"
        " --log {log:q}"


rule fetch:
    input:
        stamp("fetch"),
    output:
        source=paths.download(),
    log:
        paths.log("fetch", "tokenizer"),
    localrule: True
    conda:
        mill.environment("tokenize")
    params:
        step=mill.step,
        settings=settings.fetch,
    shell:
        "{params.step} fetch {params.settings:q} --source {output.source:q} --log {log:q}"


# K-mers and pretrained tokenizers learn nothing, which is not worth a wait in the queue.
rule define:
    input:
        stamp("train"),
        inputs.download,
    output:
        tokenizer=paths.tokenizer(),
        config=paths.tokenizer(file="tokenizer_config.json"),
        vocabulary=paths.tokenizer(file="vocab.txt"),
    log:
        paths.log("define", "tokenizer"),
    wildcard_constraints:
        tokenizer=mill.tokenizer_names(learned=False),
    localrule: True
    conda:
        mill.environment("tokenize")
    params:
        step=mill.step,
        settings=settings.train,
    shell:
        "{params.step} train {params.settings:q} --records --tokenizer {output.tokenizer:q}"
        " --threads 1 --mem_mb 0 --log {log:q}"
