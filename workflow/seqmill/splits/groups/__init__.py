"""Splits that keep groups of records together.

Meeting `fractions` takes all the groups' sizes, so the input is read twice. The step `count_groups`
counts the records under each *key*: a record's cell in the group column, or else its name.
`assign_groups` turns keys into groups and gives each a split, which `extract` then looks up.
"""
