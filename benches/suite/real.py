#!/usr/bin/env python3
"""Time `discover` on a folder of real tables, on one thread, and print the total and the slowest in T.

    python benches/suite/real.py target/release/npvar FOLDER
"""

import argparse
from pathlib import Path
from statistics import median

from score import baseline_seconds, execute
from tables import ROUNDS, command

SLOWEST = 3


def times_in_t(npvar: str, folder: Path) -> dict[str, float]:
    baseline, discover = baseline_seconds(), command(npvar, "discover")
    return {table.stem: execute(discover, table)[1].cpu_seconds / baseline for table in sorted(folder.glob("*.csv"))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("npvar")
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    rounds = [times_in_t(args.npvar, args.folder) for _ in range(ROUNDS)]
    times = {name: median(one[name] for one in rounds) for name in rounds[0]}
    print(f"The {len(times)} tables take {sum(times.values()):.2f} T, by each one's median of {ROUNDS} rounds.")
    for name in sorted(times, key=times.__getitem__, reverse=True)[:SLOWEST]:
        print(f"{name}: {times[name]:.3f} T")


if __name__ == "__main__":
    main()
