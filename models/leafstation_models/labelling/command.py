"""The `leafstation-model label` command."""

from pathlib import Path

import click

from leafstation.support.command_line import PATH, page_options, printable
from leafstation.support.errors import InputError

USUAL_PORT = 8190


@click.command()
@click.argument("paths", nargs=-1, required=True, type=PATH, metavar="FOLDER")
@click.option("--model", type=PATH, metavar="FILE", help="The model to start masks from. Default: the shipped one.")
@page_options
def label(paths: tuple[Path, ...], model: Path | None, host: str, port: int | None) -> None:
    """Draw leaf masks in a browser. They go to FOLDER/masks.

    FOLDER holds photos, or is a station's data folder or its archive. Files of one folder can be named instead.
    """
    try:
        from leafstation.web.editor import serve_editor
        from leafstation_models.labelling.app import labelling_app
        from leafstation_models.labelling.workspace import Workspace
    except ModuleNotFoundError as error:
        raise InputError(f"this needs {error.name}; in leafstation's folder, run: pip install '.[train]'") from None

    workspace = Workspace(paths)
    for note in workspace.notes():
        click.echo(printable(note), err=True)
    serve_editor(labelling_app(workspace, model), host, port, USUAL_PORT)
