"""Results, the manual's examples, and long runs."""

import pickle
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import npvar

pytestmark = pytest.mark.filterwarnings("ignore::npvar.NpvarWarning")
LONG_RUN = "npvar.discover(npvar.simulate(20, 2000, edges=60).data, bootstrap=100_000, progress=True)"


@pytest.fixture(scope="module")
def sample():
    return npvar.simulate(4, graph="chain")


def test_the_manual_s_examples_run(tmp_path, monkeypatch):
    blocks = re.findall(r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/python.md").read_text(), re.DOTALL)
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(blocks), names)  # noqa: S102
    assert names["found"].to_networkx().has_edge("quit", "weight") and (tmp_path / "report.html").exists()
    assert names["answer"].contrasts["low"][0] < 3 < names["answer"].contrasts["high"][0]


def test_a_result_is_saved_in_the_format_of_its_name_and_read_back(sample, tmp_path):
    found = npvar.discover(sample.data)
    for name in ["g.csv", "g.json", "g.dagitty", "g.tetrad"]:
        found.save(tmp_path / name)
        assert npvar.shd(tmp_path / name, sample.edges) == 0
    assert npvar.compare(found.to_networkx(), found.edges)["arrow_recall"] == 1
    assert (npvar.shd([("x1", "x0")], sample.edges), npvar.sid(found, sample.edges)) == (3, 0)
    assert found.to_networkx()["x0"]["x1"]["sign"] == "+" and "<svg" in found._repr_html_()


def test_results_pickle(sample):
    found = npvar.discover(sample.data)
    results = [found, npvar.effect(sample.data, "x0", "x1", graph=found), npvar.check(sample.data, "dag { x0 -> x2 }")]
    assert pickle.loads(pickle.dumps(results)) == results
    assert pickle.loads(pickle.dumps(found)).to_text("svg") == found.to_text("svg")
    assert list(results[2].unsupported["to"]) == ["x2"] and len(results[2].missing) == 3


def test_a_check_ranks_its_objections_and_mends_the_graph(sample):
    check = npvar.check(sample.data, "dag { x0 -> x2 }")
    assert sorted(check.objections["fault"]) == ["missing", "missing", "missing", "unsupported"]
    assert check.objections["evidence"].is_monotonic_decreasing
    assert len(npvar.check(sample.data, check.mended).objections) == 0


def test_diagnostics_are_warnings_at_the_caller_s_line(sample):
    with pytest.warns(npvar.NpvarWarning, match="determine each other") as caught:
        npvar.discover(sample.data.assign(copy=sample.data["x0"]))
    assert {warning.filename for warning in caught} == {__file__}


def test_other_threads_run_meanwhile():
    data = npvar.simulate(12, 1000).data
    worker = threading.Thread(target=lambda: npvar.discover(data, bootstrap=40))
    worker.start()
    turns = 0
    while worker.is_alive():
        turns += sys._current_frames().get(worker.ident, sys._getframe()).f_code.co_name == "discover"
        worker.join(0.001)
    assert turns > 20


def test_a_long_run_shows_progress_and_stops_on_ctrl_c():
    script = f"import npvar, signal; signal.signal(signal.SIGINT, signal.default_int_handler); {LONG_RUN}"
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) as run:
        assert run.stderr.read(7) == b"\rnpvar:"
        run.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in run.stderr.read()


def test_numpy_alone_is_enough():
    hidden = "import sys; sys.modules.update(dict.fromkeys(['pandas', 'polars', 'sklearn', 'networkx']))"
    script = f"{hidden}; import npvar; print(*npvar.discover(npvar.simulate(3, graph='chain').data).edges['from'])"
    assert sorted(subprocess.check_output([sys.executable, "-c", script], text=True).split()) == ["x0", "x1"]


def test_the_simulator_follows_a_given_graph():
    data, edges = npvar.simulate(graph=[("a", "b")], rows=500, mechanism="linear", noise_variance=(0.1, 0.2))
    assert edges == [("a", "b")] and abs(np.corrcoef(data["a"], data["b"])[0, 1]) > 0.3
