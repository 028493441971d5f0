import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from ftree.errors import FtreeError
from ftree.storage.atomic import atomic_file, write_file
from ftree.storage.staging import open_transaction


def test_text_is_written_as_utf8_and_nothing_else_is_left(tmp_path):
    write_file(tmp_path / "out.txt", "é\n")
    assert (tmp_path / "out.txt").read_bytes() == b"\xc3\xa9\n"
    assert [each.name for each in tmp_path.iterdir()] == ["out.txt"]


@pytest.mark.parametrize("trouble", [KeyboardInterrupt, FtreeError])
def test_an_interrupted_write_leaves_the_old_file_alone(tmp_path, trouble):
    out = tmp_path / "out.txt"
    out.write_text("old")
    with pytest.raises(trouble), atomic_file(out) as file:
        file.write(b"half")
        raise trouble
    assert out.read_text() == "old"
    assert list(tmp_path.iterdir()) == [out]


def test_a_link_stays_a_link_and_a_private_file_stays_private(tmp_path):
    real, alias = tmp_path / "real", tmp_path / "alias"
    real.touch(mode=0o600)
    alias.symlink_to(real)
    write_file(alias, "new")
    assert alias.is_symlink()
    assert real.read_text() == "new"
    assert real.stat().st_mode & 0o777 == 0o600


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_file(pipe, "through")
    assert os.read(reader, 100) == b"through"
    os.close(reader)


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    with pytest.raises(FtreeError, match=r"no directory .*absent"):
        write_file(tmp_path / "absent" / "out.txt", "")
    with pytest.raises(FtreeError, match="Is a directory"):
        write_file(tmp_path, "")
    with pytest.raises(FtreeError, match="path of a file"):
        write_file(3, "")


def test_an_open_descriptor_is_appended_to(tmp_path):
    log, link = tmp_path / "log", tmp_path / "link"
    log.write_text("old ")
    with log.open("a") as file:
        link.symlink_to(f"/dev/fd/{file.fileno()}")
        write_file(link, "new ")
        file.write("last")
    assert log.read_text() == "old new last"


def write_files(directory, names):
    with open_transaction() as transaction:
        transaction.create_directory(directory)
        for name in names:
            with transaction.open_file(directory / name) as file:
                file.write(b"new")


def read_files(directory):
    return {path.name: path.read_text() for path in directory.iterdir()}


@pytest.mark.parametrize("failing_call", range(6))
def test_a_failed_rename_restores_every_file(tmp_path, monkeypatch, failing_call):
    old_files = dict.fromkeys(["a", "c", "unrelated"], "old")
    for name, text in old_files.items():
        (tmp_path / name).write_text(text)
    call_indices, replace = iter(range(100)), Path.replace

    def replace_or_fail(source, target):
        if next(call_indices) == failing_call:
            raise KeyboardInterrupt
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_or_fail)
    with pytest.raises(KeyboardInterrupt):
        write_files(tmp_path, "abc")
    assert read_files(tmp_path) == old_files
    write_files(tmp_path, "abc")
    assert read_files(tmp_path) == {"a": "new", "b": "new", "c": "new", "unrelated": "old"}


def test_a_failed_transaction_removes_the_directories_that_it_created(tmp_path):
    with pytest.raises(FileNotFoundError):
        write_files(tmp_path / "new" / "deeper", ["a", "absent/b"])
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("handler", "status", "files"),
    [("SIG_DFL", -signal.SIGHUP, {}), ("SIG_IGN", 0, {"out": "new"})],
)
def test_a_signal_keeps_its_action_and_leaves_no_temporary_file(tmp_path, handler, status, files):
    code = f"""
import signal, sys
from ftree.storage.atomic import atomic_file
signal.signal(signal.SIGHUP, signal.{handler})
with atomic_file(sys.argv[1]) as file:
    file.write(b"new")
    signal.raise_signal(signal.SIGHUP)
assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
"""
    assert subprocess.run([sys.executable, "-c", code, tmp_path / "out"]).returncode == status
    assert read_files(tmp_path) == files
