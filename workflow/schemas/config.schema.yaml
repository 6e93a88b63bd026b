# Every key of the config, and the one home of its default. config/README.md explains them.
$schema: https://json-schema.org/draft/2020-12/schema
title: seqmill config
type: object
required: [datasets]
additionalProperties: false
properties:
  outdir: {$ref: "#/$defs/text", default: results}
  shard_size: {type: integer, minimum: 1, maximum: 1000000000000, default: 32000000}
  datasets:
    type: object
    minProperties: 1
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties:
      type: object
      x-chosen-by: format
      unevaluatedProperties: false
      oneOf:
        - $ref: "#/$defs/hdf5"
        - $ref: "#/$defs/fasta"
        - $ref: "#/$defs/table"
        - $ref: "#/$defs/documents"
        - $ref: "#/$defs/pickle"
  tokenizers:
    type: object
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties:
      type: object
      x-chosen-by: type
      unevaluatedProperties: false
      oneOf:
        - $ref: "#/$defs/kmer"
        - $ref: "#/$defs/bpe"
        - $ref: "#/$defs/wurcs_bpe"
        - $ref: "#/$defs/byte_bpe"
        - $ref: "#/$defs/word_bpe"
        - $ref: "#/$defs/char"
        - $ref: "#/$defs/pretrained"
  outputs:
    type: object
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties: {$ref: "#/$defs/output"}

# These take the place of a key's own default, in a dataset of that alphabet and its outputs.
x-defaults-by-alphabet:
  glycan: {sequence_column: wurcs, sequence_field: wurcs, max_length: 256, overflow: truncate}
  text: {sequence_column: text, sequence_field: text}

$defs:
  name:
    type: string
    pattern: '^\w([\w.+-]{0,62}[\w+-])?(?!\n)$'
    description: >-
      A name becomes a folder: use up to 64 letters, digits and "_", with ".", "+" or "-" inside.
  text: {type: string, minLength: 1}
  list: {type: [array, string], items: {$ref: "#/$defs/text"}}
  cells: {type: [array, string], items: {type: string}}
  texts:
    type: object
    minProperties: 1
    propertyNames: {$ref: "#/$defs/text"}
    additionalProperties: {$ref: "#/$defs/text"}
  seed: {type: integer, minimum: 0, default: 0}
  names:
    type: [array, string, object]
    items: {$ref: "#/$defs/text"}
    required: [file]
    additionalProperties: false
    properties:
      file: {$ref: "#/$defs/text"}
  shares:
    type: object
    minProperties: 1
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties: {type: number, exclusiveMinimum: 0, maximum: 1}

  dataset:
    required: [format, alphabet]
    properties:
      format: {type: string}
      alphabet: {type: string, enum: [dna, protein, glycan, text]}
      path:
        type: [string, array, object]
        minLength: 1
        minItems: 1
        minProperties: 1
        items: {$ref: "#/$defs/text"}
        propertyNames: {$ref: "#/$defs/name"}
        additionalProperties: {$ref: "#/$defs/list", minItems: 1}
      split:
        type: object
        additionalProperties: false
        properties:
          fractions: {$ref: "#/$defs/shares"}
          seed: {$ref: "#/$defs/seed"}
          records:
            type: object
            minProperties: 1
            propertyNames: {$ref: "#/$defs/name"}
            additionalProperties: {$ref: "#/$defs/names", minItems: 1}
          where:
            type: object
            minProperties: 1
            propertyNames: {$ref: "#/$defs/name"}
            additionalProperties:
              type: object
              minProperties: 1
              propertyNames: {$ref: "#/$defs/text"}
              additionalProperties: {$ref: "#/$defs/cells", minItems: 1}
          column: {type: string}
          values:
            type: object
            minProperties: 1
            propertyNames: {$ref: "#/$defs/name"}
            additionalProperties: {type: [array, string], items: {type: string}, minItems: 1}
          tail: {$ref: "#/$defs/shares"}
          groups:
            type: object
            additionalProperties: false
            properties:
              column: {$ref: "#/$defs/text"}
              file: {$ref: "#/$defs/text"}
      leakage:
        type: [string, object]
        x-words: [report, drop, ignore]
        additionalProperties: false
        properties:
          action: {type: string, enum: [report, drop, ignore]}
          threshold: {type: number, exclusiveMinimum: 0, maximum: 1}
      rare_residues: {type: string, enum: [replace, keep], default: replace}
      include: {$ref: "#/$defs/names", minItems: 1}
      exclude: {$ref: "#/$defs/names"}
      on_error: {type: string, enum: [fail, skip], default: fail}

  hdf5:
    allOf: [$ref: "#/$defs/dataset"]
    properties:
      format: {enum: [hdf5]}
      context_label: {type: integer, minimum: -100, default: -100}
      label_names: {$ref: "#/$defs/list", minItems: 1}
      label_ignore: {$ref: "#/$defs/cells"}
      label_type: {type: string, enum: [multi, per_letter]}
      x: {$ref: "#/$defs/text"}
      "y": {$ref: "#/$defs/text"}
      channels: {$ref: "#/$defs/text", default: ACGT}
      axes: {type: array, items: {type: string, enum: [record, position, channel]}}

  labelled:
    allOf: [$ref: "#/$defs/dataset"]
    properties:
      label_column: {type: string}
      label_type: {type: string, enum: [class, number, multi, per_letter]}
      label_names: {$ref: "#/$defs/cells", minItems: 1}
      label_ignore: {$ref: "#/$defs/cells"}

  fasta:
    allOf: [$ref: "#/$defs/labelled"]
    properties:
      format: {enum: [fasta]}
      window: {type: integer, minimum: 1, maximum: 1000000000}
      stride: {type: integer, minimum: 1, maximum: 1000000000000}
      max_unknown: {type: number, minimum: 0, maximum: 1}
      annotation: {$ref: "#/$defs/text"}
      where:
        type: object
        minProperties: 1
        propertyNames: {$ref: "#/$defs/text"}
        additionalProperties: {$ref: "#/$defs/list", minItems: 1}
      regions:
        type: [string, object]
        x-words: [transcripts, longest_transcripts]
        required: [bed]
        additionalProperties: false
        properties:
          bed: {$ref: "#/$defs/text"}
          width: {type: integer, minimum: 1, maximum: 1000000000}
      labels:
        type: [string, object]
        x-words: [splice_sites]
        additionalProperties: false
        properties:
          features: {$ref: "#/$defs/list", minItems: 1}
          bed: {$ref: "#/$defs/texts"}
          stranded: {type: boolean, default: false}
          multi: {type: boolean, default: false}
          per: {type: string, enum: [base, record], default: base}
          min_overlap: {type: number, minimum: 0, maximum: 1, default: 0.5}
      flank: {type: integer, minimum: 0, maximum: 100000000, default: 0}
      strands: {type: string, enum: [one, both], default: one}
      soft_mask: {type: boolean, default: false}
      tracks: {$ref: "#/$defs/texts", propertyNames: {$ref: "#/$defs/name"}}
      variants: {$ref: "#/$defs/text"}
      aliases: {$ref: "#/$defs/texts", x-case-counts: true}
      samples: {$ref: "#/$defs/text"}

  table:
    allOf: [$ref: "#/$defs/labelled"]
    properties:
      format: {enum: [table]}
      sequence_column: {$ref: "#/$defs/text", default: sequence}
      id_column: {type: string}
      columns: {type: [array, string], items: {type: string}, minItems: 1}
      quoted: {type: boolean}
      encoding: {$ref: "#/$defs/text", default: utf-8}

  documents:
    allOf: [$ref: "#/$defs/dataset"]
    properties:
      format: {enum: [text]}
      document: {type: string, enum: [line, paragraph, file], default: line}
      separator: {$ref: "#/$defs/text"}
      encoding: {$ref: "#/$defs/text", default: utf-8}

  pickle:
    allOf: [$ref: "#/$defs/dataset"]
    properties:
      format: {enum: [pickle]}
      sequence_field: {type: string, default: sequence}

  kmer:
    required: [type, k]
    properties:
      type: {type: string, enum: [kmer]}
      k: {type: integer, minimum: 1, maximum: 8}
      overlapping: {type: boolean, default: true}

  special_tokens:
    type: [array, string, object]
    items: {$ref: "#/$defs/special_token"}
    propertyNames: {type: string, enum: [unk, pad, eos, bos, cls, sep, mask, others]}
    additionalProperties: {type: [string, array], minLength: 2, items: {$ref: "#/$defs/special_token"}}
  special_token: {type: string, minLength: 2}
  normalize: {type: string, enum: [nfc, nfkc]}

  merging:
    required: [type]
    properties:
      type: {type: string}
      train_on: {$ref: "#/$defs/list", minItems: 1}
      special_tokens: {$ref: "#/$defs/special_tokens"}
      vocab_size: {type: integer, minimum: 1, maximum: 1000000}
      num_merges: {type: integer, minimum: 0, maximum: 1000000}
      min_frequency: {type: integer, minimum: 0, maximum: 1000000000000000, default: 2}
      max_token_length: {type: integer, minimum: 1, maximum: 1000000000}

  bpe:
    allOf: [$ref: "#/$defs/merging"]
    properties:
      type: {enum: [bpe]}
      vocab_size: {default: 4096}
      sample:
        type: object
        required: [fraction]
        additionalProperties: false
        properties:
          fraction: {type: number, exclusiveMinimum: 0, maximum: 1}
          seed: {$ref: "#/$defs/seed"}

  wurcs_bpe:
    allOf: [$ref: "#/$defs/merging"]
    properties:
      type: {enum: [wurcs_bpe]}
      num_merges: {default: 500}
      max_token_length: {default: 20}

  byte_bpe:
    allOf: [$ref: "#/$defs/merging"]
    properties:
      type: {enum: [byte_bpe]}
      vocab_size: {default: 16000}
      pattern: {$ref: "#/$defs/text", default: gpt2}
      normalize: {$ref: "#/$defs/normalize"}
      min_frequency: {default: 1}

  word_bpe:
    allOf: [$ref: "#/$defs/merging"]
    properties:
      type: {enum: [word_bpe]}
      num_merges: {default: 1000}
      normalize: {$ref: "#/$defs/normalize"}
      min_frequency: {default: 1}

  char:
    required: [type]
    properties:
      type: {type: string, enum: [char]}
      special_tokens: {$ref: "#/$defs/special_tokens"}
      train_on: {$ref: "#/$defs/list", minItems: 1}

  pretrained:
    required: [type]
    properties:
      type: {type: string, enum: [pretrained]}
      path: {$ref: "#/$defs/text"}
      model: {$ref: "#/$defs/text"}
      revision: {$ref: "#/$defs/text"}
      eos_token: {$ref: "#/$defs/text"}
      tokenizer_class: {$ref: "#/$defs/text"}
      drop_unknown_letters: {type: boolean, default: false}

  output:
    type: object
    required: [dataset, tokenizer]
    additionalProperties: false
    properties:
      dataset: {type: [string, array], minLength: 1, minItems: 1, items: {$ref: "#/$defs/text"}}
      tokenizer: {$ref: "#/$defs/text"}
      max_length: {type: [integer, "null"], minimum: 1, maximum: 1000000000}
      overflow: {type: string, enum: [window, truncate], default: window}
      overlap: {type: integer, minimum: 0, maximum: 1000000000, default: 0}
      context: {type: integer, minimum: 0, maximum: 1000000000}
      drop_empty: {type: boolean, default: true}
      add_special_tokens: {type: boolean, default: true}
      label_rule: {type: string, enum: [first, center, any, majority]}
      max_unknown_tokens: {type: number, minimum: 0, maximum: 1, default: 0.9}
      max_label_conflicts: {type: integer, minimum: 0, default: 0}
      pack: {type: boolean, default: false}
      shuffle:
        type: [object, boolean]
        additionalProperties: false
        properties:
          seed: {$ref: "#/$defs/seed"}
      export:
        type: [array, string]
        items: {type: string, enum: [conll, dnabert, parquet, nanogpt, megatron, pickle]}
