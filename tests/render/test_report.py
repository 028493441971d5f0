"""The report of each kind of run, in a real browser."""

import re

import numpy as np
import polars as pl
import pytest
import yaml

import ftree
from ftree.core.selection import Curve
from ftree.render.charts import pruning_chart, residual_charts
from ftree.render.report import to_report
from tests.render import samples


def run(tmp_path, target, table=None, **keys):
    table = table or samples.mixed_table(200)
    wanted = [*samples.FEATURES, *np.atleast_1d(target).tolist()]
    kept = {name: values for name, values in table.items() if name in wanted}
    pl.DataFrame(kept).write_parquet(tmp_path / "rows.parquet")
    spec = {"dataset": {"path": "rows.parquet", "target": target}, **keys}
    (tmp_path / "spec.yaml").write_text(yaml.safe_dump(spec))
    return ftree.run(ftree.load_spec(tmp_path / "spec.yaml"))


def headings(page):
    return page.locator("h2").all_inner_texts()


def test_a_tree_for_classes(visit, tmp_path):
    result = run(tmp_path, "class")
    page = visit(to_report(result))
    assert headings(page) == [
        *("The tree", "Scores", "Confusion matrix", "Importance of each column"),
        *("How the tree's size was chosen", "The tree as rules", "The data", "The spec"),
    ]
    accuracy = result.outcomes[0].metrics[0]
    tile = page.locator(".tile", has_text=re.compile("^Accuracy")).inner_text().split()
    assert tile[1::2] == [f"{accuracy.model.value:.3f}", f"{accuracy.baseline.value:.3f}"]
    cells = page.locator(".matrix td[title]").all_inner_texts()
    assert list(map(float, cells)) == np.ravel(result.outcomes[0].confusion).tolist()
    n_leaves = len(ftree.leaves(result.model))
    assert f"Chosen: {n_leaves} leaves" in page.locator("#pruning").text_content()
    assert page.locator("#rule-lines tr").count() == n_leaves
    assert page.locator("#node-tab tr").nth(1).inner_text().split() == ["Rows", "160", "40"]
    assert sum(map(int, page.locator("#node-tab .bar-line > :last-child").all_inner_texts())) == 160
    assert "target: class" in page.locator("pre").inner_text()
    assert str(tmp_path) not in page.content()


def test_several_numbers_by_folds(visit, tmp_path):
    page = visit(to_report(run(tmp_path, ["score", "twice"], evaluation={"folds": 3})))
    assert {"Residuals for score", "Scores for twice"} <= set(headings(page))
    assert "±" in page.locator("#scores").inner_text()


def test_a_forest_from_a_sweep(visit, tmp_path):
    result = run(tmp_path, "flag", forest={"n_trees": 30}, sweep={"max_depth": [1, 4]})
    page = visit(to_report(result))
    assert {"Inside the forest", "Settings compared"} <= set(headings(page))
    assert page.locator("#sweep .chosen td").nth(1).inner_text() == str(
        result.sweep[0].settings[0][1]
    )
    page.locator("#which-tree").select_option("3")
    assert (
        page.locator("#node-tab h3").inner_text() == result.model.trees[3].root.split.feature + "?"
    )


def test_a_lone_leaf_with_no_evaluation(visit, tmp_path):
    page = visit(to_report(run(tmp_path, "score", max_depth=0, evaluation="none")))
    assert page.locator(".node").count() == 1
    assert "training rows" in page.locator(".finding").inner_text()


@pytest.mark.filterwarnings("ignore:Column .wood. alone gives")
def test_awkward_labels_stay_text(visit, tmp_path):
    labels = list(samples.AWKWARD_LABELS) * 10
    page = visit(to_report(run(tmp_path, "<b>", {"wood": labels, "<b>": labels})))
    assert set(samples.AWKWARD_LABELS) <= set(page.locator(".matrix th").all_text_contents())
    assert page.locator("b:not(.tile > b)").count() == 0


@pytest.mark.filterwarnings("ignore::ftree.FtreeWarning")
def test_many_classes_get_a_list_of_mistakes(visit, tmp_path):
    table = {"size": np.arange(400) % 40 // 2, "y": [f"c{at % 40}" for at in range(400)]}
    assert "Commonest mistakes" in headings(visit(to_report(run(tmp_path, "y", table))))


@pytest.mark.parametrize("values", [[0.0], [5.0, 5.0], [1e-200, 3e-200], [-1e150, 1e150]])
def test_charts_take_any_scale(values):
    charts = residual_charts(np.array(values), np.array(values[::-1]))
    sizes = (1, 2)[: len(values)]
    charts.append(pruning_chart(Curve(sizes, values, np.abs(values), 0, "rmse")))
    assert not any(re.search(r"\b(nan|inf)\b", chart) for chart in charts)
