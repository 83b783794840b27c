"""Frames and arrays mean what they mean in their own libraries, and give the command line's result."""

import datetime
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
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
        tmp_path / "t.csv",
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
        with pytest.warns(npvar.NpvarWarning, match='"day" is left out'):
            found = npvar.discover(form, categorical="code", missing_code=-9, **options)
        columns = json.loads(found.to_text("json"))["table"]["columns"]
        assert [(column["kind"], column["labels"], column["missing"]) for column in columns] == [
            ("ordered", sizes, 10),
            ("labels", ["1", "2", "3"], 10),
            ("labels", [], 0),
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
