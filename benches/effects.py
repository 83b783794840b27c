"""How often each kind of interval of `npvar effect` holds the truth, on studies with curves and labels.

    python benches/effects.py target/release/npvar [--seeds 100] [--first-seed 1]
"""

import argparse
import csv
import json
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

ROWS, TRUTH_ROWS = 1500, 2_000_000
Floats = NDArray[np.float64]
Table = dict[str, NDArray[Any]]
COMMON = "z -> t; z -> y; site -> t; site -> y; t -> y"


class World:
    """A number z and a label, which act on everything along curves."""

    def __init__(self, seed: int, rows: int) -> None:
        self.rng, self.rows = np.random.default_rng(seed), rows
        self.z, self.site = self.normal(), self.rng.integers(3, size=rows)
        self.pull = np.sin(1.5 * self.z) + 0.4 * (self.site - 1)
        self.base = 0.5 * self.z**2 + np.cos(self.z) + 0.7 * (self.site == 1) + 0.5 * self.z
        self.gain = 1 + np.tanh(self.z) + 0.5 * (self.site == 2)
        self.t = self.coin(self.pull)

    def normal(self) -> Floats:
        return self.rng.normal(size=self.rows)

    def coin(self, log_odds: Floats) -> Floats:
        return 1.0 * (self.rng.random(self.rows) < 1 / (1 + np.exp(-log_odds)))

    def table(self, **columns: Floats) -> Table:
        return {"z": self.z, "site": np.array(["east", "north", "west"])[self.site], "t": self.t, **columns}

    def plain(self) -> Table:
        return self.table(y=self.base + self.t * self.gain + self.normal())


def risk(w: World) -> tuple[Table, float]:
    ratio = w.coin(0.5 * w.base - 1.2).mean() / w.coin(0.5 * w.base - 2).mean()
    return w.table(y=w.coin(0.5 * w.base - 2 + 0.8 * w.t)), float(ratio)


def counts(w: World) -> tuple[Table, float]:
    return w.table(y=1.0 * w.rng.poisson(np.exp(np.tanh(w.base - 1.5) + 0.4 * w.t))), float(np.exp(0.4))


def survey(w: World) -> tuple[Table, float]:
    table = w.plain()
    chance = 0.3 + 0.4 * (w.z > 0) + 0.3 * (table["y"] > 2)
    is_kept = w.rng.random(w.rows) < chance
    return {name: column[is_kept] for name, column in (table | {"w": 1 / chance}).items()}, float(w.gain.mean())


def mediated(w: World, is_direct: bool) -> tuple[Table, float]:
    def outcome(t: Any, m: Floats) -> Floats:
        return w.base + 0.5 * t + np.sin(m) + 0.5 * m + 0.3 * t * m

    m = np.sin(w.z) + w.normal()
    truth = outcome(1, m) - outcome(0, m) if is_direct else outcome(1, m + 0.8) - outcome(1, m)
    return w.table(m=m + 0.8 * w.t, y=outcome(w.t, m + 0.8 * w.t) + w.normal()), float(truth.mean())


def instrument(w: World, strength: float) -> tuple[Table, float]:
    offer, hidden = w.t, w.normal()
    w.t = w.coin(strength * (offer - 0.5) + hidden + 0.5 * w.pull)
    return w.table(offer=offer, y=w.base + w.t + hidden + w.normal()), 1.0


def front_door(w: World) -> tuple[Table, float]:
    hidden, m = w.normal(), np.sin(w.z) + w.normal()
    w.t = w.coin(w.pull + hidden)
    truth = (0.5 + np.sin(m + 1) - np.sin(m)).mean()
    m = m + w.t
    return w.table(m=m, y=w.base + 0.5 * m + np.sin(m) + hidden + w.normal()), float(truth)


class Study(NamedTuple):
    draw: Callable[[World], tuple[Table, float]]
    options: str = ""
    graph: str = COMMON
    part: str = ""  # the field of the contrast that has the interval


THROUGH, OFFER = COMMON + "; t -> m -> y; z -> m", COMMON + "; t <-> y; z -> offer; site -> offer -> t"
STUDIES = {
    "ratio of risks": Study(risk, part="ratio"),
    "ratio of counts": Study(counts, part="ratio"),
    "subgroup": Study(lambda w: (w.plain(), float(w.gain[w.site == 0].mean())), "--by site"),
    "treated": Study(lambda w: (w.plain(), float(w.gain[w.t == 1].mean())), "--among treated"),
    "survey": Study(survey, "--weights w"),
    "direct": Study(lambda w: mediated(w, True), "--through m", THROUGH, "direct"),
    "indirect": Study(lambda w: mediated(w, False), "--through m", THROUGH, "indirect"),
    "instrument": Study(lambda w: instrument(w, 2.0), graph=OFFER),
    "weak instrument": Study(lambda w: instrument(w, 0.4), graph=OFFER),
    "front door": Study(front_door, graph=COMMON.replace("; t -> y", "; t <-> y; t -> m -> y; z -> m")),
}


def ask(program: str, study: Study, seed: int) -> list[float]:
    """The estimate and its interval, or nothing if the answer is withheld."""
    table = study.draw(World(seed, ROWS))[0]
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "t.csv").open("w", newline="") as file:
            csv.writer(file).writerows([list(table), *zip(*table.values())])
        Path(folder, "g.txt").write_text(f"dag {{ {study.graph} }}")
        words = f"effect t.csv --graph g.txt --cause t --on y --format json --threads 1 {study.options}".split()
        answer = json.loads(subprocess.run([program, *words], cwd=folder, capture_output=True, check=True).stdout)
    contrasts = (answer["subgroups"] or [answer])[0]["contrasts"]
    return [contrast.get(study.part, contrast)[key] for contrast in contrasts for key in ("estimate", "low", "high")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=lambda path: str(Path(path).resolve()))
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=1)
    args = parser.parse_args()
    for name, study in STUDIES.items():
        truth, seeds = study.draw(World(0, TRUTH_ROWS))[1], range(args.first_seed, args.first_seed + args.seeds)
        answers = ThreadPoolExecutor().map(ask, [args.program] * args.seeds, [study] * args.seeds, seeds)
        estimate, low, high = np.array([answer for answer in answers if answer]).T
        covered, width = np.sum((low <= truth) & (truth <= high)), np.median(high - low) / (3.92 * estimate.std())
        print(f"{name:16} answered {len(low):3}   covered {covered:3}   width {width:.2f}", flush=True)


if __name__ == "__main__":
    main()
