rule encode:
    input:
        stamp("encode"),
        records=inputs.record_shard,
        labels=inputs.label_indexes,
        tokenizer=inputs.tokenizer,
    output:
        shard=paths.token_shard(),
    log:
        paths.log("encode", "name", "split", "shard"),
    conda:
        mill.environment("tokenize")
    resources:
        mem_mb=needs.encode.mem_mb,
        runtime=needs.encode.runtime,
    params:
        step=mill.step,
        settings=settings.encode,
    shell:
        "{params.step} encode {params.settings:q} --records {input.records:q}"
        " --labels {input.labels:q} --tokenizer {input.tokenizer:q} --shard {output.shard:q}"
        " --log {log:q}"


rule index_tokens:
    input:
        stamp("index_tokens"),
        records=inputs.record_index,
        labels=inputs.label_indexes,
        tokenizer=inputs.tokenizer,
        shards=inputs.token_shards,
    output:
        listing=paths.token_index(),
    log:
        paths.log("index_tokens", "name", "split"),
    localrule: True
    conda:
        mill.environment("tokenize")
    params:
        step=mill.step,
        settings=settings.index_tokens,
    shell:
        "{params.step} index_tokens {params.settings:q} --records {input.records:q}"
        " --labels {input.labels:q} --tokenizer {input.tokenizer:q}"
        " --index {output.listing:q} --log {log:q}"


rule stats:
    input:
        stamp("stats"),
        splits=inputs.token_indexes,
    output:
        stats=paths.stats(),
    log:
        paths.log("stats", "name"),
    localrule: True
    conda:
        mill.environment("tokenize")
    params:
        step=mill.step,
        settings=settings.stats,
    shell:
        "{params.step} stats {params.settings:q} --splits {input.splits:q}"
        " --stats {output.stats:q} --log {log:q}"
