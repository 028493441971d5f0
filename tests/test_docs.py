"""Run the examples of README.md and docs/, each page in a scratch folder with a copy of specs/.

- `python` blocks run in order, in one namespace.
- In a `console` block, a line that starts with `$ ` runs in a shell and must succeed. The lines
  after it must appear in its output, in order; `...` stands for anything.
- A `yaml` block whose first line is `# NAME.yaml` is written to that file.
- A `python` block that imports onnxruntime runs last, and skips the test if that is missing.
- Other blocks are not run.
"""

import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from attrs import fields_dict

from ftree.options import Bagging, FitOptions, Pruning
from tests.optional import import_onnxruntime

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


def first_absent(expected, output):
    """The first expected line that the output lacks. Runs of spaces count as one."""
    output, at = "\n".join(" ".join(line.split()) for line in output.splitlines()), 0
    for line in expected:
        for piece in line.split("..."):
            piece = " ".join(piece.split())
            if (at := output.find(piece, at)) < 0:
                return line
            at += len(piece)
    return None


def run_console(block, where):
    environment = os.environ | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "PYTHONPATH": str(ROOT),
        "PYTHONUTF8": "1",
        "COLUMNS": "100",
    }
    before, *examples = re.split(r"^\$ ", block.replace("\\\n", ""), flags=re.MULTILINE)
    assert not before, f"{where}: a console block starts with a command"
    for example in examples:
        command, *expected = example.splitlines()
        done = subprocess.run(
            command,
            shell=True,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        assert done.returncode == 0, f"{where}: `{command}` failed:\n{done.stdout}"
        absent = first_absent(expected, done.stdout)
        assert absent is None, f"{where}: `{command}` didn't print {absent!r}:\n{done.stdout}"


def needs_onnxruntime(block_match):
    return block_match[2] == "python" and "import onnxruntime" in block_match[3]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "specs", tmp_path / "specs")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for found in sorted(BLOCK.finditer(text), key=needs_onnxruntime):
        if needs_onnxruntime(found):
            import_onnxruntime()
        language, block = found[2], textwrap.dedent(found[3])
        line = text.count("\n", 0, found.start(3))
        if language == "python":
            exec(compile("\n" * line + block, page, "exec"), namespace)
        elif language == "console":
            run_console(block, f"{page.name}:{line}")
        elif language == "yaml" and (name := re.match(r"# (\S+\.yaml)$", block, re.MULTILINE)):
            Path(name[1]).write_text(block, encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / path if path else page
        assert linked.exists(), f"{page.name} links to {path}"
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            assert anchor in anchors, f"{page.name} links to {path}#{anchor}"


def test_every_option_is_in_the_manual():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    options = [name for each in (FitOptions, Pruning, Bagging) for name in fields_dict(each)]
    assert [name for name in options if f"`{name}`" not in manual] == []


def test_expected_output_is_matched_in_order():
    output = "one  two\nthree\nfour\n"
    assert first_absent(["one two", "...", "fo...r"], output) is None
    assert first_absent(["three", "two"], output) == "two"
    assert first_absent(["two three"], output) == "two three"
