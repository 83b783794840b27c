"""A model that is stored and served."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import npvar

pytestmark = pytest.mark.filterwarnings("ignore::npvar.NpvarWarning")


def shop(rows, seed=1):
    rng = np.random.default_rng(seed)
    region, is_open = rng.choice(["north", "south", "west"], rows), rng.random(rows) < 0.7
    day = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 700, rows), unit="D")
    visits = 3 * (region == "south") + 2 * is_open + rng.normal(size=rows)
    sales = np.where(rng.random(rows) < 0.05, np.nan, 2 * visits + rng.normal(size=rows))
    return pd.DataFrame({"region": region, "open": is_open, "day": day, "visits": visits, "sales": sales})


def learn(rows):
    return npvar.discover(shop(rows), first=["region", "open", "day"], last="sales")


@pytest.fixture(scope="module")
def model():
    return learn(1000)


def test_a_pickle_and_a_file_give_the_same_numbers(model, tmp_path):
    model.save_model(tmp_path / "model.json")
    rows = shop(200, seed=2)
    for loaded in [pickle.loads(pickle.dumps(model)), npvar.load(tmp_path / "model.json")]:
        assert loaded == model and loaded.explain(rows) == model.explain(rows)
        assert np.array_equal(loaded.predict(rows, "sales"), model.predict(rows, "sales"))
        assert loaded.sample(50, set={"region": "west"}, seed=3).equals(model.sample(50, set={"region": "west"}, seed=3))
        assert loaded.replay(rows, {"open": True}).equals(model.replay(rows, {"open": True}))
        assert "Plots need the table" in loaded.to_text("html")
    assert "Plots need the table" not in model.to_text("html")
    command = [sys.executable, "-m", "npvar", "sample", tmp_path / "model.json", "--rows", "5"]
    assert subprocess.check_output(command, text=True).count("\n") == 6


def test_a_pickle_does_not_grow_with_the_rows(model):
    assert len(pickle.dumps(learn(20_000))) < 1.3 * len(pickle.dumps(model))


def test_a_stored_pickle_still_scores():
    model = pickle.loads((Path(__file__).parent / "stored" / "model.pickle").read_bytes())
    assert model.score({"x0": 0.1, "x1": 0.2, "x2": 8}).causes[0].name == "x2"


def test_predictions_need_only_the_parents(model):
    assert model.predict({"visits": [1.0, None]}, "sales") == pytest.approx([2, np.nan], abs=0.2, nan_ok=True)
    assert isinstance(model.predictions(pl.DataFrame({"visits": [1.0]}), "sales"), pl.DataFrame)
    regions = model.predictions(shop(3), "region")
    assert regions.filter(like="probability_").sum(axis=1).to_numpy() == pytest.approx(1)
    assert list(model.predict(shop(3), "region")) == list(regions["prediction"])
    with pytest.raises(ValueError, match="visits"):
        model.predict({"open": [True]}, "sales")


def test_one_row_scores_as_it_does_in_a_frame(model):
    rows = shop(100, seed=2)
    rows.loc[0, "visits"], rows.loc[1, "region"] = np.inf, "east"
    with ThreadPoolExecutor(4) as pool:
        scored = list(pool.map(model.score, [row for _, row in rows.iterrows()]))
    causes = model.explain(rows).causes
    assert [row.causes[0].surprise for row in scored] == list(causes[causes["rank"] == 1]["surprise"])
    assert [(row.ordinary, row.causes[0].value) for row in scored[:2]] == [(False, np.inf), (False, "east")]
    with pytest.raises(ValueError, match="missing from the row"):
        model.score({"visits": 1})


def test_a_damaged_file_is_refused(model, tmp_path):
    model.save_model(tmp_path / "model.json")
    model.save(tmp_path / "graph.json")
    (tmp_path / "cut.json").write_bytes((tmp_path / "model.json").read_bytes()[:-100])
    for name, message in [("graph.json", "only a graph"), ("cut.json", "EOF")]:
        with pytest.raises(ValueError, match=message):
            npvar.load(tmp_path / name)
