"""The command line. Commands import what they need when they run, so that --help is quick."""

import atexit
import gc
import io
import os
import signal
import sys
import warnings
from pathlib import Path
from typing import Annotated

from cyclopts import App, CycloptsError, Parameter

from eigencurve import __version__
from eigencurve.cli.options import Ahead, Extras, Groups, Method, Reading

#: A shell reports a command that a signal ended by this plus the signal's number.
_KILLED = 128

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
_File = Annotated[Path, Parameter(required=True)]


@app.command
def fit(
    *files: _File,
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
        CSV or other text, Excel, Parquet, SAS, Stata, SPSS, .npy, Zarr, NetCDF, a folder with a
        file for each curve, or - for standard input. Several files are several variables of the
        same subjects.
    output
        The folder for the results.
    """
    from eigencurve.cli import fitting

    fitting.run(files, output, json, method, reading, extras)


@app.command
def score(
    model: Path,
    /,
    *files: _File,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    level: float | None = None,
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
    level
        The level of the limits that flag a curve, by default 0.99; and of a regression's
        intervals, by default 0.95.
    """
    from eigencurve.cli import scoring

    scoring.run(model, files, output, level, json, reading)


@app.command
def compare(
    file: _File,
    /,
    *,
    groups: Groups,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    json: _Json = False,
    reading: Reading = Reading(),
) -> None:
    """Test whether groups of curves differ, and say where, with a simultaneous band.

    Parameters
    ----------
    file
        Anything that fit takes, with a column for the groups.
    output
        A CSV file for the difference and its band.
    """
    from eigencurve.cli import comparing

    comparing.run(file, output, json, groups, reading)


@app.command
def forecast(
    file: _File,
    /,
    *,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    json: _Json = False,
    ahead: Ahead = Ahead(),
    reading: Reading = Reading(),
) -> None:
    """Forecast the next curves of a series, with bands and a backtest.

    Parameters
    ----------
    file
        Curves that follow each other in time, or one long series with --cut.
    output
        A CSV file for the forecast. The default is standard output.
    """
    from eigencurve.cli import forecasting

    forecasting.run(file, output, json, ahead, reading)


@app.command
def inspect(file: _File, /, *, reading: Reading = Reading()) -> None:
    """Show a file's tables, the roles of its columns, its first rows, and other ways to read it.

    Parameters
    ----------
    file
        Anything that fit takes. Nothing is fitted or written.
    """
    from eigencurve.cli import inspection

    inspection.run(file, reading)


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
        # As an exception, it lets scratch folders be removed.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(_KILLED + signal.SIGTERM))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack a label's letters
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: _say("warning", message)
            app(arguments, exit_on_error=False, print_error=False, result_action="return_value")
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as head, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except CycloptsError as error:
        _say("error", error)
        return 2
    except (ValueError, ArithmeticError, OSError, MemoryError) as error:
        _say("error", str(error) or "Out of memory.")
        return 1
    except KeyboardInterrupt:
        return _KILLED + signal.SIGINT
    return 0
