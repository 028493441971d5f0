"""A peer that is not installed is reported and skipped: some have no build for every Python."""

import platform
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def skip_if_not_installed(peer: str) -> Iterator[None]:
    """Leave the block, with a printed line, if it fails to import a package or to run Rscript."""
    try:
        yield
    except ModuleNotFoundError as error:
        version = platform.python_version()
        print(f"  {peer:22}skipped: {error.name} is not installed for Python {version}", flush=True)
    except FileNotFoundError as error:
        if error.filename != "Rscript":
            raise
        print(f"  {peer:22}skipped: R is not installed", flush=True)
