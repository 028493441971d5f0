import pickle
from pathlib import Path

import pytest
from attrs import fields_dict
from hypothesis import given
from hypothesis import strategies as st

import ftree
from ftree.data.options import ReadOptions
from ftree.experiment.record import spec_text
from ftree.experiment.schema import spec_schema
from ftree.experiment.spec import as_spec, reading_overrides
from ftree.options import Bagging, FitOptions, Pruning

DATASET = "dataset: {path: data.csv, target: y}\n"


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data.csv").write_text("age,no,on,010,y\n1,2,3,4,a\n5,6,7,8,b\n")

    def load(text, *overrides):
        Path("spec.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return ftree.load_spec("spec.yaml", overrides)

    return load


def refusal(load, text, *overrides):
    with pytest.raises(ftree.FtreeError) as caught:
        load(text, *overrides)
    return str(caught.value)


def test_only_the_path_and_the_target_are_required(load, tmp_path):
    spec = load(DATASET)
    assert spec.dataset.path == str(tmp_path / "data.csv")
    assert (spec.split, spec.max_depth, spec.pruning) == ("binary", None, Pruning())
    assert spec.evaluation.test_fraction == 0.2
    assert pickle.loads(pickle.dumps(spec)) == spec


def test_names_stay_as_typed_and_numbers_are_numbers(load):
    spec = load(
        "dataset:\n  path: data.csv\n  target: no\n  drop: [on, 010, 1e3, null, true, 1.10]\n"
        "  types: {010: [007, 7, no, 2.5], on: number}\n"
        "weights: 2024\npruning: {alpha: 1e-3}\nlevel_penalty: no\nmax_depth: none\n"
        "monotonic_cst: {no: +1, on: -1}\nmin_samples_leaf: 1_000\n"
    )
    assert spec.dataset.target == "no"
    assert spec.dataset.drop == ("on", "010", "1e3", "null", "true", "1.10")
    assert spec.dataset.types == {"010": ("007", 7, "no", 2.5), "on": "number"}
    assert (spec.weights, spec.pruning.alpha, spec.level_penalty) == ("2024", 0.001, False)
    assert (spec.max_depth, spec.min_samples_leaf) == (None, 1000)
    assert spec.monotonic_cst == {"no": 1, "on": -1}


def test_all_errors_come_at_once_with_their_lines(load):
    message = refusal(
        load,
        "dataset:\n  path: data.csv\n  target: yy\n  drop:\n    - age\n    - agee\n"
        "  types:\n    age: numbr\n    no: catgory\n"
        "max_dept: 3\ncriterion: entropie\nseed: 1\nseed: 2\n"
        "pruning:\n  method: reduced_error\n  fraction: 2\n"
        "evaluation:\n  group: age\n",
    )
    expected = {
        3: "Did you mean 'y'?",
        6: "Did you mean 'age'?",
        8: "Did you mean 'number'?",
        9: "Did you mean 'category'?",
        10: "Did you mean 'max_depth'?",
        11: "Did you mean 'entropy'?",
        13: "given twice, first at spec.yaml:12",
        16: "pruning.fraction must be a fraction",
        18: "belongs at the top level",
    }
    heading, *lines = message.split("\n")
    assert heading == "The spec has 9 problems."
    for line, (number, words) in zip(lines, expected.items(), strict=True):
        assert line.startswith(f"  spec.yaml:{number}: ") and words in line


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "spec.yaml:1: A spec is a mapping"),
        ("- a\n- b\n", "A spec is a mapping"),
        ("seed: 1\n", "dataset is missing"),
        ("dataset: {path: data.csv}\n", "dataset.target is missing"),
        ("dataset: {path: data.csv, target: []}\n", "dataset.target must be"),
        ("dataset: {path: dta.csv, target: y}\nx: 1\n", "Did you mean 'data.csv'?"),
        (DATASET + "types: {age: number}\n", ":2: The key 'types' belongs under dataset"),
        (DATASET + "evaluation: {folds: 3, test_fraction: 0.1}\n", "Keep one"),
        (DATASET + "pruning: {method: pessimistic, folds: 3}\n", ":2: folds belongs to"),
        (DATASET + "max_depth: '3'\n", "not '3'"),
        (DATASET + "seed:\n\t- 1\n", ":3: This is not valid YAML"),
        (DATASET + "features: [a, b\nseed: 1\n", "from line 2"),
        (DATASET + "seed: !!python/object:os.getcwd {}\n", "no tags"),
        (DATASET + "features: *all\n", "refers to nothing"),
        (DATASET + "features: &a [*a]\n", "refers to nothing"),
        (DATASET + "---\nseed: 1\n", "second document"),
        (DATASET + "[a]: 1\n", "not text"),
        (DATASET.encode() + b"weights: \xe9\n", "UTF-8"),
        (DATASET + "sweep: {max_dept: [1]}\n", "Did you mean 'max_depth'?"),
        (DATASET + "sweep: {max_depth: 3}\n", "list of values"),
        (DATASET + "sweep: {seed: [1, 2]}\n", "can't vary"),
        (DATASET + "sweep: {max_depth: [1, -1]}\n", "not -1"),
        (DATASET + "sweep: {forest.n_trees: [1]}\n", "add `forest: true`"),
        (DATASET + "sweep: {pruning.confidence: [0.1]}\n", "belongs to pessimistic"),
    ],
)
def test_a_bad_spec_is_told_why(load, text, words):
    assert words in refusal(load, text)


def test_a_misspelt_required_key_is_one_problem(load):
    assert refusal(load, "dataset: {path: data.csv, targt: y}").count("spec.yaml") == 1


DOUBLING = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(30))
CHAIN = "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}]\n" for i in range(2000))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (DOUBLING, "spec.yaml:16: A spec can hold 200,000 values"),
        (CHAIN, "20 levels"),
        ("a: " + "[" * 500, "20 levels"),
        ("#" * 2_000_001, "2,000,000 bytes"),
        (DATASET + f"sweep: {{max_depth: {[1] * 40}, max_bins: {[2] * 40}}}", "1,000 settings"),
    ],
    ids=["aliases", "nested aliases", "nesting", "bytes", "settings"],
)
def test_a_spec_past_a_limit_is_refused(load, text, words):
    assert words in refusal(load, text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_spec_saved_on_windows_is_the_same(load, encoding):
    text = DATASET + "max_depth: 3\n"
    assert load(text.replace("\n", "\r\n").encode(encoding)) == load(text)


def test_overrides_reach_every_level(load):
    spec = load(
        DATASET + "pruning: reduced_error\nevaluation: {test_fraction: 0.3}\n"
        "sweep: {max_depth: [1, 2], split: [binary]}\n",
        "max_depth=3",
        "pruning.fraction=0.4",
        "evaluation.folds=4",
        "dataset.types.sepal.length=category",
        "features=[no, 010]",
        "sweep.pruning.fraction=[0.1, 0.2]",
    )
    assert spec.pruning == Pruning(method="reduced_error", fraction=0.4)
    assert (spec.max_depth, spec.evaluation.folds, spec.features) == (3, 4, ("no", "010"))
    assert spec.dataset.types == {"sepal.length": "category"}
    assert spec.sweep == {"split": ("binary",), "pruning.fraction": (0.1, 0.2)}


def test_a_bad_override_is_named(load):
    message = refusal(load, DATASET, "max_dept=3", "seed")
    assert "--set max_dept=3: There is no key 'max_dept'" in message
    assert "--set seed: Write KEY=VALUE" in message


def test_reading_keys_can_be_set_alone():
    assert reading_overrides(["dataset.separator=;", "decimal=,", "missing=[NA, 010]"]) == {
        "separator": ";",
        "decimal": ",",
        "missing": ["NA", "010"],
    }
    with pytest.raises(ftree.FtreeError, match="no key 'max_depth'"):
        reading_overrides(["max_depth=3"])


@given(st.lists(st.text() | st.sampled_from(["no", "010", "1e3", "~", "a: b", "7"]), unique=True))
def test_a_written_spec_reads_back_the_same(tmp_path_factory, names):
    file = tmp_path_factory.getbasetemp() / "written.yaml"
    dataset = {"path": str(file.with_name("d.csv")), "target": "y"}
    spec = as_spec(
        {
            "dataset": {**dataset, "drop": names, "types": dict.fromkeys(names, names)},
            "pruning": {"alpha": 1e-9},
            "sweep": {"features": [names, None], "pruning": ["none", {"rule": "one_se"}]},
        }
    )
    file.write_text(spec_text(spec, file.parent), encoding="utf-8")
    assert ftree.load_spec(file) == spec


def test_the_schema_has_every_declared_option():
    top = spec_schema()["properties"]
    assert fields_dict(FitOptions).keys() - top.keys() == {"types", "missing", "similar_levels"}
    assert fields_dict(ReadOptions).keys() <= top["dataset"]["properties"].keys()
    assert top["dataset"]["required"] == ["path", "target"]
    assert top["forest"]["anyOf"][0]["properties"].keys() == fields_dict(Bagging).keys()
    assert top["min_samples_split"]["default"] == 2
