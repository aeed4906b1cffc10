"""The size of a file never changes how it is read."""

import tracemalloc

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from exports import answers, lines, numbers, written
from numpy.testing import assert_array_equal

import eigencurve as ec
from eigencurve.io import text

VALUES = numbers(300, 24)
IDS = [str(1000 + at) for at in range(300)]
HEADER = ["id", "zip", *(f"ch{at}" for at in range(24))]
ROWS = [[name, 20000 + at, *row] for at, (name, row) in enumerate(zip(IDS, VALUES.tolist()))]
FRAME = pd.DataFrame(VALUES, columns=[str(850 + 2 * at) for at in range(24)])


@pytest.mark.parametrize(
    ("late", "encoding"),
    [("01234", "utf-8"), ("1.10", "utf-8"), ("Zoë", "utf-8"), ("Zoë", "cp1252")],
)
def test_a_late_id_or_code_stays_as_written(tmp_path, any_size, late, encoding):
    rows = [HEADER, *ROWS, [late, "01234", *VALUES[0]]]
    curves = ec.read(written(tmp_path, lines(rows).encode(encoding)))
    assert list(curves.ids) == [*IDS, late]
    assert list(curves.meta["zip"][-2:]) == ["20299", "01234"]
    assert_array_equal(curves.values, [*VALUES, VALUES[0]])


def test_an_id_among_the_measurements_stays_as_written(tmp_path, any_size):
    rows = [[*row, f"{at}.10"] for at, row in enumerate(VALUES.tolist())]
    curves = ec.read(written(tmp_path, lines([[*HEADER[2:], "code"], *rows])), id="code")
    assert curves.ids[-1] == "299.10"
    assert all(any_size)


ENDINGS = {
    "nothing": [],
    "blank lines": [[], []],
    "separators": [[""] * 26],
    "a total": [["Total", "", *VALUES.sum(axis=0)]],
    "a note": [["Source: the lab"]],
    "a padded note": [["Source: the lab", *[""] * 25]],
    "a count": [[], ["Count", 300, *[""] * 24]],
    "a comment": [["# the end", 1, *VALUES[0]]],
    "a small table": [[], ["Blanks"], HEADER, *ROWS[:3]],
}


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("ids", [IDS, [f"s{name}" for name in IDS]], ids=["numbers", "words"])
def test_what_follows_a_table_is_no_part_of_it(tmp_path, any_size, ending, ids):
    rows = [[name, *row[1:]] for name, row in zip(ids, ROWS)]
    curves = ec.read(written(tmp_path, lines([["Title"], [], HEADER, *rows, *ENDINGS[ending]])))
    assert_array_equal(curves.values, VALUES)
    assert list(curves.ids) == ids
    assert all(any_size) or ending not in ("nothing", "blank lines")


@pytest.mark.parametrize("header", [HEADER, ["id", "zip", *FRAME.columns]])
def test_joined_files_repeat_their_header(tmp_path, any_size, header):
    curves = ec.read(written(tmp_path, lines([header, *ROWS[:200], header, *ROWS[200:]])))
    assert_array_equal(curves.values, VALUES)
    assert "1 row of text left out, from row 202 on" in curves.origin


def test_a_late_word_is_located(tmp_path, any_size):
    path = written(tmp_path, lines([HEADER, *ROWS, [1, 2, "see note", *VALUES[0, 1:]]]))
    (curves,) = answers(path, "Row 302, column 'ch0' has 'see note'")
    assert_array_equal(curves.values, [*VALUES, [np.nan, *VALUES[0, 1:]]])


def test_a_regular_large_file_goes_through_arrow(tmp_path, monkeypatch):
    path = written(tmp_path, lines([HEADER, *ROWS * 20]))
    monkeypatch.setattr(text, "HEAD_BYTES", 20_000)
    assert type(text.read_text(path, text.Hints())[0].store).__name__ == "ArrowStore"


INDEXES = {
    "none": pd.RangeIndex(300),
    "even numbers": pd.RangeIndex(1000, 1600, 2),
    "unnamed numbers": pd.Index(np.arange(300) ** 2),
    "named": pd.Index([f"s{at}" for at in range(300)], name="subject"),
    "dates": pd.date_range("2020-01-01", periods=300),
    "periods": pd.period_range("2000-01", periods=300, freq="M", name="month"),
    "wavelengths": pd.Index(400 + np.arange(300) / 2, name="wavelength"),
    "two levels": pd.MultiIndex.from_product([range(100), list("abc")], names=["id", "visit"]),
}


@pytest.mark.parametrize("index", INDEXES)
@pytest.mark.parametrize("prefix", ["nm", "unit "])
def test_parquet_is_read_as_its_frame_is(tmp_path, any_size, index, prefix):
    frame = FRAME.set_axis(INDEXES[index]).add_prefix(prefix)
    frame.to_parquet(tmp_path / "a.parquet")
    curves, expected = ec.read(tmp_path / "a.parquet"), ec.read(frame)
    assert_array_equal(curves.values, expected.values)
    assert_array_equal(curves.grid, expected.grid)
    assert [name[:7] for name in map(str, curves.ids)] == [n[:7] for n in map(str, expected.ids)]


def test_parquet_can_be_steered(tmp_path, any_size):
    frame = FRAME.assign(id=IDS, arm=["a", "b"] * 150).replace(VALUES[1, 1], -9.0)
    frame.iloc[3, :24] = np.nan
    frame.to_parquet(tmp_path / "a.parquet")
    curves = ec.read(tmp_path / "a.parquet", where={"arm": "b"}, missing="-9", exclude="850")
    expected = np.where(VALUES[1, 1] == VALUES, np.nan, VALUES)
    assert_array_equal(curves.values, np.delete(expected[1::2, 1:], 1, axis=0))
    assert list(curves.ids[:2]) == ["1001", "1005"]


def test_a_partitioned_folder_is_one_table(tmp_path, any_size):
    frame = FRAME.assign(id=IDS, site=["007"] * 100 + ["7"] * 200)
    frame.to_parquet(tmp_path / "parts", partition_cols=["site"])
    curves = ec.read(tmp_path / "parts")
    assert_array_equal(curves.values, VALUES)
    assert (list(curves.ids), list(curves.meta["site"])) == (IDS, list(frame["site"]))


def test_lists_are_curves(tmp_path, any_size):
    pyarrow.parquet.write_table(pa.table({"id": IDS, "y": list(VALUES)}), tmp_path / "a.parquet")
    for source in (tmp_path / "a.parquet", pd.read_parquet(tmp_path / "a.parquet")):
        assert_array_equal(ec.read(source).values, VALUES)
    ragged = {"time": [[0, 1.5], [2]], "level": [[5, 6], [7]], "arm": ["a", "b"]}
    pyarrow.parquet.write_table(pa.table(ragged), tmp_path / "b.parquet")
    visits = ec.read(tmp_path / "b.parquet")
    assert (list(visits.times), list(visits.values)) == ([0, 1.5, 2], [5, 6, 7])
    assert list(visits.meta["arm"]) == ["a", "b"]


def test_many_columns_take_little_memory(tmp_path):
    values = numbers(5, 20_000)
    path = written(tmp_path, lines([[f"p{at}" for at in range(20_000)], *values]))
    ec.read(written(tmp_path, lines([HEADER, *ROWS]), "first.csv"))  # loads the libraries
    tracemalloc.start()
    curves = ec.read(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_array_equal(curves.values, values)
    assert peak < 1500 * 20_000
