"""`ftree predict`."""

from pathlib import Path
from typing import Annotated

import typer

from ftree.cli.loading import importing
from ftree.cli.output import check_output, open_output
from ftree.cli.reading import reading_options


def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A saved tree or forest.")],
    data: Annotated[
        Path, typer.Argument(metavar="DATA", help="A CSV, TSV, Parquet, Excel or ARFF file.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(
            "--out",
            "-o",
            metavar="FILE",
            help="Write to this .csv, .tsv or .parquet file, and not CSV to standard output.",
        ),
    ] = None,
    probabilities: Annotated[
        bool, typer.Option("--probabilities", help="Add each class's probability.")
    ] = False,
    leaf: Annotated[
        bool, typer.Option("--leaf", help="Add the number of each row's leaf.")
    ] = False,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Copy this input column, such as an id. Repeatable."),
    ] = None,
    keep_all: Annotated[bool, typer.Option("--keep-all", help="Copy every input column.")] = False,
    overrides: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="KEY=VALUE",
            help="How to read DATA, as in a spec: dataset.encoding=cp1252. Repeatable.",
        ),
    ] = None,
) -> None:
    """Predict each row of a file with a saved model."""
    with importing():
        from ftree.data.batches import resolve_read_options
        from ftree.data.read import read_names
        from ftree.storage.files import load
        from ftree.storage.predictions import prediction_frames
        from ftree.storage.sinks import write_frames

    check_output(out, [data], model)
    with reading_options(overrides) as options:
        loaded = load(model)
        options = resolve_read_options(
            data, loaded.used_features, loaded.schema.file_layout, options
        )
        if keep_all:
            needed = [each.name for each in loaded.used_features]
            keep = list(read_names(data, target=needed, **options))
        frames = prediction_frames(loaded, data, keep or (), probabilities, leaf, options)
        with open_output(out) as (file, is_terminal):
            write_frames(frames, file, out.name if out else "", is_terminal)
