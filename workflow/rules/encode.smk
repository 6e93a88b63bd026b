rule encode:
    input:
        steps.encode.inputs,
    output:
        paths.token_shard(),
        receipt=steps.encode.receipt,
    log:
        steps.encode.log,
    wildcard_constraints:
        output=mill.output_names(packed=False),
    conda:
        mill.environment("tokenize")
    resources:
        mem_mb=steps.encode.mem_mb,
        runtime=steps.encode.runtime,
    params:
        command=steps.encode.command,
    shell:
        "{params.command}"


use rule encode as encode_for_packing with:
    output:
        paths.token_shard(unpacked=True),
        receipt=steps.encode.receipt,
    wildcard_constraints:
        output=mill.output_names(packed=True),


rule index_tokens:
    input:
        steps.index_tokens.inputs,
        steps.index_tokens.shard_inputs,
    output:
        paths.token_index(),
        receipt=steps.index_tokens.receipt,
    log:
        steps.index_tokens.log,
    wildcard_constraints:
        output=mill.output_names(packed=False),
    localrule: True
    conda:
        mill.environment("tokenize")
    params:
        command=steps.index_tokens.command,
    shell:
        "{params.command}"


# The same step, which now also writes the packed shards. Its receipt lists them.
use rule index_tokens as pack with:
    wildcard_constraints:
        output=mill.output_names(packed=True),
    localrule: False
    resources:
        mem_mb=steps.index_tokens.mem_mb,
        runtime=steps.index_tokens.runtime,


rule stats:
    input:
        steps.stats.inputs,
    output:
        paths.stats(),
        paths.output_tokenizer_files(),
        receipt=steps.stats.receipt,
    log:
        steps.stats.log,
    localrule: True
    conda:
        mill.environment("tokenize")
    params:
        command=steps.stats.command,
    shell:
        "{params.command}"
