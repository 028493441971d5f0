"""The commands as processes: redirections, signals, full disks and terminals."""

import os
import shlex
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from typer.testing import CliRunner

from ftree.cli.app import app

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's devices")
ENVIRONMENT = os.environ | {
    "PYTHONPATH": str(Path(__file__).parents[2]),
    "PYTHONDONTWRITEBYTECODE": "1",
}
CONTROL_TEXT = "\x1b[2J\u202e\x9b"
PREDICT = "predict out/model.json data/a.csv"
EXPORT = "export out/model.json --to sql"
INIT = "init data/a.csv --target y"


def invoke(arguments):
    return CliRunner().invoke(app, shlex.split(arguments), catch_exceptions=False)


def run_shell(arguments, setup=":", **options):
    command = f"{setup}; exec {shlex.quote(sys.executable)} -m ftree {arguments}"
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run(command, shell=True, env=ENVIRONMENT, text=True, timeout=200, **options)


def read_files(directory):
    return {path.name: path.read_bytes() for path in Path(directory).iterdir()}


@pytest.fixture(autouse=True)
def create_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()
    rows = [f"x{CONTROL_TEXT},y", *[f"a{CONTROL_TEXT},b{CONTROL_TEXT}", "c,d"] * 20]
    Path("data/a.csv").write_text("\n".join(rows), encoding="utf-8")
    Path("run.yaml").write_text("dataset: {path: 'data/**/*', target: y}\npruning: none\n")
    assert invoke("run run.yaml --out out").exit_code == 0


@pytest.mark.parametrize("arguments", [PREDICT, EXPORT, INIT])
def test_dev_stdout_is_appended_to(arguments):
    Path("log").write_text("first\n")
    assert run_shell(f"{arguments} --out /dev/stdout >> log").returncode == 0
    assert Path("log").read_bytes() == b"first\n" + invoke(arguments).stdout_bytes


@pytest.mark.parametrize("arguments", ["run run.yaml", PREDICT, EXPORT, "init data --target y"])
def test_out_inside_the_data_is_refused(arguments):
    result = invoke(f"{arguments} --out data/new")
    assert result.exit_code == 2
    assert "would be read as a part" in result.stderr
    assert list(read_files("data")) == ["a.csv"]


def test_a_run_that_fails_on_the_report_changes_no_file():
    old_files = read_files("out")
    block_count = len(old_files["report.html"]) // 2 // 1024
    result = run_shell("run run.yaml --set max_depth=0 --out out", f"ulimit -f {block_count}")
    assert result.returncode == 2
    assert "Error: Can't write out/report.html: File too large" in result.stderr
    assert read_files("out") == old_files


@pytest.mark.parametrize(
    "arguments",
    [
        *(f"{command} > /dev/full" for command in (PREDICT, EXPORT, INIT, "schema", "--help")),
        "show out/model.json > /dev/full",
        "run run.yaml --json > /dev/full",
        f"{PREDICT} --out full.parquet",
        f"{PREDICT} --out full.csv.gz",
    ],
)
def test_a_full_disk_gives_one_line_and_status_2(arguments):
    for name in ("full.parquet", "full.csv.gz"):
        Path(name).symlink_to("/dev/full")
    result = run_shell(arguments)
    (line,) = [line for line in result.stderr.splitlines() if not line.startswith("Note: ")]
    assert line.startswith("Error: Can't write") and "No space left on device" in line
    assert result.returncode == 2


@pytest.mark.parametrize("name", ["new.csv", "new.parquet"])
@pytest.mark.parametrize(
    ("signal_number", "status"), [(signal.SIGTERM, -signal.SIGTERM), (signal.SIGINT, 130)]
)
def test_a_signal_during_predict_leaves_no_file(name, signal_number, status):
    code = """
import itertools, pathlib, signal
from ftree.cli.app import main
from ftree.storage import predictions
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
create_frames = predictions.prediction_frames
def repeat_frames(*arguments, **options):
    frames = list(create_frames(*arguments, **options))
    yield from frames * 3
    pathlib.Path("started").touch()
    yield from itertools.cycle(frames)
predictions.prediction_frames = repeat_frames
main()
"""
    old_files = read_files("out")
    command = [sys.executable, "-c", code, *PREDICT.split(), "--out", f"out/{name}"]
    with subprocess.Popen(command, env=ENVIRONMENT, stderr=subprocess.PIPE, text=True) as process:
        try:
            while not Path("started").exists():
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.01)
            process.send_signal(signal_number)
            assert "Traceback" not in process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert process.returncode == status
    assert read_files("out") == old_files


@pytest.mark.parametrize(
    "arguments",
    [
        EXPORT,
        f"{EXPORT} --out /dev/stdout",
        f"{PREDICT} --keep-all --probabilities",
        f"{PREDICT} --keep-all --out /dev/stderr",
        "show out/model.json",
        "explain out/model.json data/a.csv --row 0",
        "run run.yaml --json",
    ],
)
def test_a_terminal_gets_control_characters_escaped(arguments):
    def read_terminal():
        chunks = []
        with suppress(OSError):  # EIO, once the other end is closed
            while chunk := os.read(controller, 65536):
                chunks.append(chunk)
        return b"".join(chunks).decode()

    controller, terminal = os.openpty()
    with ThreadPoolExecutor(1) as pool:
        output = pool.submit(read_terminal)
        try:
            result = run_shell(arguments, stdout=terminal, stderr=terminal)
        finally:
            os.close(terminal)
    os.close(controller)
    text = output.result()
    assert result.returncode == 0, text
    assert "\\u202e" in text
    assert not any(sequence in text for sequence in ("\x1b[2J", "\u202e", "\x9b"))


def test_redirected_output_keeps_control_characters():
    assert CONTROL_TEXT in invoke(PREDICT).stdout
