"""The engines that exports are run in. Each gives a model's results as a list of rows."""

import importlib
import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from tests.export import engines
from tests.optional import import_onnxruntime


def postgres_programs():
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    return Path(installed[-1]).resolve().parent if installed[-1] else None


@pytest.fixture(scope="session")
def postgres():
    """A server of our own, which listens only on a socket in a private folder."""
    psycopg = pytest.importorskip("psycopg")
    if not (programs := postgres_programs()):
        pytest.skip("PostgreSQL is not installed (Debian: apt-get install postgresql)")
    # Not tmp_path: a socket's path must be short, and the server's user must be able to reach it.
    with tempfile.TemporaryDirectory() as folder:
        user = "nobody" if os.getuid() == 0 else None  # the server refuses to run as root
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            done = subprocess.run(command, user=user, cwd=folder, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr

        run("initdb", "--no-sync", "--username=ftree", "--auth=trust", "-E", "UTF8", "--no-locale")
        settings = f"-k {folder} -p 5432 -c listen_addresses= -c fsync=off -c jit=off"
        run("pg_ctl", "start", "--wait", "--log", f"{folder}/log", "-o", settings)
        try:
            login = {"host": folder, "port": 5432, "user": "ftree", "dbname": "postgres"}
            with psycopg.connect(**login, autocommit=True, prepare_threshold=None) as connection:
                yield connection
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


@pytest.fixture(scope="session")
def sqlite():
    with closing(sqlite3.connect(":memory:")) as connection:
        yield connection


@pytest.fixture(scope="session")
def duckdb():
    with pytest.importorskip("duckdb").connect() as connection:
        yield connection


@pytest.fixture(scope="session", params=["sqlite", "duckdb", "postgres"])
def database(request):
    return engines.Database(request.param, request.getfixturevalue(request.param))


@pytest.fixture(scope="session", params=["sqlite", "duckdb", "postgres", "python", "onnx"])
def engine(request):
    if request.param == "python":
        return engines.run_python
    if request.param == "onnx":
        pytest.importorskip("onnx")
        return partial(engines.run_onnx, import_onnxruntime())
    return engines.Database(request.param, request.getfixturevalue(request.param)).run


@pytest.fixture
def text_engine(engine, request):
    """The engine's name, a function that runs it on cells given as text, and its error type."""
    name = request.node.callspec.params["engine"]
    if name in ("python", "onnx"):
        return name, engine, ValueError
    driver = importlib.import_module({"sqlite": "sqlite3", "postgres": "psycopg"}.get(name, name))
    return name, partial(engine, column_type="TEXT"), driver.Error
