#!/usr/bin/env python3
"""Time `discover` on a folder of real tables, on one thread, and print the total and the slowest in T.

    python benches/suite/real.py target/release/npvar FOLDER
"""

import argparse
from pathlib import Path

from score import baseline_seconds, execute
from tables import command

SLOWEST = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("npvar")
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    baseline, discover = baseline_seconds(), command(args.npvar, "discover")
    times = {table.stem: execute(discover, table)[1].cpu_seconds for table in sorted(args.folder.glob("*.csv"))}
    print(f"T is {baseline:.1f} seconds. The {len(times)} tables take {sum(times.values()) / baseline:.2f} T.")
    for name in sorted(times, key=times.__getitem__, reverse=True)[:SLOWEST]:
        print(f"{name}: {times[name] / baseline:.3f} T")


if __name__ == "__main__":
    main()
