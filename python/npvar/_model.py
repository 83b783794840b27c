"""The fitted model, which predicts, draws and scores rows with no table."""

import datetime
import json
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._answers import Explanation
from ._columns import as_label, index_of, library_of, package_of
from ._feedback import Seed, as_seed, whole
from ._results import Discovery
from ._tables import frame_by_row, further_rows, paths_among, rows_for, table_to_frame

SECONDS_IN_A_DAY = 86_400


class Cause(NamedTuple):
    """One variable in one row. `surprise` is minus the logarithm of `p_value`."""

    name: str
    value: float | str
    expected: float | str
    p_value: float
    surprise: float
    unusual: bool
    candidate: bool


class ScoredRow(NamedTuple):
    """Whether a row is ordinary, and its most surprised variables, the likeliest cause first."""

    ordinary: bool
    causes: list[Cause]


class CausalModel(Discovery):
    """A learned graph with a mechanism for each variable.

    Its pickle and its file hold no table, so a report of one that was loaded has no plots of edges.
    """

    def predict(self, rows: Any, on: str, *, missing_code: Any = (), **reading: Any) -> NDArray[Any]:
        """The mean of `on` in each row, given its parents there, or its likeliest category.

        It is NaN or None where a parent is missing, or has a category that was not fitted.
        """
        _, values, labels, _ = self._predictions(rows, on, missing_code, reading).columns()[0]
        if labels is None:
            return values
        return np.array([labels[int(place)] if place >= 0 else None for place in values], dtype=object)

    def predictions(self, rows: Any, on: str, *, missing_code: Any = (), **reading: Any) -> Any:
        """A data frame with the column prediction, and for a categorical variable each category's probability."""
        return frame_by_row(self._predictions(rows, on, missing_code, reading), rows, self._library)

    def sample(self, rows: int = 1000, *, set: Mapping[str, Any] | None = None, seed: Seed = 0) -> Any:
        """A data frame of new rows, in which the variables in `set` have their values there."""
        drawn = self._found.sample(None, _intervention(set or {}), whole("rows", rows), as_seed("seed", seed))
        return table_to_frame(drawn, self._library)

    def replay(self, rows: Any, set: Mapping[str, Any]) -> Any:
        """A data frame of these rows as they would have been with some variables set, each with its own noise kept."""
        replayed = self._found.replay(None, _intervention(set), rows_for(self._found, rows))
        return frame_by_row(replayed, rows, self._library)

    def explain(self, rows: Any, *, on: str | None = None, missing_code: Any = (), **reading: Any) -> Explanation:
        """Rank, in each of `rows`, the variables whose own mechanism was surprised.

        With `on`, each mechanism also gets its share of the change in that variable's mean.
        """
        answer = self._found.explain(rows_for(self._found, rows, missing_code, **reading), on, 0, None)
        return Explanation(answer, library_of(rows) or self._library, index_of(rows))

    def score(self, row: Mapping[str, Any]) -> ScoredRow:
        """The same for one row, such as a dict or a pandas Series, and far more quickly.

        None and NaN are missing values, and an infinite value has the greatest surprise.
        """
        ordinary, causes = self._found.score([(str(name), _cell(value)) for name, value in row.items()])
        return ScoredRow(ordinary, [Cause(*cause) for cause in causes])

    def save_model(self, path: str | os.PathLike[str]) -> None:
        """Write the whole model, for `npvar.load` and the command line. `save` writes the graph alone."""
        _native.write(path, self._found.__getnewargs__()[0], self._inputs)

    def _predictions(self, rows: Any, on: str, missing_code: Any, reading: Mapping[str, Any]) -> _native.Table:
        table = further_rows(*self._found.variables(on)[:2], rows, missing_code, keeps_empty_rows=True, **reading)
        return self._found.predictions(table, on)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_table": None, "_inputs": ()}


def load(path: str | os.PathLike[str]) -> CausalModel:
    """Read a model that `CausalModel.save_model` or the command's `--save` wrote. A damaged file raises ValueError."""
    return CausalModel(_native.Found.load(path), None, "", paths_among(path))


def _intervention(settings: Mapping[str, Any]) -> str:
    return json.dumps([[str(name), as_label(value)] for name, value in settings.items()])


def _cell(value: Any) -> float | str | None:
    """A value as a column of such values is taken. Whole numbers go as text, so that a code keeps every digit."""
    if value is None or isinstance(value, float | str):
        return value
    if package_of(value) == "pandas" and str(value) in ("<NA>", "NaT"):
        return None
    if isinstance(value, datetime.datetime) and value.tzinfo:
        return value.timestamp() / SECONDS_IN_A_DAY
    if isinstance(value, datetime.date | np.datetime64):
        return float((np.array(value, "M8[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "D"))
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    return float(str(value)) if isinstance(value, np.floating) else str(value)
