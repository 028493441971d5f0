"""Compiling and caching, in processes of their own. The cache is tried on one tiny kernel."""

import itertools
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import ftree
from ftree.kernels.jit import kernel

PACKAGE = Path(ftree.__file__).parent
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")

HELPER = "from ftree.kernels.jit import helper\n@helper\ndef step(x):\n    return x + {}\n"
KERNEL = """
from ftree.kernels.jit import kernel
from ftree.kernels.tiny_helper import step
@kernel
def twice(x):
    return step(step(x))
"""
CALL = """
from ftree.kernels.jit import on_compile
from ftree.kernels.tiny import twice
with on_compile(lambda: print("compiling")):
    print(twice(0))
"""


def start(code, folder, package=PACKAGE, **variables):
    environment = os.environ | {"PYTHONPATH": str(package.parent)} | variables
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-c", code], cwd=folder, env=environment, **pipes)


def printed(process):
    output, errors = process.communicate()
    assert process.returncode == 0, errors
    return output.split()


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    """A copy of the package, with no cache and one more kernel."""
    for name in ("NUMBA_CACHE_DIR", "NUMBA_DISABLE_JIT"):
        monkeypatch.delenv(name, raising=False)
    package = tmp_path / "ftree"
    shutil.copytree(PACKAGE, package, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "kernels" / "tiny.py").write_text(KERNEL)
    (package / "kernels" / "tiny_helper.py").write_text(HELPER.format(1))
    return package


def test_two_cold_starts_fill_a_cache_that_a_changed_helper_empties(tiny, tmp_path):
    racing = [start(CALL, tmp_path, tiny) for _ in range(2)]
    outputs = list(map(printed, racing))
    assert [each[-1] for each in outputs] == ["2", "2"]
    assert ["compiling", "2"] in outputs
    assert printed(start(CALL, tmp_path, tiny)) == ["2"]
    (tiny / "kernels" / "tiny_helper.py").write_text(HELPER.format(10))
    assert printed(start(CALL, tmp_path, tiny)) == ["compiling", "20"]


@posix_only
def test_no_writable_cache_folder(tiny, tmp_path):
    # A file in a folder's place stops even the superuser.
    blocked = tiny / "kernels" / "__pycache__"
    blocked.touch()
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(blocked))
    assert printed(start(CALL, tmp_path, tiny, **homes)) == ["compiling", "2"]
    assert not list(tmp_path.rglob("*.kernel"))


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda entry: entry[:40],
        # `ret` becomes `nop` in x86 code, which leaves the pickle valid.
        lambda entry: entry.replace(b"\xc3", b"\x90"),
    ],
    ids=["truncated", "modified"],
)
def test_a_corrupt_entry_is_compiled_again(tiny, tmp_path, corrupt):
    printed(start(CALL, tmp_path, tiny))
    (entry,) = tiny.rglob("*.kernel")
    entry.write_bytes(corrupt(entry.read_bytes()))
    assert printed(start(CALL, tmp_path, tiny)) == ["compiling", "2"]
    assert printed(start(CALL, tmp_path, tiny)) == ["2"]


def test_the_entry_of_another_signature_is_not_loaded(tiny, tmp_path):
    code = f"{CALL}print(twice(0.5))"
    printed(start(code, tmp_path, tiny))
    first, second = tiny.rglob("*.kernel")
    first_entry = first.read_bytes()
    first.write_bytes(second.read_bytes())
    second.write_bytes(first_entry)
    assert printed(start(code, tmp_path, tiny)) == ["compiling", "2", "2.5"]


@posix_only
def test_a_failed_write_after_an_upgrade_does_not_revive_the_old_kernel(tiny, tmp_path):
    printed(start(CALL, tmp_path, tiny))
    (tiny / "kernels" / "tiny_helper.py").write_text(HELPER.format(10))
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))"
    limited = start(limit + CALL, tmp_path, tiny, PYTHONDONTWRITEBYTECODE="1")
    assert printed(limited) == ["compiling", "20"]
    assert printed(start(CALL, tmp_path, tiny)) == ["compiling", "20"]
    assert len(list(tiny.rglob("*.kernel"))) == 1


def test_threads_that_grow_and_predict_at_once():
    x = np.random.default_rng(0).normal(size=(20_000, 6))
    targets = [x[:, at] * x[:, 5] > 0 for at in range(4)]

    def work(y):
        tree = ftree.build(x, y, max_depth=6, threads=2)
        return tree, ftree.predict(tree, x).tolist()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, targets)) == list(map(work, targets))


@posix_only
def test_a_forked_child_grows_on_threads(tmp_path):
    code = """
import multiprocessing, ftree, numpy as np
x = np.random.default_rng(0).normal(size=(30_000, 6))
def grow():
    return ftree.build(x, x[:, 0] * x[:, 1] > 0, max_depth=4, threads=2)
first = grow()
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply_async(grow).get(timeout=120) == first)
"""
    assert printed(start(code, tmp_path)) == ["True"]


@posix_only
@pytest.mark.parametrize(
    "grow", ["build_forest(x, y, 50_000,", "fit(x, y, pruning={'folds': 2000},"]
)
def test_ctrl_c_leaves_long_work_undone(grow, tmp_path):
    code = f"""
import signal, ftree, numpy as np
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
x = np.random.default_rng(0).normal(size=(20_000, 10))
y = x[:, 0] > x[::-1, 1]
model = ftree.{grow} threads=2, progress=lambda done, total: done and print(done, flush=True))
ftree.save(model, "model.json")
"""
    with start(code, tmp_path) as process:
        assert process.stdout.readline(), process.stderr.read()
        process.send_signal(signal.SIGINT)
        steps, errors = process.communicate()
    assert errors.splitlines()[-1] == "KeyboardInterrupt"
    assert len(steps.split()) < 1000
    assert list(tmp_path.iterdir()) == []


@posix_only
@pytest.mark.parametrize(
    "grow",
    ["build(x, y", "build(x, y, max_leaf_nodes=10**7", "build_forest(x, y, 2, bootstrap=False"],
)
def test_ctrl_c_ends_a_tree_that_would_take_hours(grow, tmp_path):
    code = f"""
import os, signal, threading, ftree, numpy as np
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.siginterrupt(signal.SIGINT, False)  # as importing polars does
def grow(n):
    x, y = np.arange(n)[:, None] * 1.0, np.arange(n) % 2
    ftree.{grow}, threads=2)
grow(100)
threading.Timer(2, os.kill, (os.getpid(), signal.SIGINT)).start()
grow(2_500_000)
"""
    with start(code, tmp_path) as process:
        try:
            assert process.communicate(timeout=200)[1].splitlines()[-1] == "KeyboardInterrupt"
        finally:
            process.kill()


VARIED = """
import hashlib, ftree, numpy as np
from ftree.core import binning
binning.FEW_VALUES, binning.BINS = 8, 7  # so that bins hold several values
random = np.random.default_rng(0)
data = {
    "x": np.where(random.random(50) < 0.2, np.nan, random.normal(size=50)),
    "few": random.choice(list("abc"), 50),
    "many": random.choice(list("abcdefghijklmn"), 50),
}
labels, amounts = random.choice(list("uvw"), 50), random.lognormal(size=(50, 2))
models = [
    ftree.fit(data, labels, max_depth=3, pruning={"folds": 2}),
    ftree.build(data, labels, criterion="gain_ratio", split="multiway", min_samples_leaf=2),
    ftree.build(data, amounts, criterion="absolute_error", weights=amounts[:, 0], max_depth=2),
    ftree.build(data, amounts[:, 0], criterion="poisson", monotonic_cst={"x": 1}, max_depth=3),
    ftree.build(data, amounts[:, 0], max_bins=4, max_depth=3),
    ftree.build_forest(data, labels, 2, splitter="random", max_depth=3),
]
for model in models:
    print(hashlib.sha256(ftree.apply(model, data).tobytes()).hexdigest())
"""


def test_without_the_jit_every_index_is_checked_and_the_trees_are_the_same(tmp_path):
    plain, compiled = (start(VARIED, tmp_path, NUMBA_DISABLE_JIT=each) for each in "10")
    assert printed(plain) == printed(compiled)


OUT_OF_BOUNDS = """
import numpy as np
from ftree.kernels.jit import kernel
pick = kernel(lambda table, row, column: table[row, column] + table[row][column])
for place in [(1, 2), (2, 0), (0, -1)]:
    try:
        print(pick(np.arange(6).reshape(2, 3), *place))
    except IndexError:
        print("refused")
try:
    kernel(lambda row, stop: len(row[:stop]))(np.arange(3), -1)
except IndexError:
    print("refused")
"""


def test_compiled_indices_can_be_checked(tmp_path):
    checked = start(OUT_OF_BOUNDS, tmp_path, NUMBA_BOUNDSCHECK="1", NUMBA_DISABLE_JIT="0")
    assert printed(checked) == ["10", "refused", "refused", "refused"]


def test_slices_and_loops_are_those_of_python():
    def digest(table, start, stop, step):
        total = 0
        for each in (table[1, start:stop], table[2][start:], table[0, :stop]):
            total = 7 * total + len(each) + (each[0] if len(each) else 0)
        total = 7 * total + table[start:stop].size
        for i in range(start, stop, step):
            total = 3 * total + i
        return total

    table, compiled = np.arange(12).reshape(3, 4), kernel(digest)
    for given in itertools.product(range(7), range(7), [-2, -1, 1, 3]):
        assert compiled(table, *given) == digest(table, *given)
