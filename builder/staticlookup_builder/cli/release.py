"""`builder release`."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from staticlookup import InputError
from staticlookup._cli.options import show
from staticlookup_builder.cli import options


def release(
    out: Annotated[Path, Argument(help="The release's folder, which gets a folder for each stage.")],
    stages: Annotated[
        list[str] | None,
        Argument(metavar="[STAGE]...", help="Such as bundled or languages/es, with what they need. Default: all."),
    ] = None,
    recipe: Annotated[Path | None, Option(metavar="FILE", help="A release recipe. Default: the English one.")] = None,
    copies: Annotated[
        list[Path] | None, Option(metavar="DIR", help="A folder with copies of pinned inputs; may be repeated.")
    ] = None,
    use: Annotated[
        list[str] | None, Option(metavar="STAGE=DIR", help="Take a finished folder for a stage; may be repeated.")
    ] = None,
    redo: Annotated[
        list[str] | None, Option(metavar="STAGE", help="Make it again, as after a change of code; may be repeated.")
    ] = None,
    install: Annotated[
        Path | None, Option(metavar="CHECKOUT", help="Copy the finished table, languages and card into a checkout.")
    ] = None,
    device: options.Device = options.DeviceName.auto,
    ray: options.Ray = None,
    work: Annotated[Path | None, Option(metavar="DIR", help="For the models' work. Default: OUT.work.")] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Print what is up to date, and the time and disk needed; write nothing.")
    ] = False,
) -> None:
    """Make the English table, its languages, scores, cards and files to upload. Run it again to resume."""
    from staticlookup_builder.release.recipe import ENGLISH, read_recipe
    from staticlookup_builder.release.run import Release

    given = {}
    for argument in use or ():
        stage, _, folder = argument.partition("=")
        if not folder or stage in given or not Path(folder).expanduser().is_dir():
            raise InputError(f"--use {argument}: expected STAGE=DIR, once for a stage, with a folder that exists")
        given[stage] = Path(folder).expanduser()
    chosen = Release(
        out,
        read_recipe(recipe or ENGLISH),
        stages or (),
        given=given,
        redo=redo or (),
        copies=copies or (),
        work=work,
        checkout=install,
        device=device.value,
        ray=ray,
    )
    if dry_run:
        show("\n".join(chosen.estimate()))
        return
    try:
        chosen.make()
    except KeyboardInterrupt:
        print(f"\nStopped. Finished stages are kept in {out}; run the same command to carry on.", file=sys.stderr)
        raise typer.Exit(130) from None
    show(f"The stages are up to date in {out}.")
