#!/usr/bin/env python3
"""Print the tables of simulated figures in docs/benchmarks.md. It takes about 20 minutes.

    python benches/suite/tables.py target/release/npvar

T is taken anew for each row, since the speed of a shared machine drifts.
"""

import argparse
import csv
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from statistics import mean, median

from generate import EQUAL, UNEQUAL
from score import baseline_seconds, make_case, measure, read_edges, recorded_peers

ROUNDS = 3
RAW = ["raw-skewed", "raw-counts", "raw-spread", "raw-categories", "raw-gaps", "raw-hidden"]
LARGE = [
    ("fit", "er1-agp", 1000, 1000),
    ("fit", "er4-sin", 1_000_000, 20),
    ("discover", "std-agp", 2000, 200),
    ("discover", "std-agp", 100_000, 20),
    ("discover", "std-mlp", 10_000, 20),
    ("discover", "std-mlp", 100_000, 20),
    ("discover", "raw-categories", 2000, 200),
    ("discover", "raw-categories", 100_000, 20),
    ("discover", "raw-answers1", 2000, 30),
    ("discover", "raw-answers2", 2000, 30),
    ("discover", "raw-answers4", 2000, 30),
    ("discover", "raw-gaps", 100_000, 20),
    ("discover", "std-agp", 500, 2000),
    ("discover", "raw-hub", 1000, 200),
    ("discover", "raw-factor", 10_000, 50),
    ("discover", "raw-factor", 1000, 1000),
    ("discover", "raw-noise", 60, 2000),
    ("discover", "raw-noise", 60, 5000),
]
STUDIES = [
    ("raw-experiments", "--exclude target"),
    ("raw-experiments", "--intervened target"),
    ("raw-series", ""),
    ("raw-repeats", ""),
    ("raw-visits", "--exclude subject"),
    ("raw-visits", "--group subject"),
]
PEERS = {"cam": "CAM†", "score": "SCORE†", "pc": "PC", "flop": "FLOP", "direct-lingam": "DirectLiNGAM"}


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def command(npvar: str, method: str, options: str = "", threads: int = 1) -> str:
    return f"{npvar} {method} {{}} --format csv --threads {threads} {options}"


def accuracy(npvar: str, folder: Path, seeds: range) -> None:
    header("Scenario", "`fit`", "`discover`", "NPVAR in R", "Best other peer", "`fit`, T / time", "`discover`")
    for name in [*EQUAL, *UNEQUAL, *RAW]:
        tables, peers = [make_case(folder, name, seed) for seed in seeds], recorded_peers().get(name, {})
        methods = ["fit", "discover"] if name in EQUAL else ["discover"]
        baseline = baseline_seconds()
        runs = [[measure(command(npvar, method), table) for table in tables] for method in methods]
        errors = [f"{mean(run.shd for run in some):.2f}" for some in runs]
        speeds = [f"{baseline / median(run.cpu_seconds for run in some):.0f}" for some in runs]
        in_r, best = peers.pop("npvar-r", ""), min(peers, key=peers.__getitem__, default="")
        peer, blank = best and f"{peers[best]} ({PEERS.get(best, best)})", [""] * (2 - len(runs))
        row(f"`{name}`", *blank, *errors, in_r, peer, *blank, *speeds)


def marks(npvar: str, table: Path, options: str) -> Counter[str]:
    """Counts of the edges that `discover` finds, by how they are marked and whether they are true."""
    words = [npvar, "discover", str(table), "--format", "csv", "--details", *options.split()]
    result = subprocess.run(words, capture_output=True, text=True, check=True)
    truth, pairs = (table.with_suffix(f".{kind}.csv") for kind in ("edges", "confounded"))
    true = read_edges(truth.read_text().splitlines())
    confounded = {frozenset(pair) for pair in read_edges(pairs.read_text().splitlines())} if pairs.exists() else set()
    counts = Counter({"true": len(true), "warned": int("not independent" in result.stderr)})
    for edge in csv.DictReader(result.stdout.splitlines()):
        ends = (edge["from"], edge["to"])
        kind = "right" if ends in true else "back" if ends[::-1] in true else "extra"
        kind = "hidden" if frozenset(ends) in confounded else kind
        counts.update([kind, *(f"{kind} {mark}" for mark in ("decided", "confounded") if edge[mark] == "true")])
        counts["decided"] += edge["decided"] == "true"
    return counts


def directions(npvar: str, folder: Path, seeds: range) -> None:
    def total(names: list[str], options: str = "") -> Counter[str]:
        cases = [(folder / f"{name}.{seed}.csv", name, seed) for name in names for seed in seeds]
        tables = [table if table.exists() else make_case(folder, name, seed) for table, name, seed in cases]
        return sum((marks(npvar, table, options) for table in tables), Counter())

    header("Scenarios", "True edges", "Decided: right", "backwards", "no true edge", "True ones marked confounded")
    older = [name for name in EQUAL | UNEQUAL if name != "std-gauss"]
    for title, names in [("the first 17", older), ("`std-gauss`", ["std-gauss"]), ("the six `raw-`", RAW)]:
        n = total(names)
        marked, false = n["right confounded"] + n["back confounded"], n["extra decided"] + n["hidden decided"]
        row(title, n["true"], n["right decided"], n["back decided"], false, marked)
    print(f"\nOf {n['hidden']} edges on a confounded pair, {n['hidden confounded']} are marked and", end=" ")
    print(f"{n['hidden decided']} are decided.")
    header("Scenario", "Options", "SHD", "Decided edges", "Tables with the warning of dependent rows")
    for name, options in STUDIES:
        n = total([name], options)
        shd = (n["true"] - n["right"] + n["extra"]) / len(seeds)
        row(f"`{name}`", options and f"`{options}`", f"{shd:.2f}", f"{n['decided'] / len(seeds):.2f}", n["warned"])


def large(npvar: str, folder: Path, seed: int) -> None:
    header("Command", "Scenario", "Rows × columns", "CPU seconds", "In T", "Peak MB", "SHD", "Gain from a second thread")
    for method, name, rows, columns in LARGE:
        table, baseline = make_case(folder, name, seed, rows, columns), baseline_seconds()
        pairs = [[measure(command(npvar, method, threads=threads), table) for threads in (1, 2)] for _ in range(ROUNDS)]
        seconds, first = median(one.cpu_seconds for one, _ in pairs), pairs[0][0]
        gain = median(one.wall_seconds / two.wall_seconds for one, two in pairs)
        figures = f"{seconds:.1f}", f"{seconds / baseline:.2f}", f"{first.peak_megabytes:.0f}", first.shd, f"{gain:.2f}"
        row(f"`{method}`", f"`{name}`", f"{rows:,} × {columns:,}", *figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("npvar")
    parser.add_argument("--seeds", type=int, nargs=2, default=[1, 20], metavar=("FIRST", "LAST"))
    parser.add_argument("--only", choices=["small", "large"], help="the tables of 1,000 × 20, or the others")
    args = parser.parse_args()
    seeds = range(args.seeds[0], args.seeds[1] + 1)
    with tempfile.TemporaryDirectory() as folder:
        if args.only != "large":
            accuracy(args.npvar, Path(folder), seeds)
            directions(args.npvar, Path(folder), seeds)
        if args.only != "small":
            large(args.npvar, Path(folder), seeds[0])


if __name__ == "__main__":
    main()
