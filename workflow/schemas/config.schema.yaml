# `make schema` writes this from seqmill/config/keys/.
$schema: https://json-schema.org/draft/2020-12/schema
title: seqmill config
type: object
required: [datasets]
additionalProperties: false
properties:
  outdir: {type: string, minLength: 1, default: results}
  shard_size: {type: integer, minimum: 1, maximum: 1000000000000, default: 32000000}
  datasets:
    type: object
    minProperties: 1
    propertyNames: {type: string, pattern: '^\w([\w.+-]{0,62}[\w+-])?$'}
    additionalProperties:
      type: object
      oneOf:
      - required: [format, alphabet]
        additionalProperties: false
        properties:
          format: {const: fasta}
          alphabet:
            type: string
            enum: [dna, protein, glycan, text]
          path:
            anyOf:
            - {type: string, minLength: 1}
            - type: array
              minItems: 1
              items: {type: string, minLength: 1}
            - type: object
              minProperties: 1
              propertyNames: {type: string, pattern: '^\w([\w.+-]{0,62}[\w+-])?$'}
              additionalProperties:
                anyOf:
                - type: array
                  minItems: 1
                  items: &id001 {type: string, minLength: 1}
                - *id001
          split:
            type: object
            required: []
            additionalProperties: false
            properties:
              fractions:
                type: object
                minProperties: 1
                propertyNames: {type: string, pattern: '^\w([\w.+-]{0,62}[\w+-])?$'}
                additionalProperties: {type: number, exclusiveMinimum: 0, maximum: 1}
              seed: {type: integer, minimum: 0, default: 0}
              records:
                type: object
                minProperties: 1
                propertyNames: {type: string, pattern: '^\w([\w.+-]{0,62}[\w+-])?$'}
                additionalProperties:
                  anyOf:
                  - type: array
                    minItems: 1
                    items: &id002 {type: string, minLength: 1}
                  - type: object
                    required: [file]
                    additionalProperties: false
                    properties:
                      file: {type: string, minLength: 1}
                  - *id002
              where:
                type: object
                minProperties: 1
                propertyNames: {type: string, pattern: '^\w([\w.+-]{0,62}[\w+-])?$'}
                additionalProperties:
                  type: object
                  minProperties: 1
                  propertyNames: {type: string, minLength: 1}
                  additionalProperties:
                    anyOf:
                    - type: array
                      minItems: 1
                      items: &id003 {type: string}
                    - *id003
              column: {type: string}
              values:
                type: object
                minProperties: 1
                propertyNames: {type: string, pattern: '^\w([\w.+-]{0,62}[\w+-])?$'}
                additionalProperties:
                  anyOf:
                  - type: array
                    minItems: 1
                    items: &id004 {type: string}
                  - *id004
              tail:
                type: object
                minProperties: 1
                propertyNames: {type: string, pattern: '^\w([\w.+-]{0,62}[\w+-])?$'}
                additionalProperties: {type: number, exclusiveMinimum: 0, maximum: 1}
              groups:
                type: object
                required: []
                additionalProperties: false
                properties:
                  column:
                    anyOf:
                    - {type: string, minLength: 1}
                    - type: array
                      minItems: 1
                      items: {type: string, minLength: 1}
                  file: {type: string, minLength: 1}
                  identity: {type: number, exclusiveMinimum: 0, maximum: 1}
                  coverage: {type: number, exclusiveMinimum: 0, maximum: 1, default: 0.8}
          leakage:
            anyOf:
            - type: string
              enum: [report, drop, ignore]
            - type: object
              required: []
              additionalProperties: false
              properties:
                action:
                  type: string
                  enum: [report, drop, ignore]
                threshold: {type: number, exclusiveMinimum: 0, maximum: 1}
          rare_residues:
            type: string
            enum: [replace, keep]
            default: replace
          include:
            anyOf:
            - type: array
              minItems: 1
              items: &id005 {type: string, minLength: 1}
            - type: object
              required: [file]
              additionalProperties: false
              properties:
                file: {type: string, minLength: 1}
            - *id005
          exclude:
            anyOf:
            - type: array
              items: &id006 {type: string, minLength: 1}
            - type: object
              required: [file]
              additionalProperties: false
              properties:
                file: {type: string, minLength: 1}
            - *id006
          on_error:
            type: string
            enum: [fail, skip]
            default: fail
          label_column:
            anyOf:
            - {type: string}
            - type: array
              minItems: 1
              items: {type: string, minLength: 1}
          label_type:
            type: string
            enum: [class, number, multi, per_letter]
          label_names:
            anyOf:
            - type: array
              minItems: 1
              items: &id008 {type: string}
            - type: object
              minProperties: 1
              propertyNames: {type: string, minLength: 1}
              additionalProperties:
                anyOf:
                - type: array
                  minItems: 1
                  items: &id007 {type: string}
                - *id007
            - *id008
          label_mask: {type: string, minLength: 1}
          join:
            type: object
            minProperties: 1
            propertyNames: {type: string, minLength: 1}
            additionalProperties: {type: string, minLength: 1}
          label_ignore:
            anyOf:
            - type: array
              items: &id009 {type: string}
            - *id009
          window: {type: integer, minimum: 1, maximum: 1000000000}
          max_unknown: {type: number, minimum: 0, maximum: 1}
          flank: {type: integer, minimum: 0, maximum: 100000000, default: 0}
          soft_mask: {type: boolean, default: false}
          stride: {type: integer, minimum: 1, maximum: 1000000000000}
          annotation: {type: string, minLength: 1}
          where:
            type: object
            minProperties: 1
            propertyNames: {type: string, minLength: 1}
            additionalProperties:
              anyOf:
              - type: array
                minItems: 1
                items: &id010 {type: string, minLength: 1}
              - *id010
          min_gt_ag: {type: number, minimum: 0, maximum: 1, default: 0.5}
          regions:
            anyOf:
            - type: string
              enum: [transcripts, longest_transcripts, unknown, soft_masked]
            - type: object
              required: []
              additionalProperties: false
              properties:
                bed: {type: string, minLength: 1}
                features:
                  anyOf:
                  - type: array
                    minItems: 1
                    items: &id011 {type: string, minLength: 1}
                  - *id011
                width: {type: integer, minimum: 1, maximum: 1000000000}
                pad:
                  anyOf:
                  - {type: integer, minimum: 0, maximum: 1000000000}
                  - type: array
                    items: {type: integer, minimum: 0, maximum: 1000000000}
            - type: array
              minItems: 1
              items:
                anyOf:
                - type: string
                  enum: [unknown, soft_masked]
                - type: object
                  required: []
                  additionalProperties: false
                  properties:
                    bed: {type: string, minLength: 1}
                    features:
                      anyOf:
                      - type: array
                        minItems: 1
                        items: &id012 {type: string, minLength: 1}
                      - *id012
                    width: {type: integer, minimum: 1, maximum: 1000000000}
                    pad:
                      anyOf:
                      - {type: integer, minimum: 0, maximum: 1000000000}
                      - type: array
                        items: {type: integer, minimum: 0, maximum: 1000000000}
          avoid:
            anyOf:
            - type: string
              enum: [unknown, soft_masked]
            - type: object
              required: []
              additionalProperties: false
              properties:
                bed: {type: string, minLength: 1}
                features:
                  anyOf:
                  - type: array
                    minItems: 1
                    items: &id013 {type: string, minLength: 1}
                  - *id013
                width: {type: integer, minimum: 1, maximum: 1000000000}
                pad:
                  anyOf:
                  - {type: integer, minimum: 0, maximum: 1000000000}
                  - type: array
                    items: {type: integer, minimum: 0, maximum: 1000000000}
            - type: array
              minItems: 1
              items:
                anyOf:
                - type: string
                  enum: [unknown, soft_masked]
                - type: object
                  required: []
                  additionalProperties: false
                  properties:
                    bed: {type: string, minLength: 1}
                    features:
                      anyOf:
                      - type: array
                        minItems: 1
                        items: &id014 {type: string, minLength: 1}
                      - *id014
                    width: {type: integer, minimum: 1, maximum: 1000000000}
                    pad:
                      anyOf:
                      - {type: integer, minimum: 0, maximum: 1000000000}
                      - type: array
                        items: {type: integer, minimum: 0, maximum: 1000000000}
          short_windows:
            type: string
            enum: [keep, drop, pad]
            default: keep
          background:
            anyOf:
            - {type: boolean}
            - type: object
              required: []
              additionalProperties: false
              properties:
                ratio: {type: number, exclusiveMinimum: 0, maximum: 1000, default: 1}
                match:
                  type: string
                  enum: [none, gc]
                  default: none
                seed: {type: integer, minimum: 0, default: 0}
          spliced:
            type: string
            enum: [exons, cds]
          labels:
            anyOf:
            - type: string
              enum: [splice_sites]
            - type: object
              required: []
              additionalProperties: false
              properties:
                features:
                  anyOf:
                  - type: array
                    minItems: 1
                    items: &id015 {type: string, minLength: 1}
                  - *id015
                bed:
                  type: object
                  minProperties: 1
                  propertyNames: {type: string, minLength: 1}
                  additionalProperties: {type: string, minLength: 1}
                classes:
                  type: object
                  minProperties: 1
                  propertyNames: {type: string, minLength: 1}
                  additionalProperties:
                    anyOf:
                    - type: string
                      enum: [unknown, soft_masked]
                    - type: object
                      required: []
                      additionalProperties: false
                      properties:
                        bed: {type: string, minLength: 1}
                        features:
                          anyOf:
                          - type: array
                            minItems: 1
                            items: &id016 {type: string, minLength: 1}
                          - *id016
                        width: {type: integer, minimum: 1, maximum: 1000000000}
                        pad:
                          anyOf:
                          - {type: integer, minimum: 0, maximum: 1000000000}
                          - type: array
                            items: {type: integer, minimum: 0, maximum: 1000000000}
                    - type: array
                      minItems: 1
                      items:
                        anyOf:
                        - type: string
                          enum: [unknown, soft_masked]
                        - type: object
                          required: []
                          additionalProperties: false
                          properties:
                            bed: {type: string, minLength: 1}
                            features:
                              anyOf:
                              - type: array
                                minItems: 1
                                items: &id017 {type: string, minLength: 1}
                              - *id017
                            width: {type: integer, minimum: 1, maximum: 1000000000}
                            pad:
                              anyOf:
                              - {type: integer, minimum: 0, maximum: 1000000000}
                              - type: array
                                items: {type: integer, minimum: 0, maximum: 1000000000}
                stranded: {type: boolean, default: false}
                multi: {type: boolean, default: false}
                per:
                  type: string
                  enum: [base, record]
                  default: base
                min_overlap: {type: number, minimum: 0, maximum: 1}
          strands:
            type: string
            enum: [one, both]
            default: one
          tracks:
            anyOf:
            - {type: string, minLength: 1}
            - type: object
              minProperties: 1
              propertyNames: {type: string, pattern: '^\w([\w.+-]{0,62}[\w+-])?$'}
              additionalProperties:
                anyOf:
                - {type: string, minLength: 1}
                - type: object
                  required: [path]
                  additionalProperties: false
                  properties:
                    path: {type: string, minLength: 1}
                    missing: {type: number}
                    pair: {type: string}
                    sum_stat:
                      type: string
                      enum: [sum, mean, max, sum_sqrt, mean_sqrt, sum_exp75]
                      default: mean
                    scale: {type: number, default: 1}
                    clip_soft: {type: number}
                    clip: {type: number, exclusiveMinimum: 0}
          bin: {type: integer, minimum: 1, maximum: 1000000000}
          variants: {type: string, minLength: 1}
          aliases:
            type: object
            minProperties: 1
            propertyNames: {type: string, minLength: 1}
            additionalProperties: {type: string}
          samples: {type: string, minLength: 1}
      - required: [format, alphabet]
        additionalProperties: false
        properties:
          format: {const: hdf5}
          alphabet:
            type: string
            enum: [dna, protein, glycan, text]
          path:
            anyOf:
            - {type: string, minLength: 1}
            - type: array
              minItems: 1
              items: {type: string, minLength: 1}
            - type: object
              minProperties: 1
              propertyNames: {type: string, pattern: '^\w([\w.+-]{0,62}[\w+-])?$'}
              additionalProperties:
                anyOf:
                - type: array
                  minItems: 1
                  items: &id018 {type: string, minLength: 1}
                - *id018
          split:
            type: object
            required: []
            additionalProperties: false
            properties:
              fractions:
                type: object
                minProperties: 1
                propertyNames: {type: string, pattern: '^\w([\w.+-]{0,62}[\w+-])?$'}
                additionalProperties: {type: number, exclusiveMinimum: 0, maximum: 1}
              seed: {type: integer, minimum: 0, default: 0}
              records:
                type: object
                minProperties: 1
                propertyNames: {type: string, pattern: '^\w([\w.+-]{0,62}[\w+-])?$'}
                additionalProperties:
                  anyOf:
                  - type: array
                    minItems: 1
                    items: &id019 {type: string, minLength: 1}
                  - type: object
                    required: [file]
                    additionalProperties: false
                    properties:
                      file: {type: string, minLength: 1}
                  - *id019
              where:
                type: object
                minProperties: 1
                propertyNames: {type: string, pattern: '^\w([\w.+-]{0,62}[\w+-])?$'}
                additionalProperties:
                  type: object
                  minProperties: 1
                  propertyNames: {type: string, minLength: 1}
                  additionalProperties:
                    anyOf:
                    - type: array
                      minItems: 1
                      items: &id020 {type: string}
                    - *id020
              column: {type: string}
              values:
                type: object
                minProperties: 1
                propertyNames: {type: string, pattern: '^\w([\w.+-]{0,62}[\w+-])?$'}
                additionalProperties:
                  anyOf:
                  - type: array
                    minItems: 1
                    items: &id021 {type: string}
                  - *id021
              tail:
                type: object
                minProperties: 1
                propertyNames: {type: string, pattern: '^\w([\w.+-]{0,62}[\w+-])?$'}
                additionalProperties: {type: number, exclusiveMinimum: 0, maximum: 1}
              groups:
                type: object
                required: []
                additionalProperties: false
                properties:
                  column:
                    anyOf:
                    - {type: string, minLength: 1}
                    - type: array
                      minItems: 1
                      items: {type: string, minLength: 1}
                  file: {type: string, minLength: 1}
                  identity: {type: number, exclusiveMinimum: 0, maximum: 1}
                  coverage: {type: number, exclusiveMinimum: 0, maximum: 1, default: 0.8}
          leakage:
            anyOf:
            - type: string
              enum: [report, drop, ignore]
            - type: object
              required: []
              additionalProperties: false
              properties:
                action:
                  type: string
                  enum: [report, drop, ignore]
                threshold: {type: number, exclusiveMinimum: 0, maximum: 1}
          rare_residues:
            type: string
            enum: [replace, keep]
            default: replace
          include:
            anyOf:
            - type: array
              minItems: 1
              items: &id022 {type: string, minLength: 1}
            - type: object
              required: [file]
              additionalProperties: false
              properties:
                file: {type: string, minLength: 1}
            - *id022
          exclude:
            anyOf:
            - type: array
              items: &id023 {type: string, minLength: 1}
            - type: object
              required: [file]
              additionalProperties: false
              properties:
                file: {type: string, minLength: 1}
            - *id023
          on_error:
            type: string
            enum: [fail, skip]
            default: fail
          label_type:
            type: string
            enum: [multi, per_letter]
          label_names:
            anyOf:
            - type: array
              minItems: 1
              items: &id024 {type: string, minLength: 1}
            - *id024
          label_ignore:
            anyOf:
            - type: array
              items: &id025 {type: string}
            - *id025
          context_label: {type: integer, minimum: -100, default: -100}
          x: {type: string, minLength: 1}
          y: {type: string, minLength: 1}
          channels: {type: string, minLength: 1, default: ACGT}
          axes:
            anyOf:
            - type: array
              items: &id026
                type: string
                enum: [record, position, channel]
            - *id026
      - required: [format, alphabet]
        additionalProperties: false
        properties:
          format: {const: table}
          alphabet:
            type: string
            enum: [dna, protein, glycan, text]
          path:
            anyOf:
            - {type: string, minLength: 1}
            - type: array
              minItems: 1
              items: {type: string, minLength: 1}
            - type: object
              minProperties: 1
              propertyNames: {type: string, pattern: '^\w([\w.+-]{0,62}[\w+-])?$'}
              additionalProperties:
                anyOf:
                - type: array
                  minItems: 1
                  items: &id027 {type: string, minLength: 1}
                - *id027
          split:
            type: object
            required: []
            additionalProperties: false
            properties:
              fractions:
                type: object
                minProperties: 1
                propertyNames: {type: string, pattern: '^\w([\w.+-]{0,62}[\w+-])?$'}
                additionalProperties: {type: number, exclusiveMinimum: 0, maximum: 1}
              seed: {type: integer, minimum: 0, default: 0}
              records:
                type: object
                minProperties: 1
                propertyNames: {type: string, pattern: '^\w([\w.+-]{0,62}[\w+-])?$'}
                additionalProperties:
                  anyOf:
                  - type: array
                    minItems: 1
                    items: &id028 {type: string, minLength: 1}
                  - type: object
                    required: [file]
                    additionalProperties: false
                    properties:
                      file: {type: string, minLength: 1}
                  - *id028
              where:
                type: object
                minProperties: 1
                propertyNames: {type: string, pattern: '^\w([\w.+-]{0,62}[\w+-])?$'}
                additionalProperties:
                  type: object
                  minProperties: 1
                  propertyNames: {type: string, minLength: 1}
                  additionalProperties:
                    anyOf:
                    - type: array
                      minItems: 1
                      items: &id029 {type: string}
                    - *id029
              column: {type: string}
              values:
                type: object
                minProperties: 1
                propertyNames: {type: string, pattern: '^\w([\w.+-]{0,62}[\w+-])?$'}
                additionalProperties:
                  anyOf:
                  - type: array
                    minItems: 1
                    items: &id030 {type: string}
                  - *id030
              tail:
                type: object
                minProperties: 1
                propertyNames: {type: string, pattern: '^\w([\w.+-]{0,62}[\w+-])?$'}
                additionalProperties: {type: number, exclusiveMinimum: 0, maximum: 1}
              groups:
                type: object
                required: []
                additionalProperties: false
                properties:
                  column:
                    anyOf:
                    - {type: string, minLength: 1}
                    - type: array
                      minItems: 1
                      items: {type: string, minLength: 1}
                  file: {type: string, minLength: 1}
                  identity: {type: number, exclusiveMinimum: 0, maximum: 1}
                  coverage: {type: number, exclusiveMinimum: 0, maximum: 1, default: 0.8}
          leakage:
            anyOf:
            - type: string
              enum: [report, drop, ignore]
            - type: object
              required: []
              additionalProperties: false
              properties:
                action:
                  type: string
                  enum: [report, drop, ignore]
                threshold: {type: number, exclusiveMinimum: 0, maximum: 1}
          rare_residues:
            type: string
            enum: [replace, keep]
            default: replace
          include:
            anyOf:
            - type: array
              minItems: 1
              items: &id031 {type: string, minLength: 1}
            - type: object
              required: [file]
              additionalProperties: false
              properties:
                file: {type: string, minLength: 1}
            - *id031
          exclude:
            anyOf:
            - type: array
              items: &id032 {type: string, minLength: 1}
            - type: object
              required: [file]
              additionalProperties: false
              properties:
                file: {type: string, minLength: 1}
            - *id032
          on_error:
            type: string
            enum: [fail, skip]
            default: fail
          label_column:
            anyOf:
            - {type: string}
            - type: array
              minItems: 1
              items: {type: string, minLength: 1}
          label_type:
            type: string
            enum: [class, number, multi, per_letter]
          label_names:
            anyOf:
            - type: array
              minItems: 1
              items: &id034 {type: string}
            - type: object
              minProperties: 1
              propertyNames: {type: string, minLength: 1}
              additionalProperties:
                anyOf:
                - type: array
                  minItems: 1
                  items: &id033 {type: string}
                - *id033
            - *id034
          label_mask: {type: string, minLength: 1}
          join:
            type: object
            minProperties: 1
            propertyNames: {type: string, minLength: 1}
            additionalProperties: {type: string, minLength: 1}
          label_ignore:
            anyOf:
            - type: array
              items: &id035 {type: string}
            - *id035
          encoding: {type: string, minLength: 1, default: utf-8}
          sequence_column:
            anyOf:
            - {type: string, minLength: 1}
            - type: array
              minItems: 1
              items: {type: string, minLength: 1}
            default: sequence
          id_column: {type: string}
          columns:
            anyOf:
            - type: array
              minItems: 1
              items: &id036 {type: string}
            - *id036
          quoted: {type: boolean}
      - required: [format, alphabet]
        additionalProperties: false
        properties:
          format: {const: text}
          alphabet:
            type: string
            enum: [dna, protein, glycan, text]
          path:
            anyOf:
            - {type: string, minLength: 1}
            - type: array
              minItems: 1
              items: {type: string, minLength: 1}
            - type: object
              minProperties: 1
              propertyNames: {type: string, pattern: '^\w([\w.+-]{0,62}[\w+-])?$'}
              additionalProperties:
                anyOf:
                - type: array
                  minItems: 1
                  items: &id037 {type: string, minLength: 1}
                - *id037
          split:
            type: object
            required: []
            additionalProperties: false
            properties:
              fractions:
                type: object
                minProperties: 1
                propertyNames: {type: string, pattern: '^\w([\w.+-]{0,62}[\w+-])?$'}
                additionalProperties: {type: number, exclusiveMinimum: 0, maximum: 1}
              seed: {type: integer, minimum: 0, default: 0}
              records:
                type: object
                minProperties: 1
                propertyNames: {type: string, pattern: '^\w([\w.+-]{0,62}[\w+-])?$'}
                additionalProperties:
                  anyOf:
                  - type: array
                    minItems: 1
                    items: &id038 {type: string, minLength: 1}
                  - type: object
                    required: [file]
                    additionalProperties: false
                    properties:
                      file: {type: string, minLength: 1}
                  - *id038
              where:
                type: object
                minProperties: 1
                propertyNames: {type: string, pattern: '^\w([\w.+-]{0,62}[\w+-])?$'}
                additionalProperties:
                  type: object
                  minProperties: 1
                  propertyNames: {type: string, minLength: 1}
                  additionalProperties:
                    anyOf:
                    - type: array
                      minItems: 1
                      items: &id039 {type: string}
                    - *id039
              column: {type: string}
              values:
                type: object
                minProperties: 1
                propertyNames: {type: string, pattern: '^\w([\w.+-]{0,62}[\w+-])?$'}
                additionalProperties:
                  anyOf:
                  - type: array
                    minItems: 1
                    items: &id040 {type: string}
                  - *id040
              tail:
                type: object
                minProperties: 1
                propertyNames: {type: string, pattern: '^\w([\w.+-]{0,62}[\w+-])?$'}
                additionalProperties: {type: number, exclusiveMinimum: 0, maximum: 1}
              groups:
                type: object
                required: []
                additionalProperties: false
                properties:
                  column:
                    anyOf:
                    - {type: string, minLength: 1}
                    - type: array
                      minItems: 1
                      items: {type: string, minLength: 1}
                  file: {type: string, minLength: 1}
                  identity: {type: number, exclusiveMinimum: 0, maximum: 1}
                  coverage: {type: number, exclusiveMinimum: 0, maximum: 1, default: 0.8}
          leakage:
            anyOf:
            - type: string
              enum: [report, drop, ignore]
            - type: object
              required: []
              additionalProperties: false
              properties:
                action:
                  type: string
                  enum: [report, drop, ignore]
                threshold: {type: number, exclusiveMinimum: 0, maximum: 1}
          rare_residues:
            type: string
            enum: [replace, keep]
            default: replace
          include:
            anyOf:
            - type: array
              minItems: 1
              items: &id041 {type: string, minLength: 1}
            - type: object
              required: [file]
              additionalProperties: false
              properties:
                file: {type: string, minLength: 1}
            - *id041
          exclude:
            anyOf:
            - type: array
              items: &id042 {type: string, minLength: 1}
            - type: object
              required: [file]
              additionalProperties: false
              properties:
                file: {type: string, minLength: 1}
            - *id042
          on_error:
            type: string
            enum: [fail, skip]
            default: fail
          encoding: {type: string, minLength: 1, default: utf-8}
          document:
            type: string
            enum: [line, paragraph, file]
            default: line
          separator: {type: string, minLength: 1}
      - required: [format, alphabet]
        additionalProperties: false
        properties:
          format: {const: pickle}
          alphabet:
            type: string
            enum: [dna, protein, glycan, text]
          path:
            anyOf:
            - {type: string, minLength: 1}
            - type: array
              minItems: 1
              items: {type: string, minLength: 1}
            - type: object
              minProperties: 1
              propertyNames: {type: string, pattern: '^\w([\w.+-]{0,62}[\w+-])?$'}
              additionalProperties:
                anyOf:
                - type: array
                  minItems: 1
                  items: &id043 {type: string, minLength: 1}
                - *id043
          split:
            type: object
            required: []
            additionalProperties: false
            properties:
              fractions:
                type: object
                minProperties: 1
                propertyNames: {type: string, pattern: '^\w([\w.+-]{0,62}[\w+-])?$'}
                additionalProperties: {type: number, exclusiveMinimum: 0, maximum: 1}
              seed: {type: integer, minimum: 0, default: 0}
              records:
                type: object
                minProperties: 1
                propertyNames: {type: string, pattern: '^\w([\w.+-]{0,62}[\w+-])?$'}
                additionalProperties:
                  anyOf:
                  - type: array
                    minItems: 1
                    items: &id044 {type: string, minLength: 1}
                  - type: object
                    required: [file]
                    additionalProperties: false
                    properties:
                      file: {type: string, minLength: 1}
                  - *id044
              where:
                type: object
                minProperties: 1
                propertyNames: {type: string, pattern: '^\w([\w.+-]{0,62}[\w+-])?$'}
                additionalProperties:
                  type: object
                  minProperties: 1
                  propertyNames: {type: string, minLength: 1}
                  additionalProperties:
                    anyOf:
                    - type: array
                      minItems: 1
                      items: &id045 {type: string}
                    - *id045
              column: {type: string}
              values:
                type: object
                minProperties: 1
                propertyNames: {type: string, pattern: '^\w([\w.+-]{0,62}[\w+-])?$'}
                additionalProperties:
                  anyOf:
                  - type: array
                    minItems: 1
                    items: &id046 {type: string}
                  - *id046
              tail:
                type: object
                minProperties: 1
                propertyNames: {type: string, pattern: '^\w([\w.+-]{0,62}[\w+-])?$'}
                additionalProperties: {type: number, exclusiveMinimum: 0, maximum: 1}
              groups:
                type: object
                required: []
                additionalProperties: false
                properties:
                  column:
                    anyOf:
                    - {type: string, minLength: 1}
                    - type: array
                      minItems: 1
                      items: {type: string, minLength: 1}
                  file: {type: string, minLength: 1}
                  identity: {type: number, exclusiveMinimum: 0, maximum: 1}
                  coverage: {type: number, exclusiveMinimum: 0, maximum: 1, default: 0.8}
          leakage:
            anyOf:
            - type: string
              enum: [report, drop, ignore]
            - type: object
              required: []
              additionalProperties: false
              properties:
                action:
                  type: string
                  enum: [report, drop, ignore]
                threshold: {type: number, exclusiveMinimum: 0, maximum: 1}
          rare_residues:
            type: string
            enum: [replace, keep]
            default: replace
          include:
            anyOf:
            - type: array
              minItems: 1
              items: &id047 {type: string, minLength: 1}
            - type: object
              required: [file]
              additionalProperties: false
              properties:
                file: {type: string, minLength: 1}
            - *id047
          exclude:
            anyOf:
            - type: array
              items: &id048 {type: string, minLength: 1}
            - type: object
              required: [file]
              additionalProperties: false
              properties:
                file: {type: string, minLength: 1}
            - *id048
          on_error:
            type: string
            enum: [fail, skip]
            default: fail
          sequence_field: {type: string, default: sequence}
  tokenizers:
    type: object
    propertyNames: {type: string, pattern: '^\w([\w.+-]{0,62}[\w+-])?$'}
    additionalProperties:
      type: object
      oneOf:
      - required: [type, k]
        additionalProperties: false
        properties:
          type: {const: kmer}
          k: {type: integer, minimum: 1, maximum: 8}
          overlapping: {type: boolean, default: true}
      - required: [type]
        additionalProperties: false
        properties:
          type: {const: codon}
      - required: [type]
        additionalProperties: false
        properties:
          type: {const: bpe}
          train_on:
            anyOf:
            - type: array
              minItems: 1
              items: &id049 {type: string, minLength: 1}
            - *id049
          special_tokens:
            anyOf:
            - type: array
              items: &id050 {type: string, minLength: 2}
            - type: object
              propertyNames:
                type: string
                enum: [unk, pad, eos, bos, cls, sep, mask, others]
              additionalProperties:
                anyOf:
                - {type: string, minLength: 2}
                - type: array
                  items: {type: string, minLength: 2}
            - *id050
          vocab_size: {type: integer, minimum: 1, maximum: 1000000, default: 4096}
          num_merges: {type: integer, minimum: 0, maximum: 1000000}
          min_frequency: {type: integer, minimum: 0, maximum: 1000000000000000, default: 2}
          max_token_length: {type: integer, minimum: 1, maximum: 1000000000}
          from: {type: string, minLength: 1}
          sample:
            type: object
            required: [fraction]
            additionalProperties: false
            properties:
              fraction: {type: number, exclusiveMinimum: 0, maximum: 1}
              seed: {type: integer, minimum: 0, default: 0}
      - required: [type]
        additionalProperties: false
        properties:
          type: {const: wurcs_bpe}
          train_on:
            anyOf:
            - type: array
              minItems: 1
              items: &id051 {type: string, minLength: 1}
            - *id051
          special_tokens:
            anyOf:
            - type: array
              items: &id052 {type: string, minLength: 2}
            - type: object
              propertyNames:
                type: string
                enum: [unk, pad, eos, bos, cls, sep, mask, others]
              additionalProperties:
                anyOf:
                - {type: string, minLength: 2}
                - type: array
                  items: {type: string, minLength: 2}
            - *id052
          vocab_size: {type: integer, minimum: 1, maximum: 1000000}
          num_merges: {type: integer, minimum: 0, maximum: 1000000, default: 500}
          min_frequency: {type: integer, minimum: 0, maximum: 1000000000000000, default: 2}
          max_token_length: {type: integer, minimum: 1, maximum: 1000000000, default: 20}
      - required: [type]
        additionalProperties: false
        properties:
          type: {const: iupac}
          train_on:
            anyOf:
            - type: array
              minItems: 1
              items: &id053 {type: string, minLength: 1}
            - *id053
          special_tokens:
            anyOf:
            - type: array
              items: &id054 {type: string, minLength: 2}
            - type: object
              propertyNames:
                type: string
                enum: [unk, pad, eos, bos, cls, sep, mask, others]
              additionalProperties:
                anyOf:
                - {type: string, minLength: 2}
                - type: array
                  items: {type: string, minLength: 2}
            - *id054
          min_frequency: {type: integer, minimum: 0, maximum: 1000000000000000, default: 1}
      - required: [type]
        additionalProperties: false
        properties:
          type: {const: byte_bpe}
          train_on:
            anyOf:
            - type: array
              minItems: 1
              items: &id055 {type: string, minLength: 1}
            - *id055
          special_tokens:
            anyOf:
            - type: array
              items: &id056 {type: string, minLength: 2}
            - type: object
              propertyNames:
                type: string
                enum: [unk, pad, eos, bos, cls, sep, mask, others]
              additionalProperties:
                anyOf:
                - {type: string, minLength: 2}
                - type: array
                  items: {type: string, minLength: 2}
            - *id056
          vocab_size: {type: integer, minimum: 1, maximum: 1000000, default: 16000}
          num_merges: {type: integer, minimum: 0, maximum: 1000000}
          min_frequency: {type: integer, minimum: 0, maximum: 1000000000000000, default: 1}
          max_token_length: {type: integer, minimum: 1, maximum: 1000000000}
          from: {type: string, minLength: 1}
          normalize:
            type: string
            enum: [nfc, nfkc]
          pattern: {type: string, minLength: 1, default: gpt2}
      - required: [type]
        additionalProperties: false
        properties:
          type: {const: word_bpe}
          train_on:
            anyOf:
            - type: array
              minItems: 1
              items: &id057 {type: string, minLength: 1}
            - *id057
          special_tokens:
            anyOf:
            - type: array
              items: &id058 {type: string, minLength: 2}
            - type: object
              propertyNames:
                type: string
                enum: [unk, pad, eos, bos, cls, sep, mask, others]
              additionalProperties:
                anyOf:
                - {type: string, minLength: 2}
                - type: array
                  items: {type: string, minLength: 2}
            - *id058
          vocab_size: {type: integer, minimum: 1, maximum: 1000000}
          num_merges: {type: integer, minimum: 0, maximum: 1000000, default: 1000}
          min_frequency: {type: integer, minimum: 0, maximum: 1000000000000000, default: 1}
          max_token_length: {type: integer, minimum: 1, maximum: 1000000000}
          normalize:
            type: string
            enum: [nfc, nfkc]
      - required: [type]
        additionalProperties: false
        properties:
          type: {const: char}
          train_on:
            anyOf:
            - type: array
              minItems: 1
              items: &id059 {type: string, minLength: 1}
            - *id059
          special_tokens:
            anyOf:
            - type: array
              items: &id060 {type: string, minLength: 2}
            - type: object
              propertyNames:
                type: string
                enum: [unk, pad, eos, bos, cls, sep, mask, others]
              additionalProperties:
                anyOf:
                - {type: string, minLength: 2}
                - type: array
                  items: {type: string, minLength: 2}
            - *id060
      - required: [type]
        additionalProperties: false
        properties:
          type: {const: pretrained}
          path: {type: string, minLength: 1}
          model: {type: string, minLength: 1}
          revision: {type: string, minLength: 1}
          eos_token: {type: string, minLength: 1}
          tokenizer_class: {type: string, minLength: 1}
          drop_unknown_letters: {type: boolean, default: false}
  outputs:
    type: object
    propertyNames: {type: string, pattern: '^\w([\w.+-]{0,62}[\w+-])?$'}
    additionalProperties:
      type: object
      required: [dataset, tokenizer]
      additionalProperties: false
      properties:
        max_length: {type: integer, minimum: 1, maximum: 1000000000}
        overflow:
          type: string
          enum: [window, truncate]
          default: window
        overlap: {type: integer, minimum: 0, maximum: 1000000000, default: 0}
        context: {type: integer, minimum: 0, maximum: 1000000000}
        drop_empty: {type: boolean, default: true}
        add_special_tokens: {type: boolean, default: true}
        label_rule:
          type: string
          enum: [first, center, any, majority]
        dataset:
          anyOf:
          - {type: string, minLength: 1}
          - type: array
            minItems: 1
            items: {type: string, minLength: 1}
          - type: object
            minProperties: 1
            propertyNames: {type: string, minLength: 1}
            additionalProperties: {type: number, exclusiveMinimum: 0}
        tokenizer: {type: string, minLength: 1}
        max_unknown_tokens: {type: number, minimum: 0, maximum: 1, default: 0.9}
        max_label_conflicts: {type: integer, minimum: 0, default: 0}
        pack: {type: boolean, default: false}
        shuffle:
          anyOf:
          - {type: boolean}
          - type: object
            required: []
            additionalProperties: false
            properties:
              seed: {type: integer, minimum: 0, default: 0}
        export:
          anyOf:
          - type: array
            items: &id061
              type: string
              enum: [conll, dnabert, parquet, nanogpt, megatron, pickle]
          - *id061
