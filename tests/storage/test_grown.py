"""Whatever the library grows is saved exactly."""

import numpy as np
import pytest

import ftree
from ftree.storage import document
from ftree.storage.files import to_json

RNG, N = np.random.default_rng(0), 300
SIZE = RNG.normal(size=N)
DATA = {
    "size": np.where(RNG.random(N) < 0.1, np.nan, SIZE),
    "extreme": RNG.choice([-np.inf, -1.7e308, 0, 5e-324, 1.7e308, np.inf, np.nan], N),
    "day": np.datetime64("2020-01-01") + RNG.integers(2000, size=N),
    "town": RNG.choice(np.array([None, *(f"t{at}" for at in range(70))]), N),
    "grade": RNG.choice(["low", "middle", "high"], N),
    "member": RNG.random(N) < 0.5,
    "amount": np.exp(SIZE + RNG.normal(size=N)),
    "cost": RNG.normal(size=N) * 1e60,
    "sold": SIZE + RNG.normal(size=N) > 0,
    "kind": RNG.choice(["a", "b", "c"], N),
}
COMMON = {"features": list(DATA)[:6], "types": {"grade": ["low", "middle", "high"]}}


@pytest.mark.parametrize("most_listed", [0, 10**9], ids=["packed", "listed"])
@pytest.mark.parametrize(
    ("grow", "target", "options"),
    [
        (ftree.build, "kind", {"split": "multiway", "criterion": "gain_ratio"}),
        (ftree.build, "kind", {"class_weight": "balanced", "costs": {"a": {"b": 3}}}),
        (ftree.build, ["kind", "sold"], {"weights": RNG.lognormal(0, 5, N)}),
        (ftree.build, "sold", {"monotonic_cst": {"size": -1}, "max_leaf_nodes": 20}),
        (ftree.build, ["amount", "cost"], {}),
        (ftree.build, "amount", {"criterion": "poisson", "max_bins": 8}),
        (ftree.fit, "sold", {}),
        (ftree.build_forest, "kind", {"n_trees": 3, "splitter": "random"}),
        (ftree.build_forest, "amount", {"n_trees": 3, "weights": RNG.random(N)}),
    ],
)
def test_round_trip(grow, target, options, most_listed, tmp_path, monkeypatch):
    monkeypatch.setattr(document, "MAX_LISTED_CELLS", most_listed)
    model = grow(DATA, target, **COMMON, **options)
    ftree.save(model, tmp_path / "model.json")
    again = ftree.load(tmp_path / "model.json")
    assert again == model
    assert to_json(again) == (tmp_path / "model.json").read_bytes()
    np.testing.assert_array_equal(
        ftree.predict(again, DATA), ftree.predict(model, DATA), strict=True
    )
