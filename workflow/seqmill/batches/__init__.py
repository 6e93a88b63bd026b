"""From an output's rows to the batch that a model trains on.

`collator.py` leads the way. It checks the `options` against the rows once, in `requirements.py`.
For each batch, `reading.py` reads only the keys that it needs, and `padding.py` stacks them. A row
that is cropped or turned goes back to its bases in `drawn_bases.py`, and through the tokenizer in
`encoder.py`, the only module that needs more than NumPy and h5py. All chance comes from `draws.py`.
"""
