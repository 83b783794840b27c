"""How often `what-if`, `explain` and `effect --lags` are right, on models with labels, counts, skew and curves.

    python benches/questions.py target/release/npvar [--seeds 20] [--first-seed 1] [--tunnel FOLDER]

FOLDER has the light tunnel's tables: normal.csv, edges.csv, cases.csv and means.csv.
"""

import argparse
import csv
import json
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Table = dict[str, NDArray[Any]]
ROWS, TRUTH_ROWS, WIDTH, LAGS = 2000, 400_000, 10, 3
CURVES: list[Callable[[Floats], Floats]] = [
    lambda x: x,
    lambda x: 1.5 * np.tanh(x),
    lambda x: 1.5 * np.sin(x),
    lambda x: np.sqrt(1 + 3 * x * x) - 1.8,
]


class Model:
    """A random graph of plain numbers, skewed ones, counts and labels. The first two variables are plain."""

    def __init__(self, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self.kinds = ["plain", "plain", *rng.choice(["plain", "plain", "skewed", "count", "label"], WIDTH - 2)]
        self.parents = [sorted(rng.choice(j, min(j, 2), replace=False)) for j in range(WIDTH)]
        self.sizes = rng.choice([-1, 1], (WIDTH, WIDTH)) * rng.uniform(0.5, 1, (WIDTH, WIDTH))
        self.curves = rng.integers(len(CURVES), size=(WIDTH, WIDTH))
        self.graph = "from,to\n" + "".join(f"x{i},x{j}\n" for j in range(WIDTH) for i in self.parents[j])

    def draw(self, seed: int, rows: int, setting: float | None = None, fault: int | None = None) -> Table:
        """`setting` is that of x1. The variable `fault` has five deviations added to its noise."""
        rng, signals, table = np.random.default_rng([seed, rows]), list[Floats](), Table()
        for j, kind in enumerate(self.kinds):
            parts = (self.sizes[i, j] * CURVES[self.curves[i, j]](signals[i]) for i in self.parents[j])
            mean = sum(parts, np.zeros(rows))
            signal = mean + 0.7 * (rng.normal(size=rows) + 5 * (j == fault))
            values = signal = np.full(rows, setting) if j == 1 and setting is not None else signal
            if kind == "skewed":
                values = np.exp(signal / 2)
            elif kind == "count":
                rate = np.exp(1 + np.tanh(mean))
                values = rng.poisson(rate) + np.ceil(5 * np.sqrt(rate)) * (j == fault)
                signal = np.sqrt(values) - 1.7
            elif kind == "label":
                codes = np.argmax(np.c_[mean, -mean, 0 * mean] + rng.gumbel(size=(rows, 3)), axis=1)
                values, signal = np.array(["a", "b", "c"])[codes], np.array([1.0, -1.0, 0.3])[codes]
            signals.append(signal)
            table[f"x{j}"] = values
        return table


def ask(program: str, words: str, **files: Table | str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            with Path(folder, name).open("w", newline="") as file:
                if isinstance(content, str):
                    file.write(content)
                else:
                    csv.writer(file).writerows([list(content), *zip(*content.values())])
        command = [program, *words.split(), "--format", "json", "--threads", "1"]
        return json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout)


def what_if(program: str, seed: int, option: str) -> dict[str, list[bool]]:
    model = Model(seed)
    table = model.draw(seed, ROWS)
    setting = float(np.quantile(table["x1"], 0.8))
    truth, holds, answered = model.draw(seed, TRUTH_ROWS, setting), [], []
    for own in ask(program, f"what-if table --set x1={setting} {option}", table=table, graph=model.graph)["variables"]:
        true = np.mean(truth[own["name"]] == own["label"] if own["label"] else truth[own["name"]])
        if own["name"] != "x1":
            answered.append(own["status"] in ("estimated", "unaffected"))
            holds += [own["low"] <= true <= own["high"]] if answered[-1] else []
    return {"means that have an answer": answered, "of those, intervals that cover": holds}


def explain(program: str, seed: int, option: str) -> dict[str, list[bool]]:
    model = Model(seed)
    faults = [None] * 5 + [j for j, kind in enumerate(model.kinds) if kind != "label"]
    parts = [model.draw(1000 * seed + k, 100, fault=fault) for k, fault in enumerate(faults)]
    rows = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    answer = ask(program, f"explain table rows {option}", table=model.draw(seed, ROWS), rows=rows, graph=model.graph)
    judged = list(zip(answer["rows"], (fault for fault in faults for _ in range(100))))
    return {
        "ordinary rows called so": [row["ordinary"] for row, fault in judged if fault is None],
        "faults that come first": [row["causes"][0]["name"] == f"x{fault}" for row, fault in judged if fault is not None],
    }


def response(program: str, seed: int, memory: float) -> dict[str, list[bool]]:
    """w moves x and y along curves, and x moves y one step on, by itself and through m."""
    w, x, m, y = np.random.default_rng(seed).laplace(0, 0.7, (4, 1000))
    for t in range(1, 1000):
        w[t] += 0.6 * w[t - 1]
        x[t] += memory * x[t - 1] + np.sin(w[t - 1])
        m[t] += 0.5 * x[t - 1]
        y[t] += 0.5 * y[t - 1] + 0.4 * x[t - 1] + 0.6 * m[t - 1] + np.tanh(w[t - 1])
    truth = [0.0]
    for lag in range(1, LAGS + 1):
        truth.append(0.5 * truth[-1] + 0.4 * memory ** (lag - 1) + (0.3 * memory ** (lag - 2) if lag > 1 else 0))
    answer = ask(program, f"effect table --cause x --on y --lags {LAGS}", table={"w": w, "x": x, "m": m, "y": y})
    holds = [own["low"] <= truth[own["lag"]] * (own["to"] - own["from"]) <= own["high"] for own in answer["contrasts"]]
    return {"steps that have an answer": [bool(own["contrasts"]) for own in answer["steps"]], "intervals that cover": holds}


def tunnel(program: str, folder: Path) -> None:
    files = {name: (folder / f"{name}.csv").read_text() for name in ("normal", "edges", "cases", "means")}
    normal, edges, cases, means = (list(csv.DictReader(text.splitlines())) for text in files.values())
    for name, option in [("true", "--graph edges"), ("learned", "")]:
        rows, errors = ask(program, f"explain normal cases {option}", **files)["rows"], []
        first = np.mean([row["causes"][0]["name"] == case["root_cause"] for row, case in zip(rows, cases)])
        for shift in (shift for shift in means if shift["target"] in ("red", "green", "blue")):
            answer = ask(program, f"what-if normal --set {shift['target']}={shift[shift['target']]} {option}", **files)
            estimates = {own["name"]: own["estimate"] for own in answer["variables"]}
            for child in (edge["to"] for edge in edges if edge["from"] == shift["target"]):
                errors.append(abs(estimates[child] - float(shift[child])) / np.std([float(row[child]) for row in normal]))
        print(f"tunnel, {name} graph: root cause first {first:.1%}; error of the children's means {np.mean(errors):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=lambda path: str(Path(path).resolve()))
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--tunnel", type=Path)
    args = parser.parse_args()
    studies: list[tuple[Callable[..., dict[str, list[bool]]], Any]] = [(response, 0.5), (response, 1.0)]
    studies += [(study, option) for study in (what_if, explain) for option in ("--graph graph", "")]
    for study, option in studies:
        seeds = range(args.first_seed, args.first_seed + args.seeds)
        runs = list(ThreadPoolExecutor().map(study, [args.program] * args.seeds, seeds, [option] * args.seeds))
        shares = "; ".join(f"{name} {np.mean(np.concatenate([run[name] for run in runs])):.1%}" for name in runs[0])
        print(f"{study.__name__} {option}: {shares}", flush=True)
    if args.tunnel:
        tunnel(args.program, args.tunnel)


if __name__ == "__main__":
    main()
