"""Exact BPE on a corpus that does not fit in memory. `docs/training.md` says why it is exact.

stream          The corpus as tokens, shard by shard, with a separator between pieces. It is read
                from the text at first, and later from scratch files.
hot pairs       The best pairs of the stream: all that rank before some cutoff. The rest are cold.
island          Two or more tokens between cold pairs. Short islands repeat, as words do.
round           Count the stream's distinct islands, train on them up to the hot pairs' cutoff,
                and apply those merges to the stream.

The first round works in another way, which `guess` describes.

With the hot pairs `ab` and `bc`:

    stream          a b c a b c b a b
    islands         abc: 2    ab: 1
    merges          ab to X, which occurs 3 times; then Xc to Y, if 2 times is before the cutoff
    new stream      Y Y b X
"""
