"""Fit the weights of `src/model/evidence.rs`, and judge them on tables that were left out of the fit.

    python benches/confidence.py target/release/npvar FOLDER [FOLDER ...]

A table in the folders counts if NAME.tiers.txt or NAME.edges.csv stands beside it. Tables with tiers are real, and are
left out a source at a time: `sources.csv`, in the folder above them, gives each one's credit, and those that it lacks
are one source. The others are simulated, and are in every fit with less weight.
"""

import csv
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
PRIOR = ["fewer_values", "heap", "even_levels", "fewer_gaps"]
FITTED = [*PRIOR, "lead", "collider", "exact_lead", "exact_collider"]
MOST_PRIOR, DECIDING_CONFIDENCE, WEIGHT_OF_SIMULATED = 1.7, 0.85, 0.2


class Edge(NamedTuple):
    source: str  # empty for a simulated table
    terms: list[float]
    held: float  # the term whose weight is held at 1
    is_right: bool


def edges_of(program: str, table: Path) -> list[Edge]:
    words = [program, "discover", str(table), "--format", "json", "--threads", "1"]
    result = subprocess.run(words, capture_output=True, check=True)
    tiers, source = table.with_suffix(".tiers.txt"), ""
    if tiers.exists():
        lines = [line.split() for line in tiers.read_text().splitlines()[2:]]
        tier = {name: int(number) for number, *names in lines for name in names}
        truth = {(a, b) for a in tier for b in tier if tier[a] < tier[b]}
        credits = csv.DictReader((table.parent.parent / "sources.csv").read_text().splitlines())
        source = next((row["credit"] for row in credits if row["table"] == table.stem), "others")
    else:
        truth = {(row["from"], row["to"]) for row in csv.DictReader(table.with_suffix(".edges.csv").open())}
    edges = []
    for edge in json.loads(result.stdout)["edges"]:
        ends, evidence = (edge["from"], edge["to"]), edge.get("evidence")
        if evidence and (ends in truth or ends[::-1] in truth):
            edges.append(Edge(source, [evidence[term] for term in FITTED], evidence["exact_graph"], ends in truth))
    return edges


def fit(edges: list[Edge]) -> Floats:
    """A logistic regression with no intercept, since an edge and its reverse must have opposite odds."""
    terms, held = np.array([edge.terms for edge in edges]), np.array([edge.held for edge in edges])
    is_right = np.array([edge.is_right for edge in edges])
    counts = np.array([1 if edge.source else WEIGHT_OF_SIMULATED for edge in edges])
    weights = np.zeros(len(FITTED))
    for _ in range(30):
        chance = 1 / (1 + np.exp(-terms @ weights - held))
        curvature = (terms.T * counts * chance * (1 - chance)) @ terms + np.eye(len(FITTED))
        weights += np.linalg.solve(curvature, terms.T @ (counts * (is_right - chance)) - weights)
    return weights


def log_odds(edge: Edge, weights: Floats) -> float:
    parts = weights * edge.terms
    return float(np.clip(parts[: len(PRIOR)].sum(), -MOST_PRIOR, MOST_PRIOR) + parts[len(PRIOR) :].sum() + edge.held)


def main() -> None:
    program, *folders = sys.argv[1:]
    tables = [table for folder in folders for table in sorted(Path(folder).glob("*.csv"))]
    tables = [table for table in tables if any(table.with_suffix(end).exists() for end in (".tiers.txt", ".edges.csv"))]
    edges = [edge for own in ThreadPoolExecutor().map(edges_of, [program] * len(tables), tables) for edge in own]
    print("weights:", ", ".join(f"{term} {weight:.2f}" for term, weight in zip(FITTED, fit(edges))))

    judged = []
    for source in {edge.source for edge in edges} - {""}:
        weights = fit([edge for edge in edges if edge.source != source])
        judged += [(log_odds(edge, weights), edge.is_right) for edge in edges if edge.source == source]
    odds, was_right = np.array(sorted(judged, key=lambda pair: abs(pair[0]))).T
    confidence, is_right = 1 / (1 + np.exp(-abs(odds))), (odds >= 0) == was_right
    decided = is_right[confidence >= DECIDING_CONFIDENCE]
    print(f"left out: {is_right.sum()} of {len(is_right)} edges right; of the decided, {decided.sum()} of {len(decided)}")
    for third in np.array_split(np.arange(len(odds)), 3):
        print(f"mean confidence {confidence[third].mean():.2f}, share right {is_right[third].mean():.2f}")


if __name__ == "__main__":
    main()
