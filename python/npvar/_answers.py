"""What `what_if`, `drivers`, `explain` and `effect` with lags return. All of it pickles."""

from typing import Any

from . import _native
from ._feedback import Seed, as_seed, whole
from ._results import _Answer
from ._tables import frame_by_row, records_to_frame, rows_for, table_to_frame


class ImpulseResponse(_Answer):
    """The response of one series to another. It prints as a headline and a table."""

    @property
    def status(self) -> str:
        """Either "estimated", if any step has an answer, or why none has."""
        return str(self.to_dict()["status"])

    @property
    def contrasts(self) -> Any:
        """A data frame with a row for each step that has an answer: from, to, lag, estimate, low, high and label."""
        return self._frame("contrasts", "lag", "estimate", "low", "high", "label", "standard_error")

    @property
    def steps(self) -> Any:
        """A data frame with each step's lag, status and rows."""
        return records_to_frame(self.to_dict()["steps"], ["lag", "status", "rows"], self._library)


class WhatIf(_Answer):
    """Each variable before and after some are set, shifted or scaled. It prints as a headline and a table."""

    _table: _native.Table | None = None
    """Only a pickle of an earlier release has one, in place of its mechanisms."""

    def __init__(self, answer: tuple[str, str, list[str]], library: str, found: _native.Found, setting: str) -> None:
        super().__init__(*answer, library)
        self._found, self._setting = found, setting

    @property
    def status(self) -> str:
        """It is "no_overlap" for an extrapolation, and otherwise the gravest status of any variable."""
        return str(self.to_dict()["status"])

    @property
    def variables(self) -> Any:
        """A data frame with each mean or share: name, label, before, estimate, low, high, status and moved."""
        fields = ["name", "label", "before", "estimate", "low", "high", "status", "moved"]
        return records_to_frame(self.to_dict()["variables"], fields, self._library)

    def sample(self, rows: int = 1000, seed: Seed = 0) -> Any:
        """A data frame of new rows, drawn with the variables set."""
        drawn = self._found.sample(self._table, self._setting, whole("rows", rows), as_seed("seed", seed))
        return table_to_frame(drawn, self._library)

    def replay(self, rows: Any) -> Any:
        """A data frame of these rows as they would have been, each with its own noise kept."""
        replayed = self._found.replay(self._table, self._setting, rows_for(self._table or self._found, rows))
        return frame_by_row(replayed, rows, self._library)


class Drivers(_Answer):
    """The total effect of each possible cause of an outcome. It prints as a headline and a table."""

    @property
    def drivers(self) -> Any:
        """A data frame with the largest effect first: name, status, from, to, label, estimate, low and high.

        If any value is a category, all are given as text.
        """
        records = self.to_dict()["drivers"]
        if any(isinstance(record["to"], str) for record in records):
            records = [record | {field: str(record[field]) for field in ("from", "to")} for record in records]
        fields = ["name", "status", "from", "to", "label", "estimate", "low", "high"]
        return records_to_frame(records, fields, self._library)


class Explanation(_Answer):
    """What made each of some rows unusual. It prints as a summary, and a table of the unusual rows."""

    _index: Any = None

    def __init__(self, answer: tuple[str, str, list[str]], library: str, index: Any) -> None:
        super().__init__(*answer, library)
        self._index = index

    @property
    def rows(self) -> Any:
        """A data frame with each row's number from 1, whether it is ordinary, and its likeliest cause."""
        records = [row | {"cause": row["causes"][0]["name"] if row["causes"] else None} for row in self._rows()]
        return self._by_row(records, ["row", "ordinary", "cause"])

    @property
    def causes(self) -> Any:
        """A data frame of each row's ranked causes.

        It has row, rank, name, value, expected, p_value, surprise, unusual and candidate. If any value is a category, all are given as text.
        """
        ranked = [(row["row"], rank, cause) for row in self._rows() for rank, cause in enumerate(row["causes"], 1)]
        records = [cause | {"row": row, "rank": rank} for row, rank, cause in ranked]
        if any(isinstance(record["value"], str) for record in records):
            records = [record | {field: str(record[field]) for field in ("value", "expected")} for record in records]
        fields = ["row", "rank", "name", "value", "expected", "p_value", "surprise", "unusual", "candidate"]
        return self._by_row(records, fields)

    @property
    def mechanisms(self) -> Any:
        """A data frame with each variable over all the rows, the likeliest cause first.

        It has name, changed, candidate, p_value, first_in, surprise and since, and with `on` also share.
        """
        fields = ["name", "changed", "candidate", "p_value", "first_in", "surprise", "since"]
        fields += ["share"] if "mean_change" in self.to_dict() else []
        return records_to_frame(self.to_dict()["mechanisms"], fields, self._library)

    def _by_row(self, records: list[dict[str, Any]], fields: list[str]) -> Any:
        """A data frame in which each record has the index of its row, if the rows had one."""
        if self._index is None:
            return records_to_frame(records, fields, self._library)
        index = self._index[[record["row"] - 1 for record in records]]
        return records_to_frame(records, fields, "pandas").set_axis(index)

    def _rows(self) -> list[dict[str, Any]]:
        return list(self.to_dict()["rows"])
