"""`ftree explain`: why one row of a file gets its prediction."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from ftree.cli.reading import reading_options
from ftree.errors import FtreeError

if TYPE_CHECKING:
    from ftree.core.tree import Model


def explain(
    model: Annotated[Path, Argument(metavar="MODEL", help="A saved tree or forest.")],
    data: Annotated[
        Path, Argument(metavar="DATA", help="A CSV, TSV, Parquet, Excel or ARFF file.")
    ],
    row: Annotated[
        int, Option(metavar="N", min=0, help="The row to explain. The first below the header is 0.")
    ],
    to: Annotated[
        list[str] | None,
        Option(metavar="CLASS", help="Look for changes that give this class; one for each target."),
    ] = None,
    above: Annotated[
        float | None, Option(metavar="NUMBER", help="Look for changes that predict more than this.")
    ] = None,
    below: Annotated[
        float | None, Option(metavar="NUMBER", help="Look for changes that predict less than this.")
    ] = None,
    fixed: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Never change this column. Repeatable.")
    ] = None,
    overrides: Annotated[
        list[str] | None,
        Option(
            "--set",
            metavar="KEY=VALUE",
            help="How to read DATA, as in a spec: dataset.encoding=cp1252. Repeatable.",
        ),
    ] = None,
) -> None:
    """Say why a row gets its prediction, and what would change it."""
    import ftree

    loaded = ftree.load(model)
    with reading_options(overrides) as options:
        cells = _read_row(data, loaded, row, options)
        print(ftree.explain(loaded, cells, to=to, above=above, below=below, fixed=fixed or ()))


def _read_row(path: Path, model: "Model", row: int, options: Mapping[str, Any]) -> Any:
    """The file is read only as far as the row, and counted as `ftree predict` counts it."""
    from ftree.data.batches import read_batches, resolve_read_options

    features, index = model.used_features, row
    options = resolve_read_options(path, features, model.schema.file_layout, options)
    for batch in read_batches(path, features, **options):
        if index < batch.rows:
            if batch.empty_mask[index]:
                raise FtreeError(f"Row {row} of {path} is empty. Choose another.")
            return batch.table.take(slice(index, index + 1)) if features else {}
        index -= batch.rows
    rows = f"rows 0 to {row - index - 1}" if row > index else "no rows"
    raise FtreeError(f"There is no row {row}: {path} has {rows}.")
