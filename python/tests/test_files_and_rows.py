"""What is saved, what counts as a graph, and results that come by row."""

import pickle
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import npvar

pytestmark = pytest.mark.filterwarnings("ignore::npvar.NpvarWarning")


@pytest.fixture(scope="module")
def trial():
    rng = np.random.default_rng(1)
    treated = rng.integers(2, size=400)
    return pd.DataFrame({"t": treated, "y": 10 * treated + rng.normal(size=400)}, [f"p{row}" for row in range(400)])


def test_an_input_is_never_saved_over(trial, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trial.to_csv("t.csv")
    before = (tmp_path / "t.csv").read_bytes()
    found = npvar.discover("t.csv")
    found.save_model("model.json")
    (tmp_path / "link.csv").symlink_to("t.csv")
    monkeypatch.chdir(tmp_path.parent)
    loaded = npvar.load(tmp_path / "model.json")
    for save, name in [(found.save, "t.csv"), (found.save_model, "link.csv"), (loaded.save, "model.json")]:
        with pytest.raises(ValueError, match="this is an input"):
            save(tmp_path / name)
    assert (tmp_path / "t.csv").read_bytes() == before


def test_a_report_has_its_table_s_name_and_no_folder(trial, tmp_path):
    trial.to_csv(tmp_path / "trial.csv")
    of_file = pickle.loads(pickle.dumps(npvar.discover(tmp_path / "trial.csv")))
    page = of_file.to_text("html")
    assert "From trial.csv" in page and 'download="trial-edges.csv"' in page and tmp_path.name not in page
    assert npvar.Npvar().fit(tmp_path / "trial.csv").discovery_.table_name == "trial.csv"
    of_frame = npvar.discover(trial)
    assert 'download="edges.csv"' in of_frame.to_text("html")
    of_frame.table_name = "<i>wave 2"
    assert "wave 2-edges.csv" in of_frame.to_text("html") and "<i>" not in of_frame.to_text("html")


def test_a_save_that_fails_leaves_the_old_file(tmp_path):
    (tmp_path / "report.html").write_text("whole")
    program = (
        "import npvar, resource; found = npvar.discover(npvar.simulate(3).data);"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)); found.save('report.html')"
    )
    run = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "OSError: report.html" in run.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["whole"]


def test_results_by_row_keep_the_index(trial):
    model, rows = npvar.discover(trial, first="t"), trial[::-40]
    by_row = [model.predictions(rows, "y"), model.replay(rows, {"t": 1}), model.explain(rows).rows]
    by_row += [npvar.what_if(trial, {"t": 1}, graph=model).replay(rows), npvar.explain(trial, rows, graph=model).rows]
    assert all(result.index.equals(rows.index) for result in by_row)
    assert ((by_row[0].prediction > 5) == rows.t).all()
    assert model.explain(rows).causes.query("name == 'y'").value.to_dict() == rows.y.to_dict()
    assert npvar.effect(trial, "t", "y", graph=model, rows=True).row_effects.index.equals(trial.index)


def test_a_missing_value_among_ones_stays_missing(trial):
    explained = npvar.explain(trial, {"t": [1, None], "y": [10.1, 9.9]}, graph="t -> y")
    assert list(explained.rows.ordinary) == [True, True]


def test_each_form_of_a_graph_is_read(tmp_path):
    nx.write_edgelist(nx.DiGraph([("t", "y")]), tmp_path / "edges{1}.txt")
    gml = 'graph[directed 1 node[id "t" label "t"] node[id "y" label "y"] edge[source "t" target "y"]]'
    marked = pd.DataFrame({"from": ["t"], "to": ["y"], "decided": ["TRUE"], "confounded": ["false"]})
    for graph in [gml, "y <- t", str(tmp_path / "edges{1}.txt"), marked]:
        assert npvar.compare(graph, [("t", "y")])["arrow_recall"] == 1
    with pytest.raises(ValueError, match="confounded"):
        npvar.shd(marked.assign(confounded="perhaps"), gml)
    with pytest.raises(FileNotFoundError):
        npvar.shd("absent[1].dot", gml)
