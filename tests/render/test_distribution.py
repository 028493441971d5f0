import numpy as np
import pytest

import ftree
from ftree.render.outline import outline
from ftree.render.scene import scene
from tests.render import samples


def check_bars_add_up(tree, data, max_depth=None):
    """Each bar lies wholly in one branch, so a branch's bars hold just its rows."""
    drawn = scene(tree, outline(tree, max_depth), data)
    for entry, piece in zip(drawn.shown.entries, drawn.pieces, strict=True):
        if isinstance(entry.node, ftree.Node):
            bars = [*piece.spread.bars, *filter(None, [piece.spread.blanks])]
            assert len(bars) <= 24
            for number, child in enumerate(entry.node.children):
                assert sum(bar.rows for bar in bars if bar.child == number) == child.stats.rows
    return drawn.pieces[0].spread


@pytest.mark.parametrize("split", ["binary", "multiway"])
@pytest.mark.parametrize("target", ["class", "score", ["class", "flag"]])
@pytest.mark.parametrize("max_depth", [None, 2])
def test_bars_add_up_to_the_children(split, target, max_depth):
    data = samples.mixed_table(200)
    tree = ftree.build(data, target, features=samples.FEATURES, types=samples.TYPES, split=split)
    check_bars_add_up(tree, data, max_depth)


@pytest.mark.parametrize(
    "x",
    [
        np.arange(40) * 1e-300,
        np.arange(40) + 1_700_000_000,
        (np.arange(40) - 20) * 8e306,
        1 + np.arange(40) * 2.0**-52,
        np.array([-np.inf, *range(38), np.inf]),
        np.arange(40, dtype=np.float32) / 10,
        [f"level {at}" for at in range(40)],
    ],
)
@pytest.mark.parametrize("n_first", [1, 17])
def test_extreme_columns(x, n_first):
    data = {"x": x, "y": np.arange(40) < n_first}
    check_bars_add_up(ftree.build(data, "y"), data)


def test_bins_of_whole_numbers_are_named_by_what_they_hold():
    data = {"x": np.arange(45), "y": np.arange(45) < 7}
    bars = check_bars_add_up(ftree.build(data, "y"), data).bars
    assert [(bar.label, bar.rows) for bar in bars[:3]] == [("≤ 0", 1), ("1 to 3", 3), ("4 to 6", 3)]


def test_a_bar_has_its_rows_mix():
    data = {"x": [1, 1, 1, 1, 2, None], "y": ["a", "a", "a", "b", "b", "b"]}
    spread = check_bars_add_up(ftree.build(data, "y"), data)
    assert [share for _, share in spread.bars[0].mix] == [0.75, 0.25]
    assert (spread.blanks.label, spread.blanks.rows) == ("missing", 1)
