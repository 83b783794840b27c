#!/usr/bin/env python3
"""Time the regressors and the table reader beside their peers, in one run, on one core of Linux.

    pip install numpy pandas scikit-learn statsmodels
    python benches/peers.py

Each side gets the same rows and the same bandwidth or k, and the predictions must agree.
"""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.neighbors import KNeighborsRegressor
from statsmodels.nonparametric.kernel_regression import KernelReg
from threadpoolctl import threadpool_limits

Matrix = NDArray[np.float64]

ROWS = 5000
NEIGHBOURS = 20
BANDWIDTHS = {1: 0.2, 3: 0.5, 10: 1.2}  # by the number of predictors
TOLERANCE = 1e-6
REPEATS = 3
LONG_SECONDS = 1.5  # a peer that takes longer is timed once


@dataclass(frozen=True)
class Problem:
    x: Matrix
    y: Matrix
    queries: Matrix
    bandwidth: float


def draw(predictors: int, targets: int) -> Problem:
    """Predictors in standard units, which is what the crate measures distances in."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(ROWS, predictors))
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    y = np.sin(x @ rng.normal(size=(predictors, targets))) + rng.normal(size=(ROWS, targets))
    return Problem(x, y, rng.uniform(-2, 2, size=(ROWS, predictors)), BANDWIDTHS[predictors])


def kernel_reg(kind: str, problem: Problem) -> Matrix:
    width = problem.x.shape[1]
    models = (KernelReg(y, problem.x, "c" * width, kind, [problem.bandwidth] * width) for y in problem.y.T)
    return np.column_stack([model.fit(problem.queries)[0] for model in models])


def numpy_nadaraya_watson(queries_at_once: int, problem: Problem) -> Matrix:
    """One product for the distances, weights in place, and one product for all targets."""
    x, queries = problem.x / problem.bandwidth, problem.queries / problem.bandwidth
    half_squares = 0.5 * (x * x).sum(axis=1)
    blocks = []
    for block in np.array_split(queries, len(queries) // queries_at_once):
        weights = block @ x.T
        weights -= half_squares
        np.exp(weights, out=weights)
        blocks.append(weights @ problem.y / weights.sum(axis=1, keepdims=True))
    return np.concatenate(blocks)


def nearest_neighbours(problem: Problem) -> Matrix:
    return np.asarray(KNeighborsRegressor(NEIGHBOURS).fit(problem.x, problem.y).predict(problem.queries))


PEERS: list[tuple[str, str, Callable[[Problem], Matrix]]] = [
    ("constant", "statsmodels, local constant", partial(kernel_reg, "lc")),
    ("linear", "statsmodels, local linear", partial(kernel_reg, "ll")),
    ("constant", "NumPy, all queries at once", partial(numpy_nadaraya_watson, ROWS)),
    ("constant", "NumPy, tiled for the cache", partial(numpy_nadaraya_watson, 50)),
    ("knn", "scikit-learn kNN", nearest_neighbours),
]


def time_peer(job: Callable[[], Matrix]) -> tuple[float, Matrix]:
    times: list[float] = []
    while True:
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
        if len(times) == REPEATS or min(times) > LONG_SECONDS:
            return min(times), result


def time_ours(*arguments: object) -> float:
    command = ["cargo", "bench", "--quiet", "--features", "cli", "--bench", "timer", "--", *map(str, arguments)]
    return float(subprocess.run(command, cwd=Path(__file__).parent, stdout=subprocess.PIPE, check=True).stdout)


def save(path: Path, values: Matrix, digits: str = "%.17g") -> None:
    np.savetxt(path, values, digits, ",", header=",".join(f"x{j}" for j in range(values.shape[1])), comments="")


def show(peer: str, case: str, theirs: float, ours: float) -> None:
    print(f"{peer:28} {case:26} peer {theirs:8.4f} s   npvar {ours:7.4f} s   ratio {theirs / ours:7.1f}", flush=True)


def compare_regressors(folder: Path) -> None:
    for (job, name, peer), predictors, targets in product(PEERS, BANDWIDTHS, [1, 20]):
        problem = draw(predictors, targets)
        for file, values in [("x.csv", problem.x), ("y.csv", problem.y), ("queries.csv", problem.queries)]:
            save(folder / file, values)
        ours = time_ours(job, folder, NEIGHBOURS if job == "knn" else problem.bandwidth)
        theirs, expected = time_peer(partial(peer, problem))
        bounded = expected.clip(problem.y.min(axis=0), problem.y.max(axis=0))  # as the crate's predictions are
        difference = np.abs(pd.read_csv(folder / "predictions.csv").to_numpy() - bounded).max()
        if not difference < TOLERANCE:
            sys.exit(f"{name}, {predictors} predictors: the predictions differ by {difference}")
        show(name, f"{predictors} predictors, {targets} targets", theirs, ours)


def compare_readers(table: Path) -> None:
    for rows in [100_000, 1_000_000]:
        save(table, np.random.default_rng(0).normal(size=(rows, 20)), "%.6f")
        theirs, _ = time_peer(lambda: pd.read_csv(table))
        show("pandas.read_csv", f"{rows:,} x 20", theirs, time_ours("read", table))


def main() -> None:
    warnings.simplefilter("ignore", FutureWarning)
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])  # pandas reads on every core that it may use
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        compare_readers(Path(folder) / "table.csv")
        compare_regressors(Path(folder))


if __name__ == "__main__":
    main()
