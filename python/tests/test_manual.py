"""The manual's commands run, and print what it shows.

The `sh` blocks of a page run in order, in one folder. A `text` block right after one shows the first paragraphs of its
standard output. `NPVAR_COMMAND` names a binary to run in place of `python -m npvar`. With `NPVAR_REWRITE_MANUAL=1`, each
`text` block is rewritten from the run, and keeps its number of paragraphs.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]
# The commands of these pages build and time the project.
OF_DEVELOPMENT = {"benchmarks.md", "code.md"}
PAGES = [ROOT / "README.md", *sorted(page for page in ROOT.glob("docs/*.md") if page.name not in OF_DEVELOPMENT)]
# A block with one of these installs something.
SKIPPED = ("cargo ", "pip ")
BLOCK = re.compile(r"^```sh\n(?P<script>.*?)^```\n(?:\s*^```text\n(?P<shown>.*?)^```\n)?", re.DOTALL | re.MULTILINE)


def run_in(folder, script):
    binary = os.environ.get("NPVAR_COMMAND")
    command = shlex.join([os.path.abspath(binary)] if binary else [sys.executable, "-m", "npvar"])
    functions = f'npvar() {{ {command} "$@"; }}\npython() {{ {shlex.quote(sys.executable)} "$@"; }}\n'
    # A block has the shell variables of those before it.
    script = f"{functions}set -a\n. ./variables\n{script}\nexport -p > variables"
    (folder / "variables").touch()
    run = subprocess.run(["sh", "-ec", script], cwd=folder, capture_output=True, encoding="utf-8", check=False)
    assert run.returncode == 0, f"{script}\n{run.stderr}"
    return run.stdout


def write_trial(path):
    """The table that the manual takes for the reader's own."""
    rng = np.random.default_rng(0)
    drug, sex, stage = rng.integers(2, size=(3, 600))
    life, end = rng.exponential(2000 * (1 + drug)), rng.uniform(1500, 4000, 600)
    columns = {"drug": drug, "sex": sex, "stage": stage, "age": rng.uniform(40, 80, 600)}
    columns |= {"score": drug * sex + rng.normal(size=600), "days": np.minimum(life, end), "died": 1 * (life < end)}
    pd.DataFrame(columns).to_csv(path, index=False)


def paragraphs(text):
    return text.strip("\n").split("\n\n")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_shows_what_its_commands_print(page, tmp_path):
    def as_printed(block):
        if any(name in block["script"] for name in SKIPPED):
            return block[0]
        printed = paragraphs(run_in(tmp_path, block["script"]))
        if block["shown"] is None:
            return block[0]
        shown = "\n\n".join(printed[: len(paragraphs(block["shown"]))])
        return f"```sh\n{block['script']}```\n\n```text\n{shown}\n```\n"

    text = page.read_text(encoding="utf-8")
    if "from causaldata import" in text:
        pytest.importorskip("causaldata", reason="this page's real tables come with `pip install causaldata`")
    write_trial(tmp_path / "trial.csv")
    fresh = BLOCK.sub(as_printed, text)
    if os.environ.get("NPVAR_REWRITE_MANUAL") == "1":
        page.write_text(fresh, encoding="utf-8")
    else:
        assert text == fresh, "if the new output is right, run this test with NPVAR_REWRITE_MANUAL=1"
