"""The command line. Commands import what they need when they run, so that --help is quick."""

from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from eigencurve import __version__

app = App(name="eigencurve", help="Find the modes of variation of a sample.", version=__version__)


@app.command
def demo(*, output: Annotated[Path, Parameter(alias="-o")] = Path("eigencurve-demo")) -> None:
    """Fit the Berkeley growth curves, print the variance table and write the figures."""
    from eigencurve.cli.demo import run

    run(output)


def main() -> None:
    app()
