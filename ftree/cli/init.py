"""`ftree init`."""

from pathlib import Path
from typing import Annotated

import typer

from ftree.cli.output import check_output, write_output


def init(
    data: Annotated[Path, typer.Argument(metavar="DATA", help="CSV, Parquet, Excel or ARFF.")],
    target: Annotated[
        list[str],
        typer.Option(metavar="COLUMN", help="The column to predict. Repeat it for several."),
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the spec to a new file.")
    ] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="KEY=VALUE", help="Set a key, as in dataset.encoding=cp1252."
        ),
    ] = None,
) -> None:
    """Draft a spec for a data file, with its task and types written out."""
    from ftree.errors import FtreeError
    from ftree.experiment.draft import draft
    from ftree.storage.atomic import as_path, is_stream

    check_output(out, [data])
    directory = None  # a redirected spec may be stored anywhere, so its data path is absolute
    if out and not is_stream(path := as_path(out)):
        if path.exists():
            raise FtreeError(f"{out} is already there. Remove it, or choose another name.")
        directory = path.parent
    write_output(out, draft(data, target, overrides or (), directory))
