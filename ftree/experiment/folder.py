"""The output directory of `ftree run --out`."""

import json
from contextlib import suppress
from pathlib import Path

from ftree.errors import FtreeError
from ftree.experiment.keys import Spec
from ftree.experiment.record import HEADER, spec_text
from ftree.experiment.result import Result
from ftree.experiment.summary import json_text, summary
from ftree.storage.atomic import as_path, translate_write_errors
from ftree.storage.document import FORMAT
from ftree.storage.overlap import check_output_path
from ftree.storage.staging import open_transaction

FILES = ("model.json", "metrics.json", "spec.yaml", "report.html")
_METRICS_KEYS = {"task", "scored_on", "scores", "outcomes", "spec"}  # written by every version


def check_folder(directory: Path, spec: Spec, spec_file: Path) -> None:
    """Refuse, before any work, a directory in which writing would fail or cost the user a file."""
    directory = as_path(directory)
    for path in (directory, *directory.parents):
        if path.exists() and not path.is_dir():
            raise FtreeError(f"--out takes a directory, but {path} is a file. Choose another name.")
    inputs = [path for path in (spec_file, spec.dataset.path, spec.test_path) if path]
    for name in FILES:
        check_output_path(directory / name, inputs)
    _check_existing_files(directory)


def write_folder(result: Result, directory: Path) -> None:
    """Replace all of FILES, or none. Other files in `directory` are kept."""
    from ftree.render.report import to_report
    from ftree.storage.files import to_json

    directory = as_path(directory)
    texts = (json_text(summary(result)), spec_text(result.spec, directory), to_report(result))
    contents = (to_json(result.model), *(text.encode() for text in texts))
    _check_existing_files(directory)  # again: one may have appeared during the run
    with translate_write_errors(directory), open_transaction() as transaction:
        transaction.create_directory(directory)
        for name, content in zip(FILES, contents, strict=True):
            path = directory / name
            with translate_write_errors(path), transaction.open_file(path) as file:
                file.write(content)


def _check_existing_files(directory: Path) -> None:
    for path in (directory / name for name in FILES):
        if path.exists() and not _is_run_output(path):
            raise FtreeError(
                f"{path} was not written by a run, and would be overwritten. "
                "Move it, or choose another directory."
            )


def _is_run_output(path: Path) -> bool:
    """Whether a file that has one of the names in FILES has the content that a run gives it."""
    if not path.is_file():
        return False
    with suppress(OSError, ValueError, RecursionError), path.open("rb") as file:
        match path.name:
            case "spec.yaml":
                return file.read(len(HEADER)) == HEADER.encode()
            case "report.html":  # it quotes the spec
                return HEADER.encode() in file.read()
            case "metrics.json":
                metrics = json.load(file)
                return isinstance(metrics, dict) and metrics.keys() >= _METRICS_KEYS
            case "model.json":  # `ftree.save` writes the same format, but no spec beside it
                is_model = f'"format": "{FORMAT}"'.encode() in file.read(100)
                return is_model and _is_run_output(path.with_name("spec.yaml"))
    return False
