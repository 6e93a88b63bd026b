"""BPE training as plainly as it can be written, for the fast trainer to equal."""

from collections import Counter
from itertools import pairwise

BARRIER = -1


def train(
    pieces,
    *,
    alphabet_size,
    max_merges,
    weights=None,
    min_frequency=1,
    max_token_length=None,
    forbidden=(),
):
    """The merged pairs, and the weighted number of replacements that each made.

    `train([[0, 0, 0, 1]], alphabet_size=2, max_merges=2)` gives `[(0, 0), (0, 1)], [1, 1]`.
    """
    weights = [1] * len(pieces) if weights is None else weights
    spellings = [(symbol,) for symbol in range(alphabet_size)]
    forbidden = {tuple(spelling) for spelling in forbidden}

    def allowed(left, right):
        if BARRIER in (left, right):
            return False
        spelling = spellings[left] + spellings[right]
        fits = max_token_length is None or len(spelling) <= max_token_length
        return fits and spelling not in forbidden

    merges, replaced = [], []
    while len(merges) < max_merges:
        counts = Counter()
        for piece, weight in zip(pieces, weights, strict=True):
            for pair in pairwise(piece):
                counts[pair] += weight
        frequent = [(-n, pair) for pair, n in counts.items() if n >= max(min_frequency, 1)]
        pair = next((pair for _, pair in sorted(frequent) if allowed(*pair)), None)
        if pair is None:
            break
        merged = [replace(piece, pair, len(spellings)) for piece in pieces]
        changes = zip(pieces, merged, weights, strict=True)
        replaced.append(sum((len(old) - len(new)) * weight for old, new, weight in changes))
        merges.append(pair)
        spellings.append(spellings[pair[0]] + spellings[pair[1]])
        pieces = merged
    return merges, replaced


def replace(piece, pair, token):
    result = []
    for symbol in piece:
        if result and (result[-1], symbol) == pair:
            result[-1] = token
        else:
            result.append(symbol)
    return result
