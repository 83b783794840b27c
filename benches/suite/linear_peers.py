#!/usr/bin/env python3
"""Time `discover` beside two fast linear searches, in one run on one core of Linux: FLOP, and BOSS of andrey-core.

    pip install flopsearch andrey-core
    python benches/suite/linear_peers.py target/release/npvar

Our time is that of the whole process, and theirs that of the call alone.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path
from statistics import mean, median

import andrey
import flopsearch
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from score import make_case, measure, read_edges
from tables import command, header, row

Marks = NDArray[np.bool_]
# The scenario, its rows and columns, and the seeds.
CASES = [(name, 1000, 20, range(201, 221)) for name in ("std-agp", "std-linear", "std-gauss")]
CASES += [("std-agp", 1000, 100, range(201, 204))]


def flop(values: NDArray[np.float64]) -> Marks:
    """An undirected edge is true both ways."""
    return np.asarray(flopsearch.flop(values, 2.0, restarts=0)) > 0


def boss(values: NDArray[np.float64]) -> Marks:
    return andrey.boss(values, lambda_value=2.0).structure.to_numpy() == 1


def shd(found: Marks, truth: Marks) -> float:
    """An undirected edge on a true adjacency counts a half."""
    differs = (found != truth) | (found != truth).T
    return float(differs.sum() - (found & found.T & (truth | truth.T)).sum() / 2) / 2


def peer_runs(table: Path) -> list[tuple[float, float]]:
    """Each peer's SHD and CPU seconds."""
    names, values = table.read_text().split("\n", 1)[0].split(","), np.loadtxt(table, delimiter=",", skiprows=1)
    truth, runs = np.zeros((len(names), len(names)), dtype=bool), []
    for cause, effect in read_edges(table.with_suffix(".edges.csv").read_text().splitlines()):
        truth[names.index(cause), names.index(effect)] = True
    for peer in (flop, boss):
        started = time.process_time()
        found = peer(values)
        runs.append((shd(found, truth), time.process_time() - started))
    return runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("npvar")
    discover = command(parser.parse_args().npvar, "discover")
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    header("Scenario", "Rows × columns", "`discover`", "FLOP", "BOSS")
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        for name, rows, columns, seeds in CASES:
            runs = []
            for table in (make_case(Path(folder), name, seed, rows, columns) for seed in seeds):
                ours = measure(discover, table)
                runs.append([(float(ours.shd), ours.cpu_seconds), *peer_runs(table)])
            cells = [f"{mean(run[0] for run in own):.1f} in {median(run[1] for run in own):.3f} s" for own in zip(*runs)]
            row(f"`{name}`", f"{rows:,} × {columns:,}", *cells)


if __name__ == "__main__":
    main()
