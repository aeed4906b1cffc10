import gzip
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
from exports import answers, written
from numpy.testing import assert_allclose, assert_array_equal

import eigencurve as ec
from eigencurve.io import parquet, text

GRID = np.array([850, 852.5, 855, 860, 870, 900])
VALUES = np.random.default_rng(0).normal(1000, 300, (40, 6)).round(2)
VALUES[3, 2] = np.nan
IDS = ["007", "7", "Zoë", *(f"s{at}" for at in range(37))]
WIDE = pd.DataFrame(VALUES, columns=[f"{x:g}" for x in GRID]).assign(fat=np.arange(40) / 4)
WIDE.insert(0, "id", IDS)
LONG = WIDE.melt(["id", "fat"], var_name="time", value_name="level").astype({"time": float})
COLUMNS = pd.DataFrame(VALUES.T, columns=IDS, index=pd.Index(GRID, name="wavelength")).reset_index()


def check(curves):
    assert_array_equal(curves.values, VALUES)
    assert_array_equal(curves.grid, GRID)
    assert list(curves.ids) == IDS


FORMS = {
    "plain": lambda f: f.to_csv(index=False),
    "row numbers": lambda f: f.to_csv(),
    "tabs": lambda f: f.to_csv(index=False, sep="\t", lineterminator="\r\n"),
    "semicolons": lambda f: f.to_csv(index=False, sep=";", decimal=",").encode("cp1252"),
    "quoted commas": lambda f: f.to_csv(index=False, decimal=","),
    "thousands": lambda f: f.to_csv(index=False, float_format="{:,.2f}".format),
    "utf-16": lambda f: f.to_csv(index=False, sep="\t").encode("utf-16"),
    "byte-order mark": lambda f: f.to_csv(index=False).encode("utf-8-sig"),
    "titles": lambda f: "Spectra, batch 4\n\nexported today\n" + f.to_csv(index=False),
    "empty rows": lambda f: f.to_csv(index=False).replace(
        "\n", "\n" + "," * (f.shape[1] - 1) + "\n\n", 3
    ),
    "units": lambda f: f.to_csv(index=False).replace(
        "\n", "\n" + ",cm" * (f.shape[1] - 1) + "\n", 1
    ),
    "total and note": lambda f: (
        f.to_csv(index=False) + "Total" + ",1" * (f.shape[1] - 1) + "\nSource: lab\n"
    ),
    "aligned": lambda f: f.to_string(index=False, na_rep="NA"),
    **{
        word: lambda f, word=word: f.to_csv(index=False, na_rep=word)
        for word in ("NA", "#N/A", ".", "Null")
    },
}


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("frame", [WIDE, LONG, COLUMNS], ids=["rows", "long", "columns"])
def test_text_as_users_save_it(tmp_path, monkeypatch, frame, form, large):
    if large:
        monkeypatch.setattr(text, "HEAD_BYTES", 1000)
    curves = ec.read(written(tmp_path, FORMS[form](frame)))
    check(curves)
    if frame is not COLUMNS:
        assert_array_equal(curves.meta["fat"], WIDE["fat"])


@pytest.mark.parametrize("frame", [WIDE, LONG, COLUMNS], ids=["rows", "long", "columns"])
def test_other_containers(tmp_path, frame):
    frame.to_excel(tmp_path / "a.xlsx", index=False, startrow=2)
    frame.to_parquet(tmp_path / "a.parquet")
    written(tmp_path, gzip.compress(frame.to_csv(index=False).encode()), "a.csv.gz")
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.csv", frame.to_csv(index=False))
    for source in [
        *tmp_path.iterdir(),
        frame,
        pl.from_pandas(frame),
        frame.set_index(frame.columns[0]),
    ]:
        check(ec.read(source))


def test_large_parquet_stays_on_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "STREAM_CELLS", 10)
    values = np.tile(VALUES, 5)
    pd.DataFrame(values).add_prefix("MIN").assign(id=IDS).to_parquet(tmp_path / "a.parquet")
    curves = ec.read(tmp_path / "a.parquet")
    assert isinstance(curves.values, np.memmap)
    assert_array_equal(curves.values, values)
    assert list(curves.ids) == IDS


def test_a_folder_has_a_file_for_each_curve(tmp_path):
    for name, row in zip(IDS, VALUES):
        written(
            tmp_path,
            "Sample scan\nUnits: nm\n" + "".join(f"{x}\t{y}\n" for x, y in zip(GRID, row)),
            f"{name}.txt",
        )
    curves = ec.read(tmp_path)
    assert_array_equal(curves.values, VALUES[np.argsort([f"{name}.txt" for name in IDS])])
    assert_array_equal(curves.grid, GRID)


@pytest.mark.parametrize(
    ("header", "grid"),
    [
        ("850nm,852nm,854nm,856nm", [850, 852, 854, 856]),
        ("X850,x852.5,X854,X856", [850, 852.5, 854, 856]),
        ("ch001,ch002,ch003,ch004", [1, 2, 3, 4]),
        ("4000,3000,900,850", [4000, 3000, 900, 850]),
        ("t_-2,t_-1,t_0,t_1", [-2, -1, 0, 1]),
        ("23:00,23:30,00:00,00:30", [23, 23.5, 24, 24.5]),
        ("Jan,Feb,Mar,May", [1, 2, 3, 5]),
        ("1970-01-01,1970-01-02,1970-01-05,1970-02-01", [0, 1, 4, 31]),
    ],
)
def test_the_header_gives_the_grid_and_covariates_stay_out(tmp_path, header, grid):
    rows = "".join(f"{at // 2},{at % 2},{30 + at},{at},2,5,{at**2},9\n" for at in range(6))
    curves = ec.read(written(tmp_path, f"SEQN,day,age,{header},bmi\n{rows}"))
    assert_allclose(curves.grid, grid)
    assert list(curves.values[3]) == [3, 2, 5, 9]
    assert list(curves.ids[:3]) == ["0_0", "0_1", "1_0"]
    assert {"age", "bmi"} <= set(curves.meta)


def test_numbers_alone_are_curves_unless_the_first_row_is_a_grid(tmp_path, growth):
    age, heights, _ = growth
    np.savetxt(tmp_path / "bare.txt", heights)
    np.savetxt(tmp_path / "grid.txt", np.vstack([age, heights]))
    assert_array_equal(ec.read(tmp_path / "bare.txt").values, heights)
    assert_array_equal(ec.read(tmp_path / "grid.txt").grid, age)


def test_an_irregular_long_table_gives_visits(tmp_path, capsys):
    visits = ec.read(written(tmp_path, LONG.drop([4, 50]).sample(frac=1, random_state=0).to_csv()))
    assert (len(visits), len(visits.times)) == (40, 237)
    assert capsys.readouterr().err.startswith(
        "Read 40 subjects with 237 visits (time 850 to 900); a long table"
    )


def test_named_numbers_are_variables():
    table = pd.DataFrame(VALUES[4:, :3], columns=["length", "width", "mass"]).assign(
        species=["a", "b"] * 18
    )
    assert_allclose(ec.fit(ec.read(table)).eigenvalues, ec.pca(table).eigenvalues)


def test_frames_passed_to_fit_keep_their_grid():
    model = ec.fit(WIDE.dropna(), n_components=2)
    assert_allclose(model.scores, ec.fit(np.delete(VALUES, 3, 0), GRID, 2).scores)
    assert_allclose(ec.FPCA(2).fit(WIDE.dropna()).transform(WIDE[:1]), model.scores[:1])


@pytest.mark.parametrize("form", ["frame", "offsets", "local"])
def test_days_follow_the_local_clock_through_its_changes(tmp_path, form):
    stamps = pd.date_range("2023-01-01", "2023-12-31 23:00", freq="h", tz="Europe/Berlin")
    series = pd.DataFrame({"time": stamps, "load": stamps.hour + stamps.dayofyear / 1000})
    if form == "local":
        series["time"] = stamps.strftime("%d.%m.%Y %H:%M")
    days = ec.read(
        series if form == "frame" else written(tmp_path, series.to_csv(index=False)), cut="day"
    )
    expected = np.arange(24) + np.arange(1, 366)[:, None] / 1000
    expected[84, 2] = np.nan
    assert_allclose(days.values, expected)
    assert (days.ids[84], days.meta["weekday"][84]) == ("2023-03-26", "Sunday")


def test_several_series_are_cut_into_weeks_and_years():
    dates = pd.date_range("2019-01-01", "2021-12-31")
    table = pd.DataFrame({"date": dates, "north": dates.month * 1.0, "south": dates.weekday * 1.0})
    years = ec.read(table, "columns", cut="year")
    assert list(years.ids[:4]) == ["north_2019", "north_2020", "north_2021", "south_2019"]
    assert_array_equal(years.values[:3, 59:61], [[np.nan, 3], [2, 3], [np.nan, 3]])
    assert_array_equal(ec.read(table, cut="week", value="south").values[5], np.arange(7))


@pytest.mark.parametrize(
    ("content", "message", "remedy"),
    [
        (
            LONG.assign(other=np.arange(240)).to_csv(),
            "Set value to one of 'level', 'other'",
            {"value": "LEVEL"},
        ),
        (
            "id,date,y\na,01/02/2024,1\na,03/02/2024,2\nb,01/02/2024,4\n",
            "set dayfirst",
            {"dayfirst": True},
        ),
        (
            "id\t1\t2\t3\na\t1,234\t2,345\t3,456\nb\t1,111\t2,222\t3,333\n",
            "set decimal",
            {"decimal": ","},
        ),
        ("year,1,2,3\n2001,5,6,7\n2002,5,3,2\n2003,1,6,8\n", "set layout", {"layout": "rows"}),
        (
            "id,hip1,hip2,hip3,knee1,knee2,knee3\na,1,2,3,4,5,6\nb,2,2,2,1,1,1\n",
            "set value",
            {"value": "knee"},
        ),
        ("date,load\n2024-01-01,1\n2024-01-02,2\n2024-01-09,4\n", "set cut", {"cut": "week"}),
        (
            "id,1,2,3\na,1,2,3\n\nb,4,oops,6\nc,1,1,2\n",
            "Row 4, column '2' has 'oops'",
            {"missing": "oops"},
        ),
        ("id,time,y\na,1,2\n,2,3\na,3,1\nb,1,1\nb,2,2\n", "Row 3, column 'id' has no id", None),
        ("id,850,852,85A,856,858\na,1,2,3,4,5\nb,4,5,6,7,8\n", "'85A' lies among", None),
        ("id;1;2;3\na;1.234;345;456\nb;111;222;333\n", "set decimal", {"decimal": ","}),
        (
            "age,a,b\n1,2,3\n2,1,1\nx,3,3\n4,3,1\n5,1,0\n6,0,0\n7,1,1\n",
            "Row 4, column 'age' has 'x'",
            None,
        ),
        ("", "no data", None),
        ("id,1,2,3\n", "no rows", None),
    ],
)
def test_what_is_unclear_is_asked_about(tmp_path, content, message, remedy):
    path = written(tmp_path, content)
    with pytest.raises(ValueError, match=message):
        ec.read(path)
    if remedy:
        assert len(ec.read(path, **remedy)) >= 2


def test_a_stray_word_deep_in_a_large_file_is_located(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "HEAD_BYTES", 1000)
    with pytest.raises(ValueError, match="Row 42, column '855' has 'see note'"):
        ec.read(written(tmp_path, WIDE.to_csv(index=False) + "last,1,2,see note,4,5,6,7\n"))


def test_a_file_past_the_limit_is_refused_at_once(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(9 * 10**9)
    with pytest.raises(ValueError, match="over the limit of 8,000 MB"):
        ec.read(tmp_path / "huge.csv")


@pytest.mark.parametrize(
    ("header", "grid"),
    [
        ("day-14,day-7,day0,day3", [-14, -7, 0, 3]),
        ("X.10,X.5,X0,X5", [-10, -5, 0, 5]),
        ("wk-1,wk-2,wk-3,wk-4", [1, 2, 3, 4]),
        ("Nov,Dec,Jan,Feb", [11, 12, 13, 14]),
        ("0min,30min,1h,2h", [0, 30, 60, 120]),
        ("baseline,week1,week2,week8", [0, 1, 2, 8]),
    ],
)
def test_signs_seasons_and_units_in_headers(header, grid):
    assert_allclose(ec.read(pd.DataFrame(VALUES[:, :4], columns=header.split(","))).grid, grid)


def test_summaries_are_not_subjects():
    check(ec.read(COLUMNS.assign(Mean=1.0, SD=2.0)))
    check(ec.read(pd.concat([WIDE, WIDE[:2].assign(id=["Mean", "SD"])], ignore_index=True)))


@pytest.mark.parametrize("name", ["Max", "SD", "SE"])
def test_a_subject_named_like_a_summary_is_kept(name):
    assert ec.read(COLUMNS.rename(columns={IDS[-1]: name})).ids[-1] == name
    assert ec.read(WIDE.assign(id=[*IDS[:-1], name])).ids[-1] == name


def test_different_measurements_are_not_pooled_unasked():
    both = pd.concat([LONG.assign(test="a"), LONG.assign(test="b")], ignore_index=True)
    with pytest.raises(ValueError, match="differ in 'test'"):
        ec.read(both)
    assert len(ec.read(both, id=["id", "test"])) == 80


@pytest.mark.parametrize(
    "times", [[20231231, 20240101, 20240111], pd.to_timedelta([5, 6, 16], "D")]
)
def test_compact_dates_and_durations_count_days(times):
    table = pd.DataFrame({"id": list("aaabbb"), "date": [*times, *times], "y": np.arange(6.0)})
    assert_allclose(np.diff(ec.read(table).grid), [1, 10])


def test_a_date_and_a_clock_time_in_two_columns():
    stamps = pd.date_range("2024-01-01", periods=72, freq="h")
    table = pd.DataFrame(
        {
            "Date": stamps.strftime("%Y-%m-%d"),
            "Time": stamps.strftime("%H:%M"),
            "kW": np.arange(72.0),
        }
    )
    assert_array_equal(ec.read(table, cut="day").values, np.arange(72).reshape(3, 24))


def test_new_long_tables_are_read_as_the_training_one_was():
    model = ec.fit(LONG.drop(range(0, 240, 7)))
    one = pd.DataFrame({"id": ["new"], "time": [855], "level": [900.0]})
    assert_allclose(model.transform(one), model.transform(ec.SparseCurves([0], [855], [900.0])))
    with pytest.raises(
        ValueError, match="fitted with the value 'level', but this table has 'other'"
    ):
        model.transform(LONG.rename(columns={"level": "other"}))
    with pytest.raises(ValueError, match="This is a long table"):
        ec.FPCA().fit(LONG)


def test_a_given_grid_overrides_headers_for_new_frames_too():
    frame = pd.DataFrame(VALUES[4:], columns=GRID[::-1])
    model = ec.fit(frame, GRID)
    assert_allclose(model.transform(frame), model.scores)
    by_header = ec.fit(frame)
    assert_allclose(by_header.transform(frame.iloc[0].iloc[::-1]), by_header.scores[:1])


def test_pca_leaves_out_the_id_but_no_variable():
    table = pd.DataFrame({"sample": range(40), "sample_size": VALUES[:, 0], "x": VALUES[:, 1]})
    assert list(ec.pca(table).grid) == ["sample_size", "x"]


def test_subjects_keep_their_order_across_the_blocks_of_a_large_file(tmp_path):
    """Arrow numbers labels in order of appearance, which it does not promise."""
    generator = np.random.default_rng(0)
    ids, (times, values) = generator.integers(0, 50_000, 150_000), generator.random((2, 150_000))
    table = pd.DataFrame({"id": ids, "time": times, "y": values, "group": ids % 7})
    visits = ec.read(written(tmp_path, table.to_csv(index=False)))
    assert_array_equal(visits.ids.astype(int), pd.unique(ids))
    assert_array_equal(visits.meta["group"], pd.unique(ids) % 7)
    assert_allclose(visits.values, ec.SparseCurves(ids, times, values).values)


def test_cut_days_keep_what_describes_them():
    stamps = pd.date_range("2024-01-05", periods=24 * 4, freq="h")
    table = pd.DataFrame({"time": stamps, "load": np.arange(96.0), "wind": np.arange(96) % 5})
    table["holiday"] = np.where(stamps.day == 6, "yes", "no")
    meta = ec.read(table, cut="day", value="load", quiet=True).meta
    assert list(meta) == ["holiday", "weekday", "weekend", "month"]
    assert meta["holiday"].tolist() == ["no", "yes", "no", "no"]
    assert meta["weekend"].tolist() == [False, True, True, False]
    assert meta["weekday"].min() == "Monday"


def test_yes_and_no_are_one_and_zero():
    table = pd.DataFrame({"id": [1, 1, 2, 2], "week": [0, 1] * 2, "ill": ["Y", "n", "yes", "NA"]})
    assert_array_equal(ec.read(table, value="ill", quiet=True).values.ravel()[:3], [1, 0, 1])


def test_yes_and_no_are_the_value_for_want_of_numbers():
    table = pd.DataFrame({"id": [1, 1, 2, 2], "week": [0, 1] * 2, "ill": ["yes", "no", "1", "No"]})
    assert_array_equal(ec.read(table).values, [[1, 0], [1, 0]])


@pytest.mark.parametrize(
    ("cells", "stray", "expected"),
    [
        (["yes", "no", "maybe", "no"], "'maybe', which is not a yes or no", [1, 0, np.nan, 0]),
        (["yes", "no", "9", "no"], "'9', which is not a yes or no", [1, 0, np.nan, 0]),
        (["2.5", "1", "no", "0"], "'no', which is not a number", [2.5, 1, np.nan, 0]),
    ],
)
def test_the_cell_that_is_unlike_its_column_is_the_one_named(cells, stray, expected):
    table = pd.DataFrame({"id": [1, 1, 2, 2], "week": [0, 1] * 2, "ill": cells})
    (curves,) = answers(table, f"Row 3, column 'ill' has {stray}", value="ill")
    assert_array_equal(curves.values.ravel(), expected)
