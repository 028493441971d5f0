"""`ftree run`."""

import os
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from ftree.cli.loading import importing
from ftree.cli.messages import note, progress_bar


def run(
    spec_file: Annotated[Path, typer.Argument(metavar="SPEC", help="The experiment, in YAML.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write the model, metrics, full spec and report here."),
    ] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="KEY=VALUE", help="Override a key, as in pruning.rule=one_se."
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for a program.")] = False,
    verbose: Annotated[
        bool, typer.Option("--verbose", "-v", help="Show each column's gain at each node.")
    ] = False,
) -> None:
    """Grow, prune and score the model that a spec describes."""
    with importing():
        from attrs import asdict

        from ftree.cli.view import view
        from ftree.core.tree import Tree
        from ftree.experiment import folder, runner
        from ftree.experiment.gains import check_gains, node_gains
        from ftree.experiment.spec import load_spec
        from ftree.experiment.summary import json_text, summary
        from ftree.render.text import to_text

    spec = load_spec(spec_file, overrides or ())
    if verbose:
        check_gains(spec)
    if out:
        folder.check_folder(out, spec, spec_file)
    with progress_bar("Running") as progress:
        result = runner.run(spec, progress=progress)
        gains = node_gains(result) if verbose else ()
        if out:
            folder.write_folder(result, out)
    if as_json:
        tree = to_text(result.model) if isinstance(result.model, Tree) else None
        extra = {
            "gains": [
                {**asdict(each), "gains": dict(each.gains), "ratios": dict(each.ratios)}
                for each in gains
            ]
        }
        sys.stdout.write(json_text({**summary(result), "tree": tree, **(extra if verbose else {})}))
    else:
        width = shutil.get_terminal_size((100, 24)).columns
        typer.echo(
            view(result, max(60, width), gains), color=False if os.environ.get("NO_COLOR") else None
        )
    if out:
        note(f"Wrote {', '.join(folder.FILES[:-1])} and {folder.FILES[-1]} to {out}.")
