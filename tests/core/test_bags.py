import numpy as np
import pytest

from ftree.core import bags
from ftree.core.problem import pose
from ftree.core.tree import Bag
from ftree.options import BuildOptions


@pytest.mark.parametrize(("bootstrap", "draws"), [(True, 1000), (False, 400), (False, 1)])
def test_any_range_of_rows_can_draw_its_own_share(monkeypatch, bootstrap, draws):
    monkeypatch.setattr(bags, "BLOCK", 300)
    bag = Bag(1, 2, draws, bootstrap, "")
    counts = bags.row_counts(bag, 1000)
    assert counts.sum() == draws
    assert bootstrap or counts.max() == 1
    for start, stop in [(0, 1), (299, 301), (300, 600), (450, 1000)]:
        assert bags.row_counts(bag, 1000, start, stop).tolist() == counts[start:stop].tolist()


@pytest.mark.parametrize("bootstrap", [True, False])
def test_a_short_last_block_is_drawn_from_as_often_as_the_others(monkeypatch, bootstrap):
    monkeypatch.setattr(bags, "BLOCK", 8)
    counts = [bags.row_counts(Bag(0, number, 9, bootstrap, ""), 18) for number in range(600)]
    assert np.mean(counts, axis=0) == pytest.approx(np.full(18, 0.5), abs=0.1)


def test_the_digest_adds_up_over_ranges_and_tells_orders_apart():
    rows = np.arange(1000)
    problem = pose({"x": np.where(rows % 5, rows, np.nan)}, rows % 2, BuildOptions())
    ranges = [problem.take(each) for each in np.split(rows, [2, 3, 401])]
    total = sum(map(bags.checksum, ranges, [0, 2, 3, 401], [1000] * 4))
    assert bags.spelled(total) == bags.digest(problem)
    rows[[1, 2]] = 2, 1
    assert bags.digest(problem.take(rows)) != bags.digest(problem)
