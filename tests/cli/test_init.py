import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

import ftree
from ftree.cli.app import app
from tests.marks import ignore_unpredicted_warnings

ROWS = [
    f"{at + 1};{at * 37 % 50}.5;{'ab'[at % 2]};2024-03-{at % 9 + 10};{at % 5};{'xy'[at % 3 == 0]}"
    for at in range(30)
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data.csv").write_text("\n".join(["id;010;a: #é;on;grade;no", *ROWS]), encoding="utf-8")
    Path("elsewhere").mkdir()


def init(*words, status=0):
    result = CliRunner().invoke(app, ["init", *words], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


@ignore_unpredicted_warnings
def test_a_draft_runs_as_it_is_from_any_folder():
    Path("elsewhere/spec.yaml").write_bytes(init("data.csv", "--target", "no").stdout_bytes)
    spec = ftree.load_spec("elsewhere/spec.yaml")
    assert (spec.task, spec.dataset.drop) == ("classification", ("id",))
    types = {
        "010": "number",
        "a: #é": "category",
        "on": "date",
        "grade": "number",
        "no": "category",
    }
    assert spec.dataset.types == types
    assert ftree.run(spec).model.classes == ("x", "y")


def test_each_line_that_a_draft_offers_is_valid():
    text = init("data.csv", "--target", "no").stdout
    head, offers = text.split("lists every key.\n")
    Path("spec.yaml").write_text(head + offers.replace("\n# ", "\n")[2:], encoding="utf-8")
    assert ftree.load_spec("spec.yaml").forest.n_trees == 100


def test_a_guess_at_the_task_is_marked():
    result = init("data.csv", "--target", "grade")
    assert "a guess: or regression" in result.stdout and "Check that task" in result.stderr
    assert "a guess" not in init("data.csv", "--target", "grade", "--set", "task=regression").stdout


@ignore_unpredicted_warnings
def test_keys_that_were_set_are_written_into_the_draft():
    Path("data.csv").write_bytes(Path("data.csv").read_text(encoding="utf-8").encode("cp1252"))
    assert "dataset.encoding" in init("data.csv", "--target", "no", status=2).stderr
    keys = ["dataset.encoding=cp1252", "pruning.rule=one_se", "dataset.drop=[on]", "seed=4"]
    sets = [word for key in keys for word in ("--set", key)]
    init("data.csv", "--target", "no", "--out", "elsewhere/spec.yaml", *sets)
    assert "path: ../data.csv" in Path("elsewhere/spec.yaml").read_text(encoding="utf-8")
    spec = ftree.run("elsewhere/spec.yaml").spec
    assert (spec.pruning.rule, spec.seed, spec.dataset.drop) == ("one_se", 4, ("on", "id"))


def test_init_overwrites_nothing():
    assert (
        "overwrite the input"
        in init("data.csv", "--target", "no", "--out", "data.csv", status=2).stderr
    )
    Path("mine.yaml").write_text("mine")
    init("data.csv", "--target", "no", "--out", "mine.yaml", status=2)
    assert Path("mine.yaml").read_text() == "mine"


def test_a_wrong_target_gets_the_nearest():
    assert "Did you mean 'grade'?" in init("data.csv", "--target", "grad", status=2).stderr


def test_schema_prints_json():
    schema = json.loads(CliRunner().invoke(app, ["schema"]).stdout)
    assert schema["required"] == ["dataset"] and schema["additionalProperties"] is False
