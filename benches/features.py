"""The CPU seconds of each feature of the command, on one thread, for a small and a large table of 20 variables.

    python benches/features.py target/release/npvar
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

SIZES, PERIODS = (1000, 100_000), 10
BEFORE = ",".join(f"x{j}" for j in range(10))
FEATURES = {
    "`discover`": "discover table.csv",
    "with `--save`": "discover table.csv --save model.json",
    "with `--report`": "discover table.csv --report page.html",
    "with `--bootstrap 20`": "discover table.csv --bootstrap 20",
    "with `--lags 2`": "discover series.csv --lags 2",
    "`effect`, on a learned graph": "effect table.csv --cause x10 --on x19",
    "`effect --before`": f"effect table.csv --cause x10 --on x19 --before {BEFORE}",
    "a policy in a panel": "effect panel.csv --cause law --on y --group unit --time year",
    "a duration": "effect trial.csv --cause arm --on days --event died --horizon 2 --before age",
    "`what-if`": "what-if table.csv --set x10=0.5 --graph model.json",
    "`drivers`": "drivers table.csv --on x19 --graph model.json",
    "`check`": "check table.csv edges.csv",
    "`explain`, with a saved model": "explain model.json table.csv",
    "`predict`, with one": "predict model.json table.csv --on x19",
}


def write(path: Path, **columns: NDArray[np.generic]) -> None:
    np.savetxt(path, np.column_stack(list(columns.values())), "%.8g", ",", header=",".join(columns), comments="")


def write_tables(program: str, folder: Path, rows: int) -> None:
    for words in ["--output table.csv --edges edges.csv", "--lags 2 --output series.csv"]:
        common = f"simulate --variables 20 --degree 2 --mechanism additive-gp --rows {rows} --seed 7"
        subprocess.run([program, *common.split(), *words.split()], cwd=folder, check=True, capture_output=True)
    rng = np.random.default_rng(7)
    unit, year = np.divmod(np.arange(rows), PERIODS)
    law = year >= rng.integers(3, 2 * PERIODS, rows // PERIODS)[unit]
    write(folder / "panel.csv", unit=unit, year=2000 + year, law=law, y=np.sin(unit) + law + rng.normal(size=rows))
    age = rng.normal(size=rows)
    arm = age + rng.logistic(size=rows) > 0
    days, followed = rng.exponential(np.exp(0.5 * arm - 0.3 * age)), rng.uniform(0, 6, rows)
    write(folder / "trial.csv", age=age, arm=arm, days=np.minimum(days, followed), died=days < followed)


def seconds(program: str, words: str, folder: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([program, *words.split(), "--threads", "1"], cwd=folder, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    program = str(Path(sys.argv[1]).resolve())
    with tempfile.TemporaryDirectory() as root:
        folders = [Path(root, str(rows)) for rows in SIZES]
        for folder, rows in zip(folders, SIZES):
            folder.mkdir()
            write_tables(program, folder, rows)
        for name, words in FEATURES.items():
            print(f"| {name} | " + " | ".join(f"{seconds(program, words, folder):.2f}" for folder in folders) + " |", flush=True)


if __name__ == "__main__":
    main()
