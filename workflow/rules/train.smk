rule count:
    input:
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
        records=inputs.training_indexes,
        shards=inputs.training_shards,
    output:
        tokenizer=paths.tokenizer(),
        config=paths.tokenizer(file="tokenizer_config.json"),
        vocabulary=paths.tokenizer(file="vocab.txt"),
    log:
        paths.log("train", "tokenizer"),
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
