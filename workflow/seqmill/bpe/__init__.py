"""One BPE trainer (`train.train`) and one encoder (`encode.Encoder`), for every alphabet.

The encoder is explained in `encode`. The trainer's terms are:

symbol          One letter of the alphabet: a base, an amino acid, a byte.
piece           A run of symbols, such as a word or a DNA record. No merge crosses its ends. Its
                weight is the number of times that it counts.
slot            One element of `SlotCorpus.slots`, the array of token ids that holds all the pieces.
                A position is a slot's index, and a token's width is the number of slots it fills.
rank            A pair's `(-count, pair)`. The smallest rank merges first.
cutoff          The rank at which a set of pairs ends: it holds every pair that ranks before it.
position list   The positions at which a pair may be, so that its merge need not scan the corpus.
                Pairs with the same hash share one, their bucket's. A position in it that does not
                hold the pair is a miss.
half            The left or the right token of a pair.
task            A stretch of a position list, in which one thread replaces the pair.
epoch           The merges that one set of position lists serves. Lists for all pairs would take
                several times the corpus's memory, so each epoch lists only the best pairs.

Three sets of pairs nest. The *counted* ones have their counts in the table, up to `table_cutoff`.
The best of those are an epoch's *candidates*. The best candidates whose lists fit are *chosen*, and
wait in the queue, up to `queue_cutoff`.

Here is the first merge of the pieces `abc` and `cabc`. `|` is the separator, `X` the new token,
and `~X` marks the last slot that it fills. Here every pair is chosen, and has a list to itself.

    position                        0  1  2  3  4  5  6  7  8  9

    corpus.append_pieces            |  a  b  c  |  c  a  b  c  |
    pair_counts.count_pairs         ab: 2    bc: 2    ca: 1

    Each epoch starts with:
    position_lists.build_lists      ab: [1, 6]    bc: [2, 7]    ca: [5]

    `epoch.run_epoch` repeats:
    epoch._pop_best_pair            ab, which ties with bc and has the smaller ids
    epoch._find_list                [1, 6]
    replace.replace_pair            |  X ~X  c  |  c  X ~X  c  |
                                    neighbours before X: | once, c once; after X: c twice
    epoch._record_token             X: [1, 6], the list in which to look for Xc and cX
    epoch._update_counts            bc: 0    ca: 0    Xc: 2    cX: 1
    pair_counts.clear_count         ab: 0

    Each epoch ends with:
    corpus.compact                  |  X  c  |  c  X  c  |
"""
