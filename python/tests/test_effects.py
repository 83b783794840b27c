"""Effects as data frames, with any regressor; and results that a release stored."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

import npvar

pytestmark = pytest.mark.filterwarnings("ignore::npvar.NpvarWarning")
GRAPH = "dag { z -> t; z -> y; g -> y; t -> y }"


@pytest.fixture(scope="module")
def study():
    rng = np.random.default_rng(1)
    z, g = rng.normal(size=2000), rng.choice(["a", "b"], 2000)
    t = rng.random(2000) < 1 / (1 + np.exp(-z))
    return pd.DataFrame({"z": z, "g": g, "t": t, "y": 10 + z + t * (1 + 2 * (g == "b")) + rng.normal(size=2000)})


def test_subgroups_ratios_and_rows_come_as_frames(study):
    answer = npvar.effect(study, "t", "y", graph=GRAPH, by="g", rows=True)
    assert answer.status == "estimated" and answer.contrasts["ratio"][0] == pytest.approx(1.2, abs=0.03)
    assert list(answer.subgroups["value"]) == ["a", "b"]
    assert list(answer.subgroups["estimate"]) == pytest.approx([1, 3], abs=0.25)
    assert np.abs(answer.row_effects - (1 + 2 * (study.g == "b"))).mean() < 0.25
    assert pickle.loads(pickle.dumps(answer)) == answer


def test_any_estimators_do_the_two_regressions(study):
    answer = npvar.effect(study, "t", "y", graph=GRAPH, regressor=(LinearRegression(), LogisticRegression()))
    assert answer.contrasts["estimate"][0] == pytest.approx(2, abs=0.2)
    assert answer != npvar.effect(study, "t", "y", graph=GRAPH)


def test_without_an_answer_there_is_no_number(study):
    answer = npvar.effect(study.drop(columns="z"), "t", "y", graph=GRAPH.replace("{", "{ z [latent];"))
    assert answer.status == "not_identified" and len(answer.contrasts) == 0 and str(answer).startswith("No answer")


def test_released_pickles_open_whole():
    found, effect, check = pickle.loads((Path(__file__).parent / "stored" / "results.pickle").read_bytes())
    assert len(found.edges) == found.to_networkx().number_of_edges() > 0 and "<figure" in found.to_text("html")
    assert effect.status == "estimated" and len(effect.contrasts) > 0 and str(effect).startswith("Setting")
    assert list(check.missing.columns) == ["from", "to", "evidence"]
