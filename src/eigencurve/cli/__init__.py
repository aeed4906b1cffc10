"""The command line. Commands import what they need when they run, so that --help is quick."""

import atexit
import gc
import sys
import warnings
from pathlib import Path
from typing import Annotated

from cyclopts import App, CycloptsError, Parameter

from eigencurve import __version__
from eigencurve.cli.options import Extras, Method, Reading

app = App(
    name="eigencurve",
    help="Find the modes of variation of a sample.",
    version=__version__,
    help_format="plaintext",
    suppress_keyboard_interrupt=False,
)
_Json = Annotated[
    bool,
    Parameter(negative=(), help="Print one JSON object, and nothing else, on standard output."),
]


@app.command
def fit(
    *files: Annotated[Path, Parameter(required=True)],
    output: Annotated[Path, Parameter(alias="-o")] = Path("eigencurve-results"),
    json: _Json = False,
    method: Method = Method(),
    reading: Reading = Reading(),
    extras: Extras = Extras(),
) -> None:
    """Fit a file; write model.npz, scores.csv, components.csv, variance.csv and report.html.

    Parameters
    ----------
    files
        CSV or other text, Excel, Parquet, .npy, Zarr, or a folder with a file for each curve.
        Several files are several variables of the same subjects.
    output
        The folder for the results.
    """
    from eigencurve.cli import fitting

    fitting.run(files, output, json, method, reading, extras)


@app.command
def score(
    model: Path,
    /,
    *files: Annotated[Path, Parameter(required=True)],
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    json: _Json = False,
    reading: Reading = Reading(),
) -> None:
    """Score new curves with a saved model, and flag the unusual ones.

    Parameters
    ----------
    model
        A model.npz, or a regression.npz to predict too.
    files
        The new data: a file for each of the model's variables.
    output
        A CSV file for the scores. The default is standard output.
    """
    from eigencurve.cli import scoring

    scoring.run(model, files, output, json, reading)


@app.command
def demo(
    *, output: Annotated[Path, Parameter(alias="-o")] = Path("eigencurve-demo"), json: _Json = False
) -> None:
    """Fit the Berkeley growth curves, and write the report and figures.

    Parameters
    ----------
    output
        The folder for the results.
    """
    from eigencurve.cli import example

    example.run(output, json)


def _say(kind: str, message: object) -> None:
    print(f"{kind}: {' '.join(str(message).split())}", file=sys.stderr)


def main(arguments: list[str] | None = None) -> int:
    """Run a command. A problem with the input or the files is one line, and a non-zero status."""
    if arguments is None:
        gc.set_threshold(200_000)  # the collector would rescan every library as it loads
        atexit.register(gc.freeze)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: _say("warning", message)
            app(arguments, exit_on_error=False, print_error=False, result_action="return_value")
    except CycloptsError as error:
        _say("error", error)
        return 2
    except (ValueError, ArithmeticError, OSError, MemoryError) as error:
        _say("error", str(error) or "Out of memory.")
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
