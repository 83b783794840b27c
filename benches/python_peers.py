#!/usr/bin/env python3
"""Time the Python package beside causal-learn's PC and lingam's DirectLiNGAM, in one run, on one core of Linux.

    pip install ./python causal-learn lingam
    python benches/python_peers.py
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean, median

import numpy as np
from causallearn.search.ConstraintBased.PC import pc
from lingam import DirectLiNGAM
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

import npvar

Matrix = NDArray[np.float64]
SUITE = Path(__file__).parent / "suite"


def ours(values: Matrix) -> Matrix:
    matrix = np.zeros((values.shape[1],) * 2)
    for cause, effect in npvar.discover(values).edges[["from", "to"]].to_numpy():
        matrix[int(cause[1:]), int(effect[1:])] = 1
    return matrix


def peer_pc(values: Matrix) -> Matrix:
    """An undirected edge is 1 both ways."""
    return np.asarray(pc(values, 0.01, show_progress=False).G.graph == -1, dtype=float)


def peer_lingam(values: Matrix) -> Matrix:
    return np.asarray(DirectLiNGAM().fit(values).adjacency_matrix_.T != 0, dtype=float)


def shd(found: Matrix, truth: Matrix) -> float:
    """An undirected edge on a true adjacency counts a half."""
    differs = (found != truth) | (found != truth).T
    return float(differs.sum() - (found * found.T * (truth + truth.T)).sum() / 2) / 2


def case(folder: Path, name: str, seed: int, rows: int) -> tuple[Matrix, Matrix]:
    options = f"--only {name} --seeds {seed} --rows {rows}".split()
    subprocess.run([sys.executable, SUITE / "generate.py", folder, *options], check=True)
    values, truth = np.loadtxt(folder / f"{name}.{seed}.csv", delimiter=",", skiprows=1), np.zeros((20, 20))
    for line in (folder / f"{name}.{seed}.edges.csv").read_text().replace("x", "").split()[1:]:
        truth[tuple(map(int, line.split(",")))] = 1
    return values, truth


def timed(job: Callable[[], object]) -> float:
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


def beside_peers(folder: Path) -> None:
    for name in ["std-agp", "std-linear"]:
        cases = [case(folder, name, seed, 1000) for seed in range(1, 21)]
        for title, method in [("npvar", ours), ("PC", peer_pc), ("DirectLiNGAM", peer_lingam)]:
            errors, times = [], []
            for values, truth in cases:
                started = time.perf_counter()
                found = method(values)
                times.append(time.perf_counter() - started)
                errors.append(shd(found, truth))
            print(f"{name:12} {title:14} SHD {mean(errors):5.1f}   {median(times):6.3f} s", flush=True)


def beside_rust(folder: Path) -> None:
    values, _ = case(folder, "std-linear", 1, 1_000_000)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    in_python = min(timed(partial(npvar.discover, values)) for _ in range(3))
    grown = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024
    command = ["cargo", "bench", "--quiet", "--features", "cli", "--bench", "timer", "--", "discover"]
    in_rust = float(subprocess.check_output([*command, str(folder / "std-linear.1.csv")], cwd=SUITE))
    print(f"1,000,000 x 20: {in_python:.2f} s in Python, {in_rust:.2f} s in Rust; the peak grew by {grown:.0f} MB")


def main() -> None:
    warnings.simplefilter("ignore")
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        beside_peers(Path(folder))
        beside_rust(Path(folder))


if __name__ == "__main__":
    main()
