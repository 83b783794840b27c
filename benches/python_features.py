"""The CPU seconds of each feature of the Python package, on one thread, for the tables of `features.py`.

Each is a call of the library on a pandas frame, so no file is read.

    pip install ./python pandas
    RAYON_NUM_THREADS=1 python benches/python_features.py target/release/npvar
"""

import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
from features import BEFORE, SIZES, write_tables

import npvar

ALONE: dict[str, Any] = {"threads": 1, "progress": False}


def features(folder: Path) -> dict[str, Callable[[], object]]:
    names = ["table", "series", "panel", "trial", "edges"]
    table, series, panel, trial, edges = (pd.read_csv(folder / f"{name}.csv") for name in names)
    model = npvar.discover(table, **ALONE)
    model.save_model(folder / "model.json")
    return {
        "`discover`": lambda: npvar.discover(table, **ALONE),
        "with `--report`": lambda: npvar.discover(table, **ALONE).save(folder / "page.html"),
        "with `--bootstrap 20`": lambda: npvar.discover(table, bootstrap=20, **ALONE),
        "with `--lags 2`": lambda: npvar.discover(series, lags=2, **ALONE),
        "`effect`, on a learned graph": lambda: npvar.effect(table, "x10", "x19", **ALONE),
        "`effect --before`": lambda: npvar.effect(table, "x10", "x19", before=BEFORE.split(","), **ALONE),
        "a policy in a panel": lambda: npvar.effect(panel, "law", "y", group="unit", time="year", **ALONE),
        "a duration": lambda: npvar.effect(trial, "arm", "days", event="died", horizon=2, before=["age"], **ALONE),
        "`what-if`": lambda: npvar.what_if(table, {"x10": 0.5}, graph=model, **ALONE),
        "`drivers`": lambda: npvar.drivers(table, "x19", graph=model, **ALONE),
        "`check`": lambda: npvar.check(table, edges, **ALONE),
        "`explain`, with a saved model": lambda: model.explain(table),
        "`predict`, with one": lambda: model.predict(table, "x19"),
        "saving a model": lambda: model.save_model(folder / "again.json"),
        "loading one": lambda: npvar.load(folder / "model.json"),
    }


def seconds(call: Callable[[], object]) -> float:
    started = time.process_time()
    call()
    return time.process_time() - started


def main() -> None:
    warnings.simplefilter("ignore")
    program, columns = str(Path(sys.argv[1]).resolve()), []
    for rows in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            write_tables(program, Path(folder), rows)
            columns.append({name: seconds(call) for name, call in features(Path(folder)).items()})
    for name in columns[0]:
        print(f"| {name} | " + " | ".join(f"{column[name]:.3f}" for column in columns) + " |")


if __name__ == "__main__":
    main()
