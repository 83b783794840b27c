"""The manual's example of scoring a partitioned folder, on a local cluster."""

import re
from pathlib import Path

import pandas as pd
from dask.distributed import Client, LocalCluster

import npvar

PAGE = Path(__file__).parents[2] / "docs" / "root-causes.md"


def test_workers_score_each_partition_as_one_process_scores_all_rows(tmp_path):
    table = pd.DataFrame(npvar.simulate(4, graph="chain")[0])
    table.columns = [f"x{k}" for k in range(4)]
    model, rows = npvar.discover(table), table[:600].copy()
    rows.loc[::50, "x2"] += 20
    model.save_model(tmp_path / "model.json")
    (tmp_path / "rows").mkdir()
    for part in range(3):
        rows[200 * part : 200 * (part + 1)].to_parquet(tmp_path / "rows" / f"{part}.parquet", index=True)

    example = {}
    exec(re.search(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)[1], example)  # noqa: S102
    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster, Client(cluster):
        example["score_folder"](tmp_path / "model.json", tmp_path / "rows", tmp_path / "scores")

    scores, expected = pd.read_parquet(tmp_path / "scores").sort_index(), model.explain(rows).rows
    assert list(scores.ordinary) == list(expected.ordinary) and list(scores.cause) == list(expected.cause)
    assert set(scores.cause[::50]) == {"x2"} and not scores.ordinary[::50].any()
