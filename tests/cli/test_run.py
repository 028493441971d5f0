import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from rich.cells import cell_len
from typer.testing import CliRunner

import ftree
from ftree.cli.app import app

SPECS = Path(__file__).parents[2] / "specs"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copytree(SPECS, tmp_path / "specs")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")


def cli(*words, status=0):
    result = CliRunner().invoke(app, words, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def fits_the_terminal(text):
    return max(map(cell_len, text.splitlines())) <= 80


def test_a_run_prints_the_tree_and_the_scores_that_json_has():
    text = cli("run", "specs/titanic.yaml").stdout
    found = json.loads(cli("run", "specs/titanic.yaml", "--json").stdout)
    accuracy = found["outcomes"][0]["metrics"]["accuracy"]
    sides = [f"{accuracy[side]['value']:.3f}" for side in ("model", "unpruned", "baseline")]
    assert ["Accuracy", *sides] in [line.split() for line in text.splitlines()]
    assert f"Tree  {found['size']['leaves']} leaves" in text
    for words in ("Sex = female", "Age (177 missing)", "before pruning", "Confusion", "Importance"):
        assert words in text
    assert fits_the_terminal(text) and "\x1b" not in text


@pytest.mark.parametrize("name", ["iris", "diabetes", "weather"])
def test_other_runs_fit_the_terminal(name):
    assert fits_the_terminal(cli("run", f"specs/{name}.yaml", "--verbose").stdout)


def test_verbose_shows_the_gains():
    lines = [line.split() for line in cli("run", "specs/weather.yaml", "-v").stdout.splitlines()]
    assert ["outlook", "0.247", "←", "asked"] in lines and ["windy", "0.048"] in lines


def test_a_bad_spec_exits_with_2_and_says_where():
    Path("bad.yaml").write_text("dataset:\n  path: specs/data/iris.csv\n  target: specie\n")
    result = cli("run", "bad.yaml", status=2)
    assert result.stdout == ""
    assert (
        result.stderr == "Error: bad.yaml:3: There is no column 'specie'. Did you mean 'species'?\n"
    )
    assert "ftree init" in cli("run", "specs/data/iris.csv", status=2).stderr
    assert "Can't read the spec" in cli("run", "none.yaml", status=2).stderr


def test_an_option_that_does_not_suit_the_data_gets_its_line():
    text = "dataset: {path: specs/data/iris.csv, target: species}\nseed: 1\nclass_weight: {rose: 2}"
    Path("bad.yaml").write_text(text)
    assert "bad.yaml:3: class_weight names 'rose'" in cli("run", "bad.yaml", status=2).stderr


def test_notes_stay_out_of_the_json():
    result = cli("run", "specs/titanic.yaml", "--json", "--set", "dataset.drop=[Ticket]")
    assert "Note: Column 'Name' looks like an id" in result.stderr
    assert any("'Name'" in note for note in json.loads(result.stdout)["notes"])


@pytest.mark.parametrize(
    "words",
    [
        ["specs/titanic.yaml", "--set", "class_weight={0: 1, 1: 3}", "--set", "dataset.drop=[]"],
        [
            "specs/diabetes.yaml",
            "--set",
            "evaluation.folds=2",
            "--set",
            "sweep={max_depth: [1, 2]}",
        ],
        ["specs/iris.yaml", "--set", "forest.n_trees=5", "--set", "seed=3"],
        ["specs/weather.yaml", "--set", "evaluation.test_path=specs/data/weather.csv"],
    ],
    ids=lambda words: words[0],
)
def test_the_recorded_spec_gives_the_same_model_from_anywhere(words, monkeypatch):
    cli("run", *words, "--out", "runs/first")
    first = Path("runs/first").resolve()
    assert {each.name for each in first.iterdir()} == {
        "model.json",
        "metrics.json",
        "spec.yaml",
        "report.html",
    }
    monkeypatch.chdir("specs")
    again = cli("run", "../runs/first/spec.yaml", "--out", "../runs/second")
    assert "changed" not in again.stderr
    for name in ("model.json", "spec.yaml"):
        assert (first / name).read_bytes() == Path("../runs/second", name).read_bytes()
    assert ftree.load_spec(first / "spec.yaml").record.version == ftree.__version__


def test_a_change_in_the_data_is_noted():
    cli("run", "specs/weather.yaml", "--out", "out")
    with Path("specs/data/weather.csv").open("a") as file:
        file.write("sunny,hot,high,TRUE,no\n")
    assert "The data has changed" in cli("run", "out/spec.yaml").stderr


def test_out_replaces_an_earlier_run_but_nothing_of_the_users():
    cli("run", "specs/weather.yaml", "--out", "out")
    cli("run", "specs/weather.yaml", "--out", "out")
    assert "overwrite the input" in cli("run", "out/spec.yaml", "--out", "out", status=2).stderr
    Path("spec.yaml").write_text("mine")
    assert "not written by a run" in cli("run", "out/spec.yaml", "--out", ".", status=2).stderr
    assert "is a file" in cli("run", "out/spec.yaml", "--out", "spec.yaml/x", status=2).stderr
    assert Path("spec.yaml").read_text() == "mine"


def test_many_classes_and_leaves_are_summed_up():
    rows = [f"{at * 7 % 1009},{at % 13},class {chr(65 + at * at % 53 % 26)}" for at in range(1500)]
    Path("big.csv").write_text("\n".join(["a,b,y", *rows]))
    Path("big.yaml").write_text("dataset: {path: big.csv, target: y}\npruning: none\n")
    text = cli("run", "big.yaml").stdout
    assert "commonest mistakes" in text and "Shown to depth" in text
    assert len(text.splitlines()) < 250


def test_names_stay_text_on_the_terminal():
    rows = [
        f'{level},{at},"{label}"'
        for at in range(9)
        for level, label in (("a", "[red]\n"), ("b", "\x1b[2J"))
    ]
    Path("odd.csv").write_text("\n".join(["\x1b]0;x\x07,[/b],y\u202e", *rows]), encoding="utf-8")
    Path("odd.yaml").write_text('dataset: {path: odd.csv, target: "y\\u202e"}\n')
    for words in (["run", "odd.yaml", "-v"], ["init", "odd.csv", "--target", "y\u202e"]):
        text = CliRunner().invoke(app, words, color=True, catch_exceptions=False).output
        assert "[/b]" in text and "[red]" in text
        assert not any(code in text for code in ("\x1b[2J", "\x1b]", "\x07", "\u202e"))


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "ftree", "--help"]
    done = subprocess.run(command, cwd=SPECS.parent, capture_output=True, text=True, check=True)
    loaded = {line.split()[-1] for line in done.stderr.splitlines()}
    assert "typer" in loaded and not loaded & {"numpy", "numba", "polars", "yaml"}
    assert all(name in done.stdout for name in ("init", "run", "predict", "show", "schema"))


def test_long_names_are_folded_and_not_lost():
    name = "How satisfied are you, all things considered, with the time that your order took 配送?"
    rows = [f"{'very ' * 20}{word},{word}" for word in ("glad", "sad")] * 10
    Path("survey.csv").write_text("\n".join([f'"{name}",y', *rows]), encoding="utf-8")
    Path("s.yaml").write_text("dataset: {path: survey.csv, target: y}")
    text = cli("run", "s.yaml").stdout
    assert fits_the_terminal(text)
    tree = text.partition("\nTree")[2].partition("\nLeaves")[0]
    assert "配送?" in tree and "→ sad" in tree


@pytest.mark.parametrize("has_earlier_run", [False, True])
@pytest.mark.parametrize("name", ["model.json", "metrics.json", "spec.yaml", "report.html"])
def test_out_refuses_a_file_that_no_run_wrote(name, has_earlier_run):
    Path("out").mkdir()
    if has_earlier_run:
        cli("run", "specs/weather.yaml", "--out", "out")
    Path("out", name).write_text('{"task": "mine"}')
    result = cli("run", "specs/weather.yaml", "--out", "out", status=2)
    assert "not written by a run" in result.stderr
    assert Path("out", name).read_text() == '{"task": "mine"}'


def test_out_refuses_a_model_that_was_saved_from_python():
    ftree.save(ftree.build({"x": [1, 2]}, ["a", "b"]), "model.json")
    assert "model.json was not" in cli("run", "specs/weather.yaml", "--out", ".", status=2).stderr


def test_out_replaces_a_run_of_the_first_release_and_keeps_other_files():
    header = "# Written by ftree run, with every default filled in. Run it to get the same model."
    Path("out").mkdir()
    shutil.copy(SPECS.parent / "tests/storage/saved/v1-tree.json", "out/model.json")
    metrics = dict.fromkeys(["task", "scored_on", "scores", "outcomes", "spec"])
    Path("out/metrics.json").write_text(json.dumps(metrics))
    Path("out/spec.yaml").write_text(header)
    Path("out/report.html").write_text(f'<pre class="scroll">{header}')
    Path("out/notes.txt").write_text("mine")
    cli("run", "specs/weather.yaml", "--out", "out")
    assert ftree.load("out/model.json").target == "play"
    assert Path("out/notes.txt").read_text() == "mine"
