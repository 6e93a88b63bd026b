rule encode:
    input:
        records=inputs.record_shard,
        labels=inputs.label_indexes,
        tokenizer=inputs.tokenizer,
        tokenizer_config=inputs.tokenizer_config,
        settings=settings_for("encode"),
    output:
        shard=paths.token_shard(),
        receipt=paths.receipt("encode"),
    log:
        paths.log("encode"),
    wildcard_constraints:
        name=mill.output_names(packed=False),
    conda:
        mill.environment("tokenize")
    resources:
        mem_mb=needs.encode.mem_mb,
        runtime=needs.encode.runtime,
    params:
        command=mill.command,
    shell:
        "{params.command} --records {input.records:q}"
        " --labels {input.labels:q} --tokenizer {input.tokenizer:q} --shard {output.shard:q}"
        " --log {log:q}"


use rule encode as encode_for_packing with:
    output:
        shard=paths.token_shard(unpacked=True),
        receipt=paths.receipt("encode"),
    wildcard_constraints:
        name=mill.output_names(packed=True),


rule index_tokens:
    input:
        records=inputs.record_indexes,
        labels=inputs.label_indexes,
        tokenizer=inputs.tokenizer,
        tokenizer_config=inputs.tokenizer_config,
        shards=inputs.token_shards,
        settings=settings_for("index_tokens"),
    output:
        listing=paths.token_index(),
        receipt=paths.receipt("index_tokens"),
    log:
        paths.log("index_tokens"),
    wildcard_constraints:
        name=mill.output_names(packed=False),
    localrule: True
    conda:
        mill.environment("tokenize")
    params:
        command=mill.command,
    shell:
        "{params.command} --records {input.records:q}"
        " --labels {input.labels:q} --tokenizer {input.tokenizer:q}"
        " --index {output.listing:q} --log {log:q}"


# The same step, which now also writes the packed shards. Its receipt lists them.
use rule index_tokens as pack with:
    wildcard_constraints:
        name=mill.output_names(packed=True),
    localrule: False
    resources:
        mem_mb=needs.pack.mem_mb,
        runtime=needs.pack.runtime,


rule stats:
    input:
        inputs.leakage,
        splits=inputs.token_indexes,
        receipts=inputs.token_index_receipts,
        settings=settings_for("stats"),
    output:
        stats=paths.stats(),
        receipt=paths.receipt("stats"),
    log:
        paths.log("stats"),
    localrule: True
    conda:
        mill.environment("tokenize")
    params:
        command=mill.command,
    shell:
        "{params.command} --splits {input.splits:q}" " --stats {output.stats:q} --log {log:q}"
