#!/usr/bin/env python3
"""Measure `npvar effect` against simulated interventions, and `npvar check` on true and spoiled graphs.

    python benches/suite/effects.py target/release/npvar

A table has 1,000 rows: three confounders that act along curves, a cause, a mediator, an outcome, a collider and an
instrument. In half of the models the cause is 0 or 1. Each model is drawn ten times, which shows the estimates' spread.
"""

import argparse
import json
import random
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import mean, variance
from typing import Any

import numpy as np

from generate import write_case
from score import read_edges

EDGES = "a>x b>x c>x z>x a>y b>y c>y x>m m>y x>y x>k y>k"
CURVES: list[Callable[[np.ndarray], np.ndarray]] = [
    lambda v: v,
    lambda v: 1.3 * np.tanh(1.5 * v),
    lambda v: 1.3 * np.sin(1.3 * v),
    lambda v: 0.6 * v + 0.4 * np.minimum(v * v, 9),
]
DRAWS = 10


def draw(model: int, seed: int, rows: int, set_to: float | None = None) -> dict[str, np.ndarray]:
    """A table of a model, with the cause as it comes or as it is set."""
    choice, noise = np.random.default_rng(model), np.random.default_rng([model, seed])
    table: dict[str, np.ndarray] = {name: noise.normal(size=rows) for name in "abcz"}
    for child in "xmyk":
        parents = [edge[0] for edge in EDGES.split() if edge[2] == child]
        weights = choice.uniform(0.4, 0.9, len(parents)) * choice.choice([-1, 1], len(parents))
        total = np.sum([w * CURVES[choice.integers(4)](table[p]) for w, p in zip(weights, parents)], axis=0)
        table[child] = total + choice.uniform(0.6, 1.1) * noise.normal(size=rows)
        if child == "x" and set_to is not None:
            table["x"] = np.full(rows, set_to)
        elif child == "x" and model % 2:
            table["x"] = 1.0 * (table["x"] + noise.normal(size=rows) > 0)
    return table


def ask(*words: object) -> tuple[Any, float]:
    started = time.perf_counter()
    output = subprocess.run([*map(str, words), "--format", "json", "--threads", "1"], check=True, capture_output=True)
    return json.loads(output.stdout), time.perf_counter() - started


def save_edges(path: Path, edges: list[tuple[str, str]]) -> Path:
    path.write_text("from,to\n" + "".join(f"{a},{b}\n" for a, b in edges))
    return path


def effects(npvar: str, folder: Path, models: range) -> None:
    graph, path = save_edges(folder / "graph.csv", [(edge[0], edge[2]) for edge in EDGES.split()]), folder / "table.csv"
    for title, options in [("true graph", ["--graph", graph]), ("learned graph", [])]:
        covered, widths, seconds = [], [], np.zeros(2)
        for model in models:
            values = [0.0, 1.0] if model % 2 else np.quantile(draw(model, 0, 200_000)["x"], [0.25, 0.75]).round(2)
            truth = (draw(model, 0, 200_000, values[1])["y"] - draw(model, 0, 200_000, values[0])["y"]).mean()
            contrasts = []
            for seed in range(1, 1 + DRAWS):
                table = draw(model, seed, 1000)
                np.savetxt(path, np.column_stack([*table.values()]), "%.6g", ",", header=",".join(table), comments="")
                question = ["--cause", "x", "--on", "y", "--from", values[0], "--to", values[1]]
                answer, taken = ask(npvar, "effect", path, *question, *options)
                contrasts += answer["contrasts"][:1]
                seconds += [taken, ask(npvar, "discover", path)[1]]
            if len(contrasts) < 2:
                continue
            covered += [contrast["low"] <= truth <= contrast["high"] for contrast in contrasts]
            squared_error = mean(((contrast["high"] - contrast["low"]) / 3.92) ** 2 for contrast in contrasts)
            widths.append((squared_error, variance(contrast["estimate"] for contrast in contrasts)))
        width = (mean(claimed for claimed, _ in widths) / mean(seen for _, seen in widths)) ** 0.5
        print(f"effect, {title}: covers in {np.mean(covered):.1%} of the {len(covered)} it answers, {width:.2f} times as wide as the")
        print(f"  spread calls for, in {seconds[0] / seconds[1]:.1f} times the time of discover")


def checks(npvar: str, folder: Path, seeds: range) -> None:
    for scenario in ["er4-agp", "std-agp", "std-mixed", "std-gauss", "raw-counts", "raw-categories", "raw-gaps"]:
        listed, named_both = [], []
        for seed in seeds:
            table, rng = write_case(folder, scenario, seed), random.Random(seed)
            edges = sorted(read_edges(table.with_suffix(".edges.csv").read_text().splitlines()))
            answer = ask(npvar, "check", table, table.with_suffix(".edges.csv"))[0]
            listed.append(sum(len(answer[kind]) for kind in ("missing", "unsupported", "reversed")))
            removed, added = rng.choice(edges), false_edge(edges, rng)
            spoiled = save_edges(folder / "spoiled.csv", [edge for edge in edges if edge != removed] + [added])
            answer = ask(npvar, "check", table, spoiled)[0]
            pairs = {kind: [{edge["from"], edge["to"]} for edge in answer[kind]] for kind in ("missing", "unsupported")}
            named_both.append(set(removed) in pairs["missing"] and set(added) in pairs["unsupported"])
        print(f"check, {scenario}: {mean(listed):.2f} listed on the true graph; both faults in {mean(named_both):.0%}")


def false_edge(edges: list[tuple[str, str]], rng: random.Random) -> tuple[str, str]:
    """An edge between two variables that none joins, which closes no cycle."""
    while True:
        a, b = rng.sample(sorted({name for edge in edges for name in edge}), 2)
        try:
            read_edges(["from,to", *(f"{cause},{effect}" for cause, effect in [*edges, (a, b)])])
        except ValueError:
            continue
        if (a, b) not in edges:
            return a, b


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("npvar")
    parser.add_argument("--seeds", type=int, nargs=2, default=[1, 20], metavar=("FIRST", "LAST"))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        effects(args.npvar, Path(folder), range(args.seeds[0], args.seeds[1] + 1))
        checks(args.npvar, Path(folder), range(args.seeds[0], args.seeds[1] + 1))


if __name__ == "__main__":
    main()
