"""One key moves a spec to a cluster, and its result stays what it was."""

import json
import subprocess
import sys
import warnings

import pytest
from distributed import get_task_stream

import ftree
from ftree import FtreeError
from ftree.cluster import engines
from ftree.experiment.folder import write_folder
from ftree.experiment.summary import summary

KEYS = {"max_depth": 3, "max_bins": 12, "pruning": {"folds": 2}}
TARGETS = ["label", "grade", "amount"]


@pytest.fixture(scope="module")
def folder(rows, tmp_path_factory):
    """The rows as one file, and as parts in both formats, of which one has no rows."""
    folder = tmp_path_factory.mktemp("data")
    rows = rows.assign(row=rows.index, label=rows["label"].where(rows.index != 5))
    rows.to_parquet(folder / "whole.parquet")
    (folder / "parquet").mkdir()
    (folder / "parquet" / "_SUCCESS").touch()
    for number, cut in {
        1: slice(1000),
        2: slice(1000, 2200),
        3: slice(0),
        10: slice(2200, None),
    }.items():
        rows[cut].to_parquet(folder / "parquet" / f"part-{number}.parquet", index=False)
        rows[cut].to_csv(folder / f"part-{number}.csv", index=False)
    return folder


@pytest.fixture
def run(client, folder):
    def run(path, target, on_cluster, progress=None, **keys):
        others = [name for name in TARGETS if name != target]
        dataset = {"path": str(folder / path), "target": target, "drop": others}
        engine = {"dask": client.scheduler.address} if on_cluster else None
        with warnings.catch_warnings(action="ignore", category=ftree.FtreeWarning):
            return ftree.run({"dataset": dataset, "engine": engine, **keys}, progress=progress)

    return run


def facts(result, digits=17):
    found = summary(result)
    found["spec"].pop("engine")
    return json.loads(json.dumps(found), parse_float=lambda text: f"{float(text):.{digits}g}")


@pytest.mark.parametrize(
    "keys",
    [
        {"max_depth": 3, "evaluation": {"folds": 2}, "sweep": {"split": ["binary", "multiway"]}},
        {"max_depth": 3, "forest": {"n_trees": 7, "first_tree": 2}},
    ],
)
def test_many_models_give_the_results_of_one_machine(run, keys):
    steps = []
    theirs = run(
        "whole.parquet", "label", True, lambda done, total: steps.append(done / total), **keys
    )
    ours = run("whole.parquet", "label", False, **keys)
    assert theirs.model == ours.model
    assert facts(theirs) == facts(ours)
    assert steps == sorted(steps)
    assert len(steps) > 3
    assert steps[-1] == 1


@pytest.mark.parametrize("search", ["greedy", "guided"])
def test_the_folds_of_a_lone_fit_run_as_tasks(run, client, search):
    keys = {"max_depth": 3, "search": search, "pruning": {"folds": 3}}
    with get_task_stream(client) as stream:
        actual = run("whole.parquet", "label", True, **keys)
    assert sum("run_fold" in str(task["key"]) for task in stream.data) == 3
    expected = run("whole.parquet", "label", False, **keys)
    assert actual.model == expected.model
    assert facts(actual) == facts(expected)


def test_the_table_goes_to_each_worker_once(run, client):
    def fetches(dask_worker):
        return [key for each in dask_worker.transfer_incoming_log for key in each["keys"]]

    before = client.run(fetches)
    run("whole.parquet", "label", True, pruning="none", sweep={"max_depth": [1, 2, 3]})
    for worker, keys in client.run(fetches).items():
        assert sum("itself" in str(key) for key in keys[len(before[worker]) :]) <= 1


@pytest.mark.parametrize(
    ("path", "target", "keys"),
    [
        ("parquet", "label", {"weights": "weight"}),
        ("part-*.csv", "amount", {"pruning": "reduced_error"}),
        (
            "parquet",
            "grade",
            {"task": "classification", "pruning": "none", "evaluation": {"folds": 2}},
        ),
        ("parquet", "label", {"pruning": "none", "sweep": {"max_depth": [1, 2]}, "sweep_folds": 2}),
        ("parquet", "amount", {"pruning": "none", "evaluation": "none"}),
    ],
)
def test_parts_give_the_results_of_one_machine(run, path, target, keys, tmp_path):
    theirs, ours = (run(path, target, on_cluster, **KEYS | keys) for on_cluster in (True, False))
    assert theirs.model == ours.model
    assert facts(theirs, 7) == facts(ours, 7)
    assert "Column 'row' looks like an id" in " ".join(theirs.notes)
    assert not isinstance(theirs.train, ftree.Table)
    write_folder(theirs, tmp_path)
    assert ftree.load_spec(tmp_path / "spec.yaml").engine == theirs.spec.engine


def test_a_forest_on_parts_with_a_test_file(run, folder):
    keys = {"forest": {"n_trees": 2}, "max_depth": 2}
    keys["evaluation"] = {"test_path": str(folder / "part-1*.csv")}
    theirs = run("parquet", "label", True, **keys)
    ours = run("parquet", "label", False, max_bins=theirs.spec.max_bins, **keys)
    assert theirs.model == ours.model
    assert theirs.scores == pytest.approx(ours.scores)
    assert len(theirs.test) == 1799
    assert "255 bins" in theirs.notes[-1]


@pytest.mark.parametrize("on_cluster", [False, True])
@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda part: part.drop(columns="size"), "0.csv has a column 'size', but .*1.csv has not"),
        (lambda part: part.assign(size="big"), "'size' holds numbers in .*0.csv, but levels in"),
    ],
)
def test_parts_that_disagree(run, rows, tmp_path, spoil, words, on_cluster):
    rows.to_csv(tmp_path / "0.csv", index=False)
    spoil(rows).to_csv(tmp_path / "1.csv", index=False)
    with pytest.raises(FtreeError, match=words):
        run(tmp_path, "label", on_cluster)


def test_a_swept_option_is_refused_before_any_work(run, monkeypatch):
    monkeypatch.delattr(engines, "connected")
    with pytest.raises(FtreeError, match="criterion: absolute_error"):
        run("parquet", "amount", True, sweep={"criterion": ["poisson", "absolute_error"]})


def test_a_plain_script_gets_a_cluster_that_is_started_and_stopped(folder, tmp_path):
    spec = {"dataset": {"path": str(folder / "parquet"), "target": "label"}, "engine": "dask"}
    spec |= {"features": ["size"], "max_depth": 1, "pruning": "none", "evaluation": "none"}
    (tmp_path / "script.py").write_text(
        "import multiprocessing, warnings, ftree\n"
        "warnings.simplefilter('ignore', ftree.FtreeWarning)\n"
        f"print(ftree.run({spec}).model, multiprocessing.active_children())\n"
    )
    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("<Tree for 'label' with 2 leaves> []\n", "")
