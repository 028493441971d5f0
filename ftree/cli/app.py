"""The `ftree` command. Each subcommand is a function in the module of its name."""

import errno
import gc
import io
import os
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import wraps
from typing import Annotated, Any, NoReturn

import typer

import ftree
from ftree.cli import messages
from ftree.cli.explain import explain
from ftree.cli.export import export
from ftree.cli.init import init
from ftree.cli.loading import importing
from ftree.cli.predict import predict
from ftree.cli.run import run
from ftree.cli.schema import schema
from ftree.cli.show import show
from ftree.errors import FtreeError
from ftree.storage.staging import terminate_process

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"ftree {ftree.__version__}")
        raise typer.Exit


@app.callback()
def _ftree(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version and exit.")
    ] = False,
) -> None:
    """Small, accurate, reproducible decision trees from raw tables.

    To begin: ftree init DATA --target COLUMN > spec.yaml, then ftree run spec.yaml.
    """


def _announce_compiling() -> None:
    messages.note("Compiling for this machine. That happens once, and later runs start at once.")


def _reporting(command: Callable[..., None], compiles: bool) -> Callable[..., None]:
    """The command, with bad input turned into a message and exit status 2."""

    @wraps(command)
    def reported(**arguments: Any) -> None:
        with ExitStack() as stack:
            stack.enter_context(messages.warnings_as_notes())
            if compiles:
                with importing():
                    from ftree.kernels.jit import on_compile

                stack.enter_context(on_compile(_announce_compiling))
            try:
                command(**arguments)
            except FtreeError as error:
                messages.error(str(error))
                raise typer.Exit(2) from None

    return reported


for _command in (init, run, predict, show, explain, export, schema):
    app.command()(_reporting(_command, compiles=_command in (run, predict, explain)))


def _handle_interrupt(signal_number: int, _: object) -> NoReturn:
    """The first Ctrl-C shuts down in order. A second one ends the process at once."""
    signal.signal(signal_number, terminate_process)
    if logging := sys.modules.get("logging"):
        logging.disable()  # Dask and asyncio log a traceback for each cancelled task
    raise KeyboardInterrupt


def main() -> None:
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _handle_interrupt)
    if sys.stdout is None:  # the descriptor is closed: discard the output, as `print` does
        sys.stdout = io.TextIOWrapper(io.BytesIO())
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # what is redirected to a file is UTF-8 anywhere
    try:
        try:
            app(prog_name="ftree")
        finally:
            sys.stdout.flush()  # at exit, Python would report a failure with a traceback
    except BrokenPipeError:  # the reader, such as `head`, has finished
        _exit_without_flushing(1)
    except OSError as error:
        is_disk_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        with suppress(OSError):  # stderr may be on the same disk
            messages.error(
                f"Can't write the output: {error.strerror}. Free some space, or redirect it."
                if is_disk_full
                else str(error)
            )
        _exit_without_flushing(2)
    finally:
        gc.freeze()  # or Python would take every object apart before it exits


def _exit_without_flushing(status: int) -> NoReturn:
    """Discard what is buffered for stdout and stderr, since writing it would fail again."""
    null_descriptor = os.open(os.devnull, os.O_WRONLY)
    for descriptor in (1, 2):
        os.dup2(null_descriptor, descriptor)
    sys.exit(status)
