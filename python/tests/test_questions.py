"""Series, what-ifs and explanations, as data frames."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import npvar

pytestmark = pytest.mark.filterwarnings("ignore::npvar.NpvarWarning")
GRAPH = "dag { line -> heat -> wear }"


def plant(rows, seed=1):
    rng = np.random.default_rng(seed)
    line = rng.choice(["old", "new"], rows)
    heat = 60 + 5 * (line == "old") + rng.normal(0, 4, rows)
    return pd.DataFrame({"line": line, "heat": heat, "wear": heat / 10 + rng.normal(0, 0.2, rows)})


@pytest.fixture(scope="module")
def sales():
    price, sold = np.random.default_rng(1).normal(size=(2, 600))
    sold[2:] -= 0.8 * price[:-2]
    return pd.DataFrame({"price": price, "sold": sold}, index=pd.date_range("2020-01-01", periods=600))


@pytest.mark.parametrize("index", [lambda days: days, lambda days: days.to_period("D")])
def test_a_time_index_gives_the_order(sales, index):
    found = npvar.discover(sales.set_axis(index(sales.index)).sample(frac=1, random_state=1), lags=2)
    assert found.edges[["from", "to", "lags"]].values.tolist() == [["price", "sold", [2]]]
    assert found.series["time"] == "time" and found.variables == ["price", "sold"]
    assert "price at lag 2" in found.to_text("html") and pickle.loads(pickle.dumps(found)) == found


def test_a_repeated_time_names_its_rows(sales):
    with pytest.raises(ValueError, match="data rows 6 and 601"):
        npvar.discover(pd.concat([sales, sales[5:6]]), lags=2)


def test_an_effect_with_lags_is_a_response(sales):
    response = npvar.effect(sales, "price", "sold", lags=2, from_=0, to=1)
    assert response.status == "estimated" and list(response.steps["lag"]) == [0, 1, 2]
    assert list(response.contrasts["estimate"]) == pytest.approx([0, 0, -0.8], abs=0.3)


def test_what_if_gives_means_draws_and_replays():
    table = plant(2000)
    answer = pickle.loads(pickle.dumps(npvar.what_if(table, {"heat": 66}, graph=GRAPH)))
    wear = answer.variables.set_index("name").loc["wear"]
    assert answer.status == "estimated" and wear["low"] - 0.01 < 6.6 < wear["high"] + 0.01
    assert answer.sample(500)["wear"].mean() == pytest.approx(6.6, abs=0.05)
    row, replayed = table[:1], answer.replay(table[:1])
    assert replayed["line"][0] == row["line"][0]
    assert replayed["wear"][0] - row["wear"][0] == pytest.approx((66 - row["heat"][0]) / 10, abs=0.05)


def test_what_if_shifts_and_scales_what_came_after_the_named_columns():
    table = plant(2000)
    for change, rise in [({"shift": {"heat": 2}}, 0.2), ({"scale": {"heat": 1.02}}, 0.125)]:
        answer = npvar.what_if(table, before="line", **change)
        variables = answer.variables.set_index("name")
        assert variables.loc["wear", "estimate"] - variables.loc["wear", "before"] == pytest.approx(rise, abs=0.02)
        assert set(variables.loc["line", "status"]) == {"unaffected"}
        assert answer.replay(table)["wear"].mean() - table["wear"].mean() == pytest.approx(rise, abs=0.02)


def test_an_undecided_effect_ends_with_the_keyword_that_settles_it():
    table, graph = plant(2000), "dag { line -- heat; heat -> wear; line -> wear }"
    table["wear"] += table["line"] == "old"
    assert str(npvar.effect(table, "heat", "wear", graph=graph)).endswith('`before=["line"]`\n')
    settled = npvar.effect(table, "heat", "wear", before=["line"], from_=60, to=65)
    assert settled.contrasts["estimate"][0] == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("library", [pd, pl])
def test_drivers_come_largest_first(library):
    answer = npvar.drivers(library.DataFrame(plant(2000).to_dict("list")), "wear", graph=GRAPH)
    drivers = pickle.loads(pickle.dumps(answer)).drivers
    assert list(drivers["name"]) == ["heat", "line"]
    assert list(drivers["estimate"]) == pytest.approx([0.65, 0.5], abs=0.07)


def test_a_policy_has_periods_and_a_duration_has_curves():
    rng = np.random.default_rng(1)
    state, year = np.divmod(np.arange(600), 6)
    law = (state % 2 == 0) & (year >= 3)
    panel = {"state": state, "year": year, "law": law, "deaths": rng.normal(state / 10 + year - 2 * law, 0.2)}
    periods = npvar.effect(pd.DataFrame(panel), "law", "deaths", group="state", time="year").periods
    assert list(periods["since"]) == [-3, -2, 0, 1, 2]
    assert list(periods["estimate"]) == pytest.approx([0, 0, -2, -2, -2], abs=0.2)

    arm = rng.integers(2, size=4000)
    life, end = rng.exponential(10 + 10 * arm), rng.uniform(5, 35, 4000)
    trial = pd.DataFrame({"arm": arm, "months": np.minimum(life, end), "died": life <= end})
    assert npvar.effect(trial, "arm", "months", before=[]).status == "not_identified"
    answer = npvar.effect(trial, "arm", "months", before=[], event="died", horizon=20)
    assert list(answer.survival.query("time == 20")["estimate"]) == pytest.approx(np.exp([-2, -1]), abs=0.04)


def test_explain_names_the_fault_in_any_frame():
    rows = {"id": [1, 2], "wear": [9.0, 9.0], "heat": [90.0, 61.0], "line": ["old", "new"]}
    answer = npvar.explain(pl.DataFrame(plant(2000).to_dict("list")), pl.DataFrame(rows), graph=GRAPH)
    assert answer.rows["cause"].to_list() == ["heat", "wear"] and answer.causes.height == 6
    with pytest.raises(ValueError, match="heat"):
        npvar.explain(plant(200), pd.DataFrame(rows).drop(columns="heat"), graph=GRAPH)
