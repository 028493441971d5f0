"""Replacing a set of files: all of them, or none."""

import os
import shutil
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

_TERMINATION_SIGNALS = [signal.SIGTERM, *([signal.SIGHUP] if hasattr(signal, "SIGHUP") else [])]


class _StagedFile(NamedTuple):
    target: Path
    temporary: Path
    backup: Path


class Transaction:
    """Files are written under temporary names, and renamed to their targets on `commit`."""

    def __init__(self) -> None:
        self._files: list[_StagedFile] = []
        self._created_directories: list[Path] = []
        self._is_renaming = False
        self._is_committed = False

    def create_directory(self, directory: Path) -> None:
        """Create `directory` and its parents. They are removed unless the transaction commits."""
        absent = [path for path in (directory, *directory.parents) if not path.exists()]
        self._created_directories += absent
        directory.mkdir(parents=True, exist_ok=True)

    @contextmanager
    def open_file(self, path: Path) -> Iterator[BinaryIO]:
        """The file that will replace `path`, or the target of the link at `path`."""
        target = Path(os.path.realpath(path))
        if target.exists() and not os.access(target, os.W_OK):
            raise PermissionError("it is read-only")  # a rename ignores the file's mode
        temporary = target.with_name(f".ftree-{os.urandom(8).hex()}.part")
        self._files.append(_StagedFile(target, temporary, temporary.with_suffix(".old")))
        with temporary.open("xb") as file:
            if target.exists():
                shutil.copymode(target, temporary)
            yield file
            file.flush()
            os.fsync(file.fileno())

    def commit(self) -> None:
        # One rename is atomic. With several, all old files are moved away first, so that they can
        # be restored, and not even SIGKILL leaves an old file beside a new one.
        if len(self._files) > 1:
            self._is_renaming = True
            for file in self._files:
                with suppress(FileNotFoundError):
                    file.target.replace(file.backup)
        for file in self._files:
            file.temporary.replace(file.target)
        self._is_committed = True

    def clean_up(self) -> None:
        """Delete temporary files, and undo an incomplete commit. Safe to call at any moment."""
        while self._files:
            file = self._files[-1]
            with suppress(OSError):
                if self._is_committed:
                    file.backup.unlink()
                elif self._is_renaming:
                    _restore_target(file)
            self._files.pop()
            with suppress(OSError):
                file.temporary.unlink()
        if not self._is_committed:
            for directory in self._created_directories:
                with suppress(OSError):
                    directory.rmdir()


def _restore_target(file: _StagedFile) -> None:
    if not file.temporary.exists():
        file.target.replace(file.temporary)
    file.backup.replace(file.target)


@contextmanager
def open_transaction() -> Iterator[Transaction]:
    """Commit when the block ends, and roll back on an exception, SIGTERM or SIGHUP."""
    transaction = Transaction()
    with _call_on_termination(transaction.clean_up):
        try:
            yield transaction
            transaction.commit()
        finally:
            transaction.clean_up()


# The callbacks of the main thread's open blocks. A forked child doesn't own its parent's files.
_termination_callbacks: list[Callable[[], None]] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_termination_callbacks.clear)


@contextmanager
def _call_on_termination(callback: Callable[[], None]) -> Iterator[None]:
    """Within the block, call `callback` before a signal with its default action ends the process.

    The handler is temporary, because a Python handler can't run during a long kernel call.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    signals = [each for each in _TERMINATION_SIGNALS if signal.getsignal(each) == signal.SIG_DFL]
    _termination_callbacks.append(callback)
    try:
        for signal_number in signals:
            signal.signal(signal_number, terminate_process)
        yield
    finally:
        for signal_number in signals:
            signal.signal(signal_number, signal.SIG_DFL)
        with suppress(ValueError):
            _termination_callbacks.remove(callback)


def terminate_process(signal_number: int, _: object) -> None:
    """A signal handler that rolls back open transactions, then takes the default action."""
    # An exception would not be reliable: callbacks from LLVM and polars swallow it.
    for callback in _termination_callbacks:
        callback()
    signal.signal(signal_number, signal.SIG_DFL)
    signal.raise_signal(signal_number)
    os._exit(128 + signal_number)  # process 1 of a container is immune to the default action
