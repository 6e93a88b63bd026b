import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from seqmill.base.bulk_bytes import gather, places_of


@given(st.integers(0, 400), st.sampled_from([1, 2, 5, 256]), st.sampled_from([0, 1, 255]))
def test_places_equal_numpys(length, kinds, byte):
    values = np.random.default_rng(length).integers(0, kinds, length + 1).astype(np.uint8)[1:]
    assert places_of(values, byte).tolist() == np.flatnonzero(values == byte).tolist()


@given(st.lists(st.tuples(st.integers(0, 99), st.integers(0, 99)).map(sorted)), st.integers(0, 1))
def test_gathered_items_equal_slices(spans, spare):
    values = np.arange(1000, 1099, dtype=np.uint16)
    items = gather(values, *np.array(spans, np.int64).reshape(-1, 2).T, spare)
    found = [items[at][: len(items[at]) - spare].tolist() for at in range(len(items))]
    assert found == [values[start:end].tolist() for start, end in spans]
