"""`discover`, and the questions."""

import importlib
import inspect
import json
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from . import _native
from ._answers import Drivers, Explanation, ImpulseResponse, WhatIf
from ._columns import as_label, index_of, library_of
from ._feedback import Seed, as_seed, progress_line, warn, whole
from ._graphs import to_graph
from ._model import CausalModel
from ._regressors import chosen
from ._results import Check, Effect
from ._tables import Names, as_names, file_name, paths_among, rows_for, to_table

Pairs = Iterable[tuple[str, str]]


def discover(
    data: Any,
    *,
    first: Names = (),
    last: Names = (),
    tiers: Iterable[Names] = (),
    forbidden: Pairs = (),
    required: Pairs = (),
    knowledge: str | os.PathLike[str] | None = None,
    group: str | None = None,
    time: str | None = None,
    event: str | None = None,
    intervened: str | None = None,
    lags: int = 0,
    exclude: Names = (),
    categorical: Names = (),
    ordinal: Mapping[str, Sequence[Any]] | None = None,
    missing_code: Any = (),
    reading: Mapping[str, Any] | None = None,
    noise: str = "auto",
    penalty: float = 1.0,
    bootstrap: int = 0,
    keep_outliers: bool = False,
    seed: Seed = 0,
    threads: int | None = None,
    progress: bool | None = None,
) -> CausalModel:
    """Learn a causal graph.

    Parameters
    ----------
    data
        A pandas or polars frame, a NumPy array, a mapping of columns, or a file's path. An array's columns are named
        x0, x1 and so on. Strings are categories, and NaN, None and NA are missing values.
    first, last
        Variables that come before, or after, all others.
    tiers
        Lists of variables, in order. No edge goes to an earlier one.
    forbidden, required
        Edges, as pairs of a cause and an effect.
    knowledge
        A file of such knowledge, in Tetrad's format.
    group
        The column whose equal values mark the rows of one subject.
    time
        The column that orders the rows in time. With `lags`, one that is clearly the time is found without it.
    event
        The column that is 1 where a duration ended in its event, and 0 where it was censored.
    intervened
        The column that names the variables that an experiment set in each row.
    lags
        Takes the rows for steps in time, and looks for causes up to this many steps back. `group` then separates runs,
        and a column or an index of dates gives the order.
    exclude
        Columns to leave out.
    categorical, ordinal
        Columns to take as unordered categories; and columns with their categories from the lowest up.
    missing_code
        A value or values that stand for no answer, such as -999.
    reading
        Further settings of the reader, under the names of the command's options: encoding, delimiter, decimal, header,
        skip_lines, sheet, dates, missing and no_default_missing. An error names the one that it needs.
    noise
        What to assume of the noise variances: "auto", "equal" or "free".
    penalty
        Scales the edge penalty: above 1 for a sparser graph.
    bootstrap
        The number of random halves of the rows on which each edge's frequency is found.
    keep_outliers
        Whether to use rows with values far outside the rest.
    seed, threads
        The seed of all random choices, and the number of threads, which changes no result.
    progress
        Whether a long run shows its progress. By default it does in a terminal or a notebook.

    Raises
    ------
    ValueError, TypeError
        If the table or an option is not valid. Doubts come as `NpvarWarning`.
    """
    settings, table, notes = _prepare(**locals())
    with progress_line(progress) as show:
        fitted = settings.fit(table, None, show)
    found = CausalModel(fitted, table, library_of(data), paths_among(data, knowledge), file_name(data))
    warn(notes + found.warnings)
    return found


def effect(
    data: Any,
    cause: str,
    on: str,
    *,
    before: Names | None = None,
    graph: Any = None,
    from_: Any = None,
    to: Any = None,
    among: str = "all",
    by: str | None = None,
    through: Names | None = None,
    weights: str | None = None,
    horizon: float | None = None,
    rows: bool = False,
    regressor: Any = None,
    **options: Any,
) -> Effect | ImpulseResponse:
    """Estimate the total effect of `cause` on the mean of `on` with a 95% interval, or say why there is none.

    With `lags`, it gives the response at each step.

    Parameters
    ----------
    before
        The columns that came before the cause; no other did. In a randomised trial it may be empty.
    graph
        Any form that `check` takes. Without one, a graph is learned, unless the order of the columns is known.
    from_, to
        The values that are compared: by default a two-valued cause's two values, a number's quartiles, and each category
        against the commonest.
    among
        Whose average it is: "all", "treated" or "untreated".
    by, through, weights
        A variable that makes subgroups; a mediator, or several as one block; and the column that weights the rows.
    horizon
        With `event`, the time up to which survival is compared.
    rows
        Whether to give `row_effects`.
    regressor
        A scikit-learn estimator or the name of one of ours, for the regressions of the outcome and of the cause; or a
        pair, with one for each. The default mixes splines and trees.
    options
        Those of `discover`.
    """
    pair = regressor if isinstance(regressor, tuple) else (regressor, regressor)
    if any(hasattr(own, "fit") for own in pair):
        options["threads"] = options.get("threads") or 1
    settings, table, notes = _prepare(**_with_defaults(data, options))
    named = {"cause": cause, "outcome": on, "from": from_, "to": to, "among": among}
    named |= {"by": by, "weights": weights}
    question: dict[str, Any] = {name: as_label(value) for name, value in named.items() if value is not None}
    question |= {"each_row": bool(rows), "through": [] if through is None else as_names(through)}
    question["horizon"] = None if horizon is None else float(horizon)
    if before is not None:
        settings = settings.before([as_label(cause)], as_names(before))
    regressors = [None if own is None else chosen(own) for own in pair]
    if options.get("lags"):
        if graph is not None or rows:
            raise ValueError("graph and rows cannot be used with lags")
        with progress_line(options.get("progress")) as show:
            answer = settings.response(table, json.dumps(question), regressors, show)
        warn(notes + answer[2])
        return ImpulseResponse(*answer, library_of(data))
    with progress_line(options.get("progress")) as show:
        answer, row_effects = settings.effect(table, json.dumps(question), regressors, _optional_graph(graph), show)
    warn(notes + answer[2])
    result = Effect(*answer, library_of(data))
    result.row_effects = _by_row(row_effects, index_of(data)) if row_effects else None
    return result


def check(data: Any, graph: Any, **options: Any) -> Check:
    """List the edges that a graph lacks, those that the table does not support, and those that it would turn round.

    `graph` is a `Discovery`, a text such as "dag { a -> b }", a file's path, a networkx graph, a frame with the columns
    from and to, or pairs of names. The other options are those of `discover`.
    """
    settings, table, notes = _prepare(**_with_defaults(data, options))
    with progress_line(options.get("progress")) as show:
        answer = settings.check(table, to_graph(graph), show)
    warn(notes + answer[2])
    return Check(*answer, library_of(data))


def what_if(
    data: Any,
    set: Mapping[str, Any] | None = None,
    *,
    shift: Mapping[str, float] | None = None,
    scale: Mapping[str, float] | None = None,
    before: Names | None = None,
    graph: Any = None,
    **options: Any,
) -> WhatIf:
    """Give each variable's mean, with a 95% interval, if some variables were changed in every row.

    Parameters
    ----------
    set, shift, scale
        Variables, each with the value that it gets, the amount that is added to it, or the factor that multiplies it.
    before
        The columns that came before those variables; no other did.
    graph
        Any form that `check` takes. Without one, a graph is learned.
    options
        Those of `discover`.
    """
    settings, table, notes = _prepare(**_with_defaults(data, options))
    actions: list[tuple[str, Any]] = [(str(name), as_label(value)) for name, value in (set or {}).items()]
    for kind, numbers in (("shift", shift), ("scale", scale)):
        actions += [(str(name), {kind: float(number)}) for name, number in (numbers or {}).items()]
    setting = json.dumps(actions, allow_nan=False)
    if before is not None:
        settings = settings.before([name for name, _ in actions], as_names(before))
    with progress_line(options.get("progress")) as show:
        answer, found = settings.what_if(table, setting, _optional_graph(graph), show)
    warn(notes + answer[2])
    return WhatIf(answer, library_of(data), found, setting)


def drivers(data: Any, on: str, *, graph: Any = None, **options: Any) -> Drivers:
    """Give the total effect on the mean of `on` of each variable that may be a cause of it, the largest first.

    `graph` is any form that `check` takes. Without one, a graph is learned. The other options are those of `discover`.
    """
    settings, table, notes = _prepare(**_with_defaults(data, options))
    with progress_line(options.get("progress")) as show:
        answer = settings.drivers(table, str(on), _optional_graph(graph), show)
    warn(notes + answer[2])
    return Drivers(*answer, library_of(data))


def explain(data: Any, rows: Any, *, on: str | None = None, graph: Any = None, **options: Any) -> Explanation:
    """Rank, in each of `rows`, the variables whose own mechanism was surprised. `data` holds ordinary rows.

    With `on`, each mechanism also gets its share of the change in that variable's mean. With `lags`, a row is judged
    given those before it.
    `graph` is any form that `check` takes. Without one, a graph is learned. The other options are those of `discover`.
    """
    settings, table, notes = _prepare(**_with_defaults(data, options))
    with progress_line(options.get("progress")) as show:
        found = settings.fit(table, _optional_graph(graph), show)
        further = rows_for(found, rows, options.get("missing_code", ()), **(options.get("reading") or {}))
        answer = found.explain(further, on, options.get("threads") or 0, show)
    warn(notes + answer[2])
    return Explanation(answer, library_of(data), index_of(rows))


def _by_row(values: list[float | None], index: Any) -> Any:
    """A Series with the table's index, or an array if it has none or the reader was told to drop some rows."""
    array = np.array(values, dtype=np.float64)
    if index is None or len(index) != len(array):
        return array
    return importlib.import_module("pandas").Series(array, index)


def _optional_graph(graph: Any) -> _native.Graph | None:
    return None if graph is None else to_graph(graph)


def _with_defaults(data: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    arguments = inspect.signature(discover).bind(data, **options)
    arguments.apply_defaults()
    return dict(arguments.arguments)


def _prepare(data: Any, **options: Any) -> tuple[_native.Settings, _native.Table, list[str]]:
    """The engine's settings and table for the arguments of `discover`, and notes of what the table lost."""
    forbidden, required = ([(str(a), str(b)) for a, b in options[name]] for name in ("forbidden", "required"))
    tiers, ends = [as_names(tier) for tier in options["tiers"]], (as_names(options[end]) for end in ("first", "last"))
    knowledge = _native.Knowledge(options["knowledge"], tiers, next(ends), next(ends), forbidden, required)
    learning = {name: options[name] for name in ("noise", "group", "time", "event", "intervened")} | {
        "penalty": float(options["penalty"]),
        "keep_outliers": bool(options["keep_outliers"]),
        "bootstrap": whole("bootstrap", options["bootstrap"] or 0),
        "lags": whole("lags", options["lags"] or 0),
        "seed": as_seed("seed", options["seed"]),
    }
    settings = _native.Settings(knowledge, json.dumps(learning), whole("threads", options["threads"] or 0))
    reading = {name: options[name] for name in ("exclude", "categorical", "ordinal", "missing_code")}
    annotations = [options[name] for name in ("group", "intervened") if options[name]]
    table = to_table(data, **reading, **(options["reading"] or {}), annotations=annotations)
    is_asked_for = tuple(f'Column "{options[name]}"' for name in ("group", "event", "intervened"))
    if index_of(data) is not None and "index" not in data:
        # Every filtered frame has such an index, and nobody takes it for a variable.
        is_asked_for += ('Column "index" is left out of the graph: it is an identifier',)
    return settings, table, [note for note in settings.summary(table)[1:] if not note.startswith(is_asked_for)]
