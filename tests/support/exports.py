"""Parts of small made-up exports, and how to run the remedies that errors give."""

import shlex

import numpy as np
import pandas as pd
import pytest

import eigencurve as ec
from eigencurve.cli import main
from eigencurve.data.tables.hints import Question


def written(folder, content, name="data.csv"):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def numbers(*shape, digits=3):
    return np.random.default_rng(0).normal(50, 10, shape).round(digits)


def lines(rows, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


def stamps(days, step="30min"):
    end = pd.Timestamp("2022-04-13") + pd.Timedelta(days=days)
    return pd.date_range("2022-04-13", end, freq=step, inclusive="left")


def answers(source, message, **options):
    """The sample that each remedy of the question gives, in the order that they are offered."""
    with pytest.raises(Question, match=message) as asked:
        ec.read(source, **options)
    return [ec.read(source, **options | dict(choice)) for choice in asked.value.choices]


def remedies(capsys, command):
    """The command with each of the remedies that its error gives."""
    assert main(shlex.split(command)) == 1
    error = capsys.readouterr().err.splitlines()[-1]
    offered = error[error.lower().rindex("give --") + len("give ") :].removesuffix(".")
    return [f"{command} {flags}" for flags in offered.split(", or ")]
