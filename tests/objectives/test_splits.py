import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from optuna_meta.objectives.splits import check_shares, split_rows


@given(st.lists(st.integers(1, 200), min_size=1, max_size=6), st.integers(0, 99))
def test_parts_are_disjoint_complete_and_stratified(sizes, seed):
    sizes = [50, *sizes]
    labels = np.repeat(np.arange(len(sizes)), sizes)
    parts = split_rows(labels, (0.6, 0.2, 0.2), seed)
    assert sorted(np.concatenate(parts)) == list(range(len(labels)))
    assert set(labels[parts.train]) == set(labels)
    for rows, share in zip(parts, (0.6, 0.2, 0.2), strict=True):
        assert abs(len(rows) - share * len(labels)) <= 1
        counts = np.bincount(labels[rows], minlength=len(sizes))
        assert np.abs(counts - share * np.array(sizes)).max() <= 4


def test_a_prefix_is_stratified_and_the_seed_chooses_it():
    labels = np.repeat([0, 1], [900, 100])
    first, again, other = (split_rows(labels, (0.6, 0.2, 0.2), seed).train for seed in (1, 1, 2))
    assert labels[first[:100]].sum() == 10
    assert list(first) == list(again)
    assert set(first) != set(other)


@pytest.mark.parametrize("split", [(0.8, 0.2), (60, 20, 20), (1, 0, 0), (0.9, 0.2, -0.1)])
def test_bad_shares_are_refused(split):
    with pytest.raises(ValueError, match="split"):
        check_shares(split)
