#!/usr/bin/env python3
"""Time `discover` on a folder of real tables, on one thread, and print the total and the slowest in T.

    python benches/suite/real.py target/release/npvar FOLDER
"""

import argparse
import resource
import subprocess
from pathlib import Path

from score import baseline_seconds

SLOWEST = 3


def cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds(npvar: str, table: Path) -> float:
    before = cpu_seconds_of_children()
    subprocess.run([npvar, "discover", table, "--format", "csv", "--threads", "1"], capture_output=True, check=True)
    return cpu_seconds_of_children() - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("npvar")
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    baseline = baseline_seconds()
    times = {table.stem: seconds(args.npvar, table) for table in sorted(args.folder.glob("*.csv"))}
    print(f"T is {baseline:.1f} seconds. The {len(times)} tables take {sum(times.values()) / baseline:.2f} T.")
    for name in sorted(times, key=times.__getitem__, reverse=True)[:SLOWEST]:
        print(f"{name}: {times[name] / baseline:.3f} T")


if __name__ == "__main__":
    main()
