"""Reports, and browsers to read them in. Run with NPVAR set to the command, and `chromium` and Firefox on the path."""

import base64
import csv
import os
import shutil
import subprocess

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

NPVAR = os.path.abspath(os.environ.get("NPVAR", "target/debug/npvar"))
HOSTILE = [
    "<script>window.hacked=1</script>",
    '"><img src=x onerror="window.hacked=1">',
    "</title></svg><b>R&D",
    "a very long name that goes on and on, first",
    "a very long name that goes on and on, second",
]
HEADERS = {
    "hostile": HOSTILE,
    "long": [f"concentration_{j}_mgdl" for j in range(100)],
    "longer": [f"mean_corpuscular_haemoglobin_{j}" for j in range(4)],
}
SIMULATED = {
    "labels": "--variables 8 --labels 0.4 --counts 0.2 --gaps 0.05 --seed 2",
    "hostile": "--graph chain --variables 5",
    "longer": "--graph chain --variables 4",
    "series": "--graph chain --variables 3 --lags 2",
    "46": "--variables 46 --degree 2 --mechanism additive-gp --rows 400",
    "100": "--variables 100 --degree 2 --rows 400",
    "long": "--variables 100 --degree 2 --rows 400",
}
COMMANDS = {name: f"discover {name}.csv" for name in SIMULATED} | {
    "series": "effect series.csv --cause x0 --on x1 --lags 2",
    "study": "discover study.csv --bootstrap 10",
    "effect": "effect study.csv --cause group --on pain --graph true.txt --by site",
    "dose": "effect study.csv --cause âge --on pain --graph true.txt",
    "check": "check study.csv drawn.txt",
    "what-if": "what-if study.csv --set group=exposed --graph true.txt",
    "drivers": "drivers study.csv --on pain --graph true.txt",
    "explain": "explain study.csv faults.csv --graph true.txt",
    "longer": "discover longer.csv --bootstrap 5",
    "listed": "effect study.csv --cause falls --on rest --before âge,site,group,pain --columns âge,site,group,pain,falls,rest",
    "wild": "discover wild.csv",
    "same": "effect study.csv --cause group --on pain --before âge,site --by âge",
    "differs": "effect trial.csv --cause drug --on score --before sex --by sex",
    "tie": "discover tie.csv",
    "forward": "effect tie.csv --cause a --on b",
    "backward": "effect tie.csv --cause b --on a",
    "opposed": "what-if paths.csv --shift x=0.5 --graph paths.txt",
    "opposed-effect": "effect paths.csv --cause x --on y --from 1 --to 0 --graph paths.txt",
    "opposed-drivers": "drivers paths.csv --on y --graph paths.txt",
    "indirect": "effect study.csv --cause group --on rest --graph true.txt",
    "years": "discover years.csv --first year",
    "lags": "discover lags.csv --lags 3",
    "policy": "effect panel.csv --cause law --on rate --group state --time year",
    "duration": "effect duration.csv --cause drug --on days --event died --before=",
    "shares": "explain study.csv faults.csv --graph true.txt --on rest",
    "candidates": "explain twins.csv raised.csv",
    "many": "explain 46.csv shifted.csv",
    "weak": "discover weak.csv --bootstrap 30",
    "undecided": "effect paths.csv --cause x --on y --graph open.txt",
    "undecided-drivers": "drivers paths.csv --on y --graph open.txt",
    "formulas": "discover formulas.csv",
}


def npvar(folder, words):
    return subprocess.run([NPVAR, *words.split()], cwd=folder, check=True, capture_output=True, text=True).stdout


def download(page, name):
    """The content of the file whose name ends so."""
    return base64.b64decode(page.get_attribute(f"a[download$='{name}']", "href").partition("base64,")[2])


def study(rows, fault=0):
    """The exposed are younger, so they have less pain and fewer falls, though exposure adds to both. One site is rare."""
    rng = np.random.default_rng(rows)
    age, site = rng.normal(size=rows), np.array(["lone", *rng.choice(["east", "west"], rows - 1)])
    exposed = rng.random(rows) < 1 / (1 + np.exp(2 * age))
    pain = 3 * np.tanh(age) + exposed + (site == "east") + 0.5 * rng.normal(size=rows) + fault
    falls = np.where(rng.random(rows) < 1 / (1 + np.exp(1 - 3 * age - 1.5 * exposed)), "yes", "no")
    columns = {"âge": age, "site": site, "group": np.where(exposed, "exposed", "unexposed"), "pain": pain}
    return columns | {"falls": falls, "rest": pain**2 / 4 + rng.normal(size=rows)}


def small_tables():
    """By name, tables that each have one thing to show."""
    rng = np.random.default_rng(0)
    a, b, c = rng.normal(size=(3, 600))
    drug, sex, year = rng.integers(2, size=600), rng.integers(2, size=600), rng.integers(70, 83, size=600)
    state, period = np.divmod(np.arange(600), 10)
    law = (state < 40) & (period >= 4 + state % 3)
    life, end = rng.exponential(100 * (1 + drug)), rng.uniform(100, 400, size=600)
    trend = np.arange(600) / 50
    return {
        "trial": {"sex": sex, "drug": drug, "score": 2 * drug * sex + a},
        "tie": {"a": 5 * a, "b": a + b},
        "twins": {"a": 5 * a, "b": a + b / 10},
        "raised": {"a": 5 * (a[:40] + 2), "b": a[:40] + 2 + b[:40] / 10},
        "paths": {"x": a, "m": a + b, "y": 3 * (a + b) - a + c},
        "years": {"year": year, "mpg": year % 2 + year / 2 + a / 3},
        "lags": {"x": a + trend, "y": np.roll(a, 1) + np.roll(a, 3) + b / 2 + trend},
        "panel": {"state": state, "year": 2000 + period, "law": law.astype(int), "rate": state / 9 + 2 * law + a / 2},
        "duration": {"drug": drug, "days": np.minimum(life, end), "died": (life < end).astype(int)},
        "formulas": {"a": a, "b": b, "sum": a + b, "double": 2 * a, "c": c},
        "weak": {"a": a, "b": a**2 + b, "c": 0.24 * a + c},
    }


def write(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """It has NAME.html for each of the commands."""
    folder = tmp_path_factory.mktemp("reports")
    for name, options in SIMULATED.items():
        header, *rows = csv.reader(npvar(folder, f"simulate {options}").splitlines())
        write(folder / f"{name}.csv", [HEADERS.get(name, header), *rows])
    wild = study(500)
    wild["pain"][:7] = 1000 + np.arange(7)
    for name, columns in ({"study": study(2000), "faults": study(30, fault=4), "wild": wild} | small_tables()).items():
        write(folder / f"{name}.csv", [list(columns), *zip(*columns.values())])
    header, *rows = csv.reader((folder / "46.csv").read_text().splitlines())
    write(folder / "shifted.csv", [header, *([float(row[0]) + 50, *row[1:]] for row in rows[:80])])
    (folder / "paths.txt").write_text("x -> m\nm -> y\nx -> y\n")
    (folder / "open.txt").write_text("x -- m\nm -> y\nx -> y\n")
    common = "âge -> group\nâge -> pain\nâge -> falls\ngroup -> falls\ngroup -> pain\n"
    (folder / "true.txt").write_text(common + "site -> pain\npain -> rest\n", encoding="utf-8")
    (folder / "drawn.txt").write_text(common + "site -> falls\nrest -> pain\n", encoding="utf-8")
    for name, command in COMMANDS.items():
        npvar(folder, f"{command} --report {name}.html")
    return folder


@pytest.fixture(scope="session")
def browsers():
    with sync_playwright() as playwright:
        firefox = shutil.which("firefox-esr") or shutil.which("firefox")
        yield {
            "chromium": playwright.chromium.launch(executable_path=shutil.which("chromium")),
            "firefox": firefox and playwright.firefox.launch(channel="moz-firefox", executable_path=firefox),
        }


@pytest.fixture(params=["chromium", "firefox"])
def engine(request):
    """A test that needs what only Chromium can be driven to do, such as print, names that for its `engine`."""
    return request.param


@pytest.fixture
def open_report(browsers, engine, folder):
    """Opens a report, and in the end asserts that it logged no error and asked for nothing."""
    faults, pages = [], []

    def open_page(name, fragment="", **options):
        page = (browsers[engine] or pytest.skip(f"{engine} is not installed")).new_page(**options)
        page.on("console", lambda message: faults.extend([message.text] if message.type == "error" else []))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: faults.extend([request.url] if request.url.startswith("http") else []))
        page.goto((folder / f"{name}.html").as_uri() + fragment)
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []
