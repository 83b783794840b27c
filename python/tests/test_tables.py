"""Frames and arrays mean what they mean in their own libraries, and give the command line's result."""

import datetime
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import npvar

pytestmark = pytest.mark.filterwarnings("ignore::npvar.NpvarWarning")


@pytest.fixture(scope="module")
def frame():
    frame = npvar.simulate(6, 400, labels=0.4, counts=0.2, gaps=0.05, seed=3).data
    return frame.assign(flag=np.arange(400) % 7 == 0, name=[f"p{row}" for row in range(400)])


def command(*words):
    return subprocess.run([sys.executable, "-m", "npvar", *map(str, words)], capture_output=True, text=True, check=False)


def test_every_form_of_a_table_gives_the_command_line_s_result(frame, tmp_path):
    frame.to_csv(tmp_path / "t.csv", index=False)
    frame.to_parquet(tmp_path / "t.parquet")
    stored = command("discover", tmp_path / "t.csv", "--format", "json", "--seed", 4, "--bootstrap", 3, "--first", "x0")
    expected = json.loads(stored.stdout)
    assert expected["edges"]
    labels = [name for name in frame if frame[name].dtype.kind not in "fb"]
    forms = [
        frame,
        frame.convert_dtypes(),
        frame.astype(object),
        frame.astype(dict.fromkeys(labels, "category")),
        pl.read_csv(tmp_path / "t.csv"),
        pl.read_csv(tmp_path / "t.csv").with_columns(pl.col(labels).cast(pl.Categorical)),
        pa.Table.from_pandas(frame),
        frame.convert_dtypes(dtype_backend="pyarrow"),
        tmp_path / "t.csv",
        tmp_path / "t.parquet",
    ]
    for form in forms:
        assert json.loads(npvar.discover(form, seed=4, bootstrap=3, first="x0").to_text("json")) == expected


def test_arrays_of_any_layout_agree():
    values = npvar.simulate(4, 700).data.to_numpy().copy()
    values[5, 1] = np.nan
    expected = npvar.discover(np.ascontiguousarray(values))
    masked = np.ma.masked_array(np.nan_to_num(values), np.isnan(values))
    for form in [np.asfortranarray(values), np.repeat(values, 2, axis=1)[:, ::2], values.tolist(), masked]:
        assert npvar.discover(form) == expected
    assert expected.variables == ["x0", "x1", "x2", "x3"] and list(expected.columns["missing"]) == [0, 1, 0, 0]


def test_each_type_is_read_as_its_kind():
    sizes = ["low", "mid", "high"]
    cells = {
        "size": [*sizes, None] * 10,
        "code": [1, 2, 3, -9] * 10,
        "day": [datetime.date(2024, 1, 1 + row % 9) for row in range(40)],
        "stay": [datetime.timedelta(hours=row % 11) for row in range(40)],
    }
    forms = [
        pd.DataFrame(cells).astype({"size": pd.CategoricalDtype(sizes, ordered=True), "day": "datetime64[ns]"}),
        pl.DataFrame(cells, schema_overrides={"size": pl.Enum(sizes)}),
    ]
    for form, options in [(forms[0], {}), (forms[1], {}), (cells, {"ordinal": {"size": sizes}})]:
        with pytest.warns(npvar.NpvarWarning, match='"day" holds dates'):
            found = npvar.discover(form, categorical="code", missing_code=-9, **options)
        columns = json.loads(found.to_text("json"))["table"]["columns"]
        assert [(column["kind"], column["labels"], column["missing"]) for column in columns] == [
            ("ordered", sizes, 10),
            ("labels", ["1", "2", "3"], 10),
            ("number", [], 0),
            ("number", [], 0),
        ]
    assert isinstance(npvar.discover(forms[1]).edges, pl.DataFrame)


@pytest.mark.parametrize(
    ("cells", "error"),
    [([np.inf, 1.0], ValueError), ([1j, 2j], TypeError), ([1.5, "high"], TypeError), ([[1], [2]], TypeError)],
)
def test_a_bad_column_is_named(cells, error):
    with pytest.raises(error, match="odd"):
        npvar.discover(pd.DataFrame({"fine": np.arange(40) % 7, "odd": cells * 20}))


@pytest.mark.parametrize(
    "options",
    [{"first": "age"}, {"exclude": "age"}, {"group": "age"}, {"noise": "loud"}, {"penalty": 0}, {"bootstrap": -1}],
)
def test_a_bad_option_is_a_value_error(frame, options):
    with pytest.raises(ValueError):
        npvar.discover(frame, **options)


@pytest.mark.parametrize("data", [None, 3, np.ones(50), np.ones((0, 3)), np.ones((50, 0)), pd.DataFrame(), {"a": [1]}])
def test_what_is_no_table_is_refused(data):
    with pytest.raises((ValueError, TypeError)):
        npvar.discover(data)


def test_the_command_reports_a_fault_by_its_status():
    failed = command("discover", "absent.csv")
    assert failed.returncode == 2 and "absent.csv" in failed.stderr


def columns_of(data, **options):
    columns = json.loads(npvar.discover(data, **options).to_text("json"))["table"]["columns"]
    return {column["name"]: column for column in columns}


def test_a_workbook_is_read_as_its_csv_is(frame, tmp_path):
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    assert columns_of(tmp_path / "t.xlsx") == columns_of(frame)
    assert npvar.shd(npvar.discover(tmp_path / "t.xlsx"), npvar.discover(frame)) == 0


def test_the_less_common_types_keep_their_meaning():
    x, sizes = np.sin(np.arange(60.0)), ["low", "mid", "high"]
    ordered = pd.Categorical(sizes * 20, sizes, ordered=True)
    arrow = pa.table({"x": x, "size": pa.array(ordered)})
    for form in [arrow, arrow.to_pandas(types_mapper=pd.ArrowDtype), {"x": x, "size": ordered}]:
        assert (columns_of(form)["size"]["kind"], columns_of(form)["size"]["labels"]) == ("ordered", sizes)
    coded = pd.DataFrame({"x": x, "y": np.where(x > 0.9, -99.9, x * x).astype(np.float32)})
    assert columns_of(coded, missing_code=-99.9)["y"]["missing"] == np.sum(x > 0.9)
    months = pd.DataFrame({"x": x, "month": pd.period_range("2020-01", periods=60, freq="M")})
    assert columns_of(months)["month"]["kind"] == "number"
    flags = columns_of({"x": x, "flag": x > 0}, ordinal={"flag": [True, False]})["flag"]
    assert (flags["kind"], flags["labels"]) == ("ordered", ["True", "False"])


def test_long_identifiers_keep_their_subjects_apart():
    rng, subject = np.random.default_rng(1), np.arange(600) // 6
    columns = {name: rng.normal(size=100)[subject] + rng.normal(size=600) for name in "abc"}
    short, long = (npvar.discover(pd.DataFrame(columns | {"id": start + subject}), group="id") for start in (0, 2**60))
    assert short == long


def test_a_random_state_is_a_seed(frame):
    assert npvar.discover(frame, seed=np.random.RandomState(1)) == npvar.discover(frame, seed=np.random.RandomState(1))


def as_read(data):
    """Each column's name, values, categories and whether they are ordered; and the columns that are times."""
    columns, times = npvar._tables.to_table(data).__getnewargs__()
    return [(name, np.nan_to_num(values, nan=-1).round(9).tolist(), *rest) for name, values, *rest in columns], times


DAYS = pd.date_range("2020-01-01", periods=40)
INDEXES = {
    "dates": (DAYS, "time"),
    "zoned": (DAYS.tz_localize("Asia/Tokyo"), "time"),
    "text": (DAYS.astype(str), "time"),
    "date objects": (pd.Index(DAYS.date), "time"),
    "durations": (DAYS - DAYS[0], "time"),
    "years": (pd.Index([*range(1980, 2019), 2021]), "index"),
    "counter": (pd.RangeIndex(40), "index"),
    "named": (pd.Index(list("abcd") * 10, name="site"), "site"),
    "named counter": (pd.RangeIndex(40, name="step"), "step"),
} | {
    frequency: (pd.period_range("1969-11-03", periods=40, freq=frequency), "time")
    for frequency in ["Y", "Y-JUN", "Q", "Q-MAR", "M", "W", "W-WED", "D", "h", "min"]
}


@pytest.mark.parametrize("kind", INDEXES)
def test_an_index_is_one_column_in_a_frame_and_in_its_file(kind, tmp_path):
    index, name = INDEXES[kind]
    frame = pd.DataFrame({"x": np.sin(np.arange(40.0))}, index)[::-1]
    frame.to_parquet(tmp_path / "t.parquet")
    columns, times = as_read(frame)
    assert [column[0] for column in columns] == [name, "x"] and times == (["time"] if name == "time" else [])
    assert as_read(tmp_path / "t.parquet") == (columns, times)


@pytest.mark.filterwarnings("error")
def test_the_index_of_a_filtered_frame_changes_nothing():
    frame = npvar.simulate(3, 600, graph="chain", seed=1).data.sample(500, random_state=1)
    found = npvar.discover(frame)
    assert found.edges.equals(npvar.discover(frame.reset_index(drop=True)).edges)
    assert found.columns.left_out[0] == "identifier"
    assert npvar.Npvar().fit(frame.rename_axis("row")).n_features_in_ == 3


def test_a_frame_and_its_parquet_file_are_one_table(tmp_path):
    sizes, moments = ["low", "mid", "high"], pd.date_range("2020-01-01", periods=60, freq="5h")
    frame = pd.DataFrame(
        {
            "dose": np.float32([0.1, 0.2, 0.3] * 20),
            "code": pd.Categorical([7, 20, 3] * 20),
            "grade": pd.Categorical([7, 20, 3] * 20, ordered=True),
            "size": pd.Categorical(["mid", None, "high", "low"] * 15, sizes, ordered=True),
            "flag": pd.Categorical([True, False] * 30),
            "stay": pd.to_timedelta(np.arange(60) ** 2, unit="D").as_unit("ns"),
            "day": moments.date,
            "at": moments.time,
        }
    )
    columns, times = as_read(frame.drop(columns="flag"))
    assert columns[0][1][:3] == [0.1, 0.2, 0.3] and times == ["day", "at"]
    for rows_in_a_group in (60, 7):
        frame.to_parquet(tmp_path / "t.parquet", row_group_size=rows_in_a_group)
        stored, stored_times = as_read(tmp_path / "t.parquet")
        assert ([column for column in stored if column[0] != "flag"], stored_times) == (columns, times)
    doses = frame[["dose"]]
    for form in [doses, doses.astype("Float32"), pl.from_pandas(doses), pa.Table.from_pandas(doses), doses.to_numpy()]:
        assert npvar._tables.to_table(form).columns()[0][1][:3].tolist() == [0.1, 0.2, 0.3]


def test_spark_s_timestamps_do_not_overflow(tmp_path):
    days = pa.table({"day": [datetime.datetime(year, 1, 1) for year in (1970, 9999)] * 20})
    pq.write_table(days, tmp_path / "t.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    assert as_read(tmp_path / "t.parquet") == as_read(days)


def test_series_are_aligned_by_their_indexes():
    frame = npvar.simulate(3, 100).data
    series = {"x0": frame.x0, "x1": frame.x1.sort_values(), "x2": frame.x2[5:]}
    assert as_read(series) == as_read(frame[["x0", "x1"]].assign(x2=frame.x2[5:]))
    with pytest.raises(ValueError, match="cannot be aligned"):
        npvar.discover(series | {"x2": frame.x2.to_numpy()})
