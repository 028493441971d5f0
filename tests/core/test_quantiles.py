import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ftree
from ftree.core import quantiles
from ftree.core.binning import bin_features
from ftree.data.convert import as_table

N = 60_000
RANDOM = np.random.default_rng(0)
COLUMNS = {
    "normal": RANDOM.normal(size=N),
    "float32": RANDOM.lognormal(size=N).astype(np.float32),
    "timestamps": 1_700_000_000 + RANDOM.integers(10**7, size=N),
    "a city among stray points": np.where(
        RANDOM.random(N) < 0.6, 40.7 + RANDOM.normal(size=N) / 1e6, RANDOM.uniform(-90, 90, N)
    ),
    "every magnitude": RANDOM.normal(size=N) * 10.0 ** RANDOM.integers(-300, 300, N),
    "blanks and infinities": RANDOM.permutation(
        np.append(RANDOM.normal(size=N), [np.nan, np.inf, -np.inf, 0.0, -0.0] * 20)
    ),
}


def bins_in_parts(parts, max_bins):
    def sketch(ranges=None):
        first, *others = (quantiles.sketch(part, max_bins, ranges) for part in parts)
        return quantiles.merged([first, quantiles.merged(others, max_bins)], max_bins)

    found = sketch()
    while len(ranges := quantiles.crowded(found, max_bins)):
        found = quantiles.refined(found, sketch(ranges))
    return quantiles.bins_from(found, max_bins)


@pytest.mark.parametrize("name", COLUMNS)
@pytest.mark.parametrize("max_bins", [2, 255])
def test_bins_are_the_same_however_the_rows_are_divided(name, max_bins):
    values = COLUMNS[name]
    whole = quantiles.bins_of(values, max_bins)
    for order in (values[::-1], np.sort(values)):
        parts = np.split(order, [0, 7, 20_000, 20_001, 45_000])
        np.testing.assert_array_equal(bins_in_parts(parts, max_bins), whole)


@pytest.mark.parametrize("name", COLUMNS)
def test_bins_are_about_equally_full(name):
    values = COLUMNS[name][~np.isnan(COLUMNS[name])]
    shares = np.bincount(quantiles.bins_of(COLUMNS[name], 100).searchsorted(values)) / 600
    assert len(shares) == 100
    assert 0.5 < shares.min() <= shares.max() < 1.5


def test_few_values_get_a_bin_each_however_rare():
    values = np.repeat([-0.0, 0.0, 1e-300, 3.0, np.nan], [5, 90_000, 1, 2, 4])
    assert quantiles.bins_of(values, 3).tolist() == [0, 1e-300, 3]


def test_a_common_value_has_a_bin_to_itself():
    values = np.append(RANDOM.normal(size=N), np.full(N, 0.5))
    assert {values[values < 0.5].max(), 0.5} <= set(quantiles.bins_of(values, 16))


def test_a_column_of_blanks_has_one_bin():
    blanks = np.full(9, np.nan)
    assert len(quantiles.bins_of(blanks, 8)) == len(bins_in_parts([blanks, blanks], 8)) == 1


def test_a_tree_splits_between_bins_only():
    x = np.arange(100.0)
    tree = ftree.build({"x": x}, x > 20, max_bins=4)
    assert tree.root.split.value == 24.5
    assert len(ftree.leaves(tree)) == 2


@given(st.lists(st.floats(allow_nan=False), min_size=1, max_size=70), st.lists(st.floats()))
def test_a_number_gets_the_first_bin_that_reaches_it(tops, others):
    highs = np.unique(np.add(tops, 0.0))
    with np.errstate(all="ignore"):
        x = np.concatenate(
            [np.nextafter(highs, -np.inf), highs, np.nextafter(highs, np.inf), others]
        )
    codes = bin_features(as_table({"x": x}), {}, len(highs), highs=[highs]).binned.codes
    expected = np.where(np.isnan(x), len(highs), np.searchsorted(highs[:-1], x))
    np.testing.assert_array_equal(codes, expected)
