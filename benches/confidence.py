"""Fit the weights of `src/result/support.rs` and `evidence.rs`, and judge them on sources that were left out of the fit.

    python benches/confidence.py target/release/npvar FOLDER [FOLDER ...] [--simulated FOLDER]

A table counts if NAME.tiers.txt or NAME.edges.csv stands beside it. Tiers judge only directions, and `sources.csv`, in the
folder above, gives each such table's credit; those that it lacks are one source. Graphs whose names differ only in a last
number are one source too. Simulated tables are in every fit, with less weight. The manual's figures use those of
`benches/suite/generate.py FOLDER --seeds 101 102 103`. The terms of a direction depend on the support, so run it again after a
change to those weights.
"""

import argparse
import csv
import json
import re
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
SUPPORT = ["z_score", "explained", "indirect", "cancelled", "residual_pairs", "residual_dependence", "hidden_cause"]
PRIOR = ["fewer_values", "heap", "even_levels", "fewer_gaps"]
DIRECTION = [*PRIOR, "lead", "collider", "exact_lead", "exact_collider"]
MOST_PRIOR, DECIDING_CONFIDENCE, DECIDING_SUPPORT = 1.7, 0.85, 0.7
# What an edge counts for, and the edges of one source past which each counts for less.
WEIGHTS, MOST_EDGES = {"tiers": 1.0, "graphs": 0.5, "simulated": 0.2}, 200


class Case(NamedTuple):
    """One edge, for one of the two models."""

    kind: str
    source: str
    terms: list[float]
    held: float  # the term whose weight is held at 1
    is_true: bool


def cases_of(program: str, table: Path, is_simulated: bool) -> tuple[list[Case], list[Case]]:
    """Those for the support, and those for the direction."""
    words = [program, "discover", str(table), "--format", "json", "--threads", "1"]
    edges = json.loads(subprocess.run(words, capture_output=True, check=True).stdout)["edges"]
    if (tiers := table.with_suffix(".tiers.txt")).exists():
        lines = [line.split() for line in tiers.read_text().splitlines()[2:]]
        tier = {name: int(number) for number, *names in lines for name in names}
        truth = {(a, b) for a in tier for b in tier if tier[a] < tier[b]}
        credits = csv.DictReader((table.parent.parent / "sources.csv").read_text().splitlines())
        kind, source = "tiers", next((row["credit"] for row in credits if row["table"] == table.stem), "others")
    else:
        truth = {(row["from"], row["to"]) for row in csv.DictReader(table.with_suffix(".edges.csv").open())}
        kind, source = "simulated" if is_simulated else "graphs", re.sub(r"[-.]\d+$", "", table.stem)
    supports, directions = [], []
    for edge in edges:
        ends, evidence = (edge["from"], edge["to"]), edge.get("evidence")
        is_there = ends in truth or ends[::-1] in truth
        if kind != "tiers":
            supports.append(Case(kind, source, [1, *(edge["support_terms"][term] for term in SUPPORT)], 0, is_there))
        if evidence and is_there:
            directions.append(Case(kind, source, [evidence[term] for term in DIRECTION], evidence["exact_graph"], ends in truth))
    return supports, directions


def log_odds_of(terms: Floats, weights: Floats, prior_terms: int) -> tuple[Floats, Floats]:
    """The log odds, and their slope in each weight. The first terms are a prior, whose sum is bounded."""
    prior = terms[:, :prior_terms] @ weights[:prior_terms]
    slopes = terms.copy()
    slopes[abs(prior) > MOST_PRIOR, :prior_terms] = 0
    return np.clip(prior, -MOST_PRIOR, MOST_PRIOR) + terms[:, prior_terms:] @ weights[prior_terms:], slopes


def fit(cases: list[Case], prior_terms: int) -> Floats:
    """A logistic regression with a ridge, by ever shorter steps of Fisher's scoring."""
    terms, held = np.array([case.terms for case in cases]), np.array([case.held for case in cases])
    is_true, sizes = np.array([case.is_true for case in cases]), Counter(case.source for case in cases)
    counts = np.array([WEIGHTS[case.kind] * min(1, MOST_EDGES / sizes[case.source]) for case in cases])
    weights, ridge = np.zeros(terms.shape[1]), 0.2
    for step in range(60):
        log_odds, slopes = log_odds_of(terms, weights, prior_terms)
        probability = 1 / (1 + np.exp(-log_odds - held))
        curvature = (slopes.T * counts * probability * (1 - probability)) @ slopes + ridge * np.eye(len(weights))
        weights += np.linalg.solve(curvature, slopes.T @ (counts * (is_true - probability)) - ridge * weights) / (1 + step / 10)
    return weights


def left_out(cases: list[Case], kind: str, prior_terms: int = 0) -> tuple[Floats, NDArray[np.bool_]]:
    """The probability and the truth of each case of a kind, by the weights of all other sources."""
    log_odds, truths = [], []
    for source in sorted({case.source for case in cases if case.kind == kind}):
        weights = fit([case for case in cases if case.source != source], prior_terms)
        own = [case for case in cases if case.source == source]
        log_odds += list(log_odds_of(np.array([case.terms for case in own]), weights, prior_terms)[0] + [case.held for case in own])
        truths += [case.is_true for case in own]
    return 1 / (1 + np.exp(-np.array(log_odds))), np.array(truths)


def report(title: str, probability: Floats, is_true: NDArray[np.bool_], threshold: float) -> None:
    passed = is_true[probability >= threshold]
    print(f"{title}, left out: {is_true.sum()} of {len(is_true)} right; at {threshold} or more, {passed.sum()} of {len(passed)}")
    for third in np.array_split(np.argsort(probability), 3):
        print(f"    mean probability {probability[third].mean():.2f}, share right {is_true[third].mean():.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("program")
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--simulated", type=Path)
    args = parser.parse_args()
    tables = [table for folder in filter(None, [*args.folders, args.simulated]) for table in sorted(folder.glob("*.csv"))]
    tables = [table for table in tables if any(table.with_suffix(end).exists() for end in (".tiers.txt", ".edges.csv"))]
    both = list(ThreadPoolExecutor().map(lambda table: cases_of(args.program, table, table.parent == args.simulated), tables))
    supports, directions = ([case for own in both for case in own[k]] for k in (0, 1))
    for names, weights in [(["intercept", *SUPPORT], fit(supports, 0)), (DIRECTION, fit(directions, len(PRIOR)))]:
        print("weights:", ", ".join(f"{name} {weight:.2f}" for name, weight in zip(names, weights)))
    report("support", *left_out(supports, "graphs"), DECIDING_SUPPORT)
    for kind in ("tiers", "graphs"):
        probability, is_right = left_out(directions, kind, len(PRIOR))
        report(f"directions in {kind}", np.maximum(probability, 1 - probability), (probability >= 0.5) == is_right, DECIDING_CONFIDENCE)


if __name__ == "__main__":
    main()
