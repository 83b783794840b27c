"""What `discover`, `effect` and `check` return. All of it pickles."""

import html
import importlib
import json
import os
from typing import Any

from . import _native
from ._tables import records_to_frame

EDGE_FIELDS = ["from", "to", "sign", "strength", "decided", "reason", "confounded", "explanation", "confidence", "support"]
CONTRAST_FIELDS = ["from", "to", "estimate", "low", "high", "label", "range", "standard_error"]


class Discovery:
    """A learned graph. It prints as a table, and a notebook shows its picture and its warnings."""

    _inputs: tuple[str, ...] = ()
    """The files that it was read or learned from, which it is never saved over."""
    table_name: str | None = None
    """The name that a report shows, and gives to its downloads. A table that was read from a file has that file's."""

    def __init__(
        self,
        found: _native.Found,
        table: _native.Table | None,
        library: str,
        inputs: tuple[str, ...] = (),
        table_name: str | None = None,
    ) -> None:
        self._found, self._table, self._library = found, table, library
        self._inputs, self.table_name = inputs, table_name
        self._fields: dict[str, Any] = json.loads(self.to_text("json"))

    @property
    def variables(self) -> list[str]:
        """The names of the variables, in the table's order."""
        return list(self._fields["variables"])

    @property
    def edges(self) -> Any:
        """The edges: from, to, sign, strength, decided, reason, confounded, explanation and confidence.

        With a bootstrap it has frequency and reverse_frequency too, with series lags, and with two categories meaning.
        """
        return records_to_frame(self._fields["edges"], self._edge_fields(), self._library)

    @property
    def layers(self) -> list[list[str]]:
        """The causal order, in layers."""
        return [list(layer["variables"]) for layer in self._fields["layers"]]

    @property
    def series(self) -> dict[str, Any] | None:
        """With lags: what was removed, each series' own lags, and the unrolled variables and edges."""
        return self._fields.get("series")

    @property
    def columns(self) -> Any:
        """A data frame that says how each column was read: name, kind, missing and left_out."""
        fields = ["name", "kind", "missing", "left_out"]
        return records_to_frame(self._fields["table"]["columns"], fields, self._library)

    @property
    def warnings(self) -> list[str]:
        """The reasons to doubt the result."""
        return self._found.warnings()

    def to_networkx(self) -> Any:
        """A `networkx.DiGraph` whose edges have the attributes of `edges`. Undecided ones point as they fit best."""
        graph = importlib.import_module("networkx").DiGraph()
        graph.add_nodes_from(self.variables)
        for edge in self._fields["edges"]:
            graph.add_edge(edge["from"], edge["to"], **{field: edge.get(field) for field in self._edge_fields()[2:]})
        return graph

    def to_text(self, format: str = "table", *, details: bool = False) -> str:
        """The result in a format of the command line. `details` adds the sign and the reason to CSV."""
        return self._found.render(self._table, self.table_name, format, details)

    def save(self, path: str | os.PathLike[str], format: str | None = None, *, details: bool = False) -> None:
        """Write the result. Unless it is given, the format follows the name, and `.html` is the report.

        The file is written whole or not at all, and never over an input.
        """
        _native.write(path, self.to_text(_native.Found.format_of(path, format), details=details), self._inputs)

    def _edge_fields(self) -> list[str]:
        further = ["frequency", "reverse_frequency"] if self._fields["frequencies"] else []
        further += ["lags"] if "series" in self._fields else []
        return EDGE_FIELDS + further + (["meaning"] if any("meaning" in edge for edge in self._fields["edges"]) else [])

    def _repr_html_(self) -> str:
        items = "".join(f"<li>{html.escape(warning)}</li>" for warning in self.warnings)
        return f'<div style="overflow-x: auto">{self.to_text("svg")}</div><ul>{items}</ul>'

    def __repr__(self) -> str:
        return self.to_text()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Discovery) and self._fields == other._fields


def _flattened(contrast: dict[str, Any]) -> dict[str, Any]:
    record = {field: contrast.get(field) for field in CONTRAST_FIELDS}
    for end, arm in zip(("from", "to"), contrast.get("arms", [])):
        record |= {f"{end}_mean": arm["mean"], f"{end}_rows": arm["rows"]}
    for name in ("ratio", "direct", "indirect", "survival"):
        if part := contrast.get(name):
            record |= {name: part["estimate"], f"{name}_low": part["low"], f"{name}_high": part["high"]}
    return record


class _Answer:
    def __init__(self, stored: str, text: str, warnings: list[str], library: str) -> None:
        self._stored, self._text, self._library = stored, text, library
        self.warnings = warnings
        """The reasons to doubt the table, or the graph that was learned."""

    def to_dict(self) -> dict[str, Any]:
        """The fields of the command line's JSON."""
        return dict(json.loads(self._stored))

    def _frame(self, name: str, *fields: str) -> Any:
        return records_to_frame(self.to_dict()[name], ["from", "to", *fields], self._library)

    def __repr__(self) -> str:
        return self._text

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Answer) and self._stored == other._stored


class Effect(_Answer):
    """A total effect, or the reason that there is none. It prints as sentences: the headline, and what that rests on."""

    row_effects: Any = None
    """If they were asked for, the first contrast for rows like each of the table's: an array, or a pandas Series."""

    @property
    def status(self) -> str:
        """Either "estimated", or why there is no answer: "undecided", "not_identified", "no_overlap" or "too_few"."""
        return str(self.to_dict().get("status", "estimated"))

    @property
    def contrasts(self) -> Any:
        """A data frame with a row for each move that has an answer.

        It has from, to, estimate, low, high, label, range and standard_error. Where they apply, it also has each arm's
        mean and rows, and the ratio, direct and indirect effects with their intervals.
        """
        return self._contrasts([self.to_dict()])

    @property
    def subgroups(self) -> Any:
        """The same for each subgroup, with its value, rows and status."""
        return self._contrasts(self.to_dict().get("subgroups", []), "value", "rows", "status")

    @property
    def alternatives(self) -> Any:
        """If the status is undecided, the same for each way of deciding, with what comes before and after the cause."""
        return self._contrasts(self.to_dict().get("alternatives", []), "before", "after", "status")

    @property
    def periods(self) -> Any:
        """For a policy, a data frame of its effect by the time since it switched on: since, estimate, low, high and units."""
        return records_to_frame(self.to_dict().get("periods", []), ["since", "estimate", "low", "high", "units"], self._library)

    @property
    def survival(self) -> Any:
        """For a duration, a data frame of the first contrast's survival curves: time, arm, estimate, low and high."""
        points = [point for contrast in self.to_dict()["contrasts"][:1] for point in contrast.get("survival_curves", [])]
        records = [point[arm] | {"time": point["time"], "arm": arm} for arm in ("from", "to") for point in points]
        return records_to_frame(records, ["time", "arm", "estimate", "low", "high"], self._library)

    @property
    def balance(self) -> Any:
        """A data frame of the arms' standardised differences in each adjusted variable, before and after weighing."""
        return records_to_frame(self.to_dict().get("balance", []), ["name", "before", "after"], self._library)

    def _contrasts(self, parts: list[dict[str, Any]], *fields: str) -> Any:
        records = [
            {field: part[field] for field in fields} | _flattened(contrast)
            for part in parts
            for contrast in part["contrasts"] or ([{}] if fields else [])
        ]
        columns = dict.fromkeys([*fields, *CONTRAST_FIELDS, *(field for record in records for field in record)])
        return records_to_frame(records, columns, self._library)

    @property
    def curve(self) -> Any:
        """For a many-valued cause, a data frame with the effect of a move to each twentieth of its values."""
        return self._frame("curve", "estimate", "low", "high", "label")

    @property
    def adjusted_for(self) -> list[str]:
        """The variables that were adjusted for."""
        return list(self.to_dict()["adjusted_for"])


class Check(_Answer):
    """What a table says against a graph. Each list is a data frame, with the strongest first."""

    @property
    def objections(self) -> Any:
        """All of them together: from, to, fault, evidence, decided and reason."""
        return self._frame("objections", "fault", "evidence", "decided", "reason")

    @property
    def mended(self) -> str:
        """The graph with every objection met, as DAGitty's text, which any `graph=` takes."""
        return str(self.to_dict()["mended"])

    @property
    def missing(self) -> Any:
        """The edges that the table calls for and the graph lacks."""
        return self._frame("missing", "evidence")

    @property
    def unsupported(self) -> Any:
        """The graph's edges that explain no more than chance would."""
        return self._frame("unsupported", "evidence")

    @property
    def reversed(self) -> Any:
        """The graph's edges that the table would decidedly turn round."""
        return self._frame("reversed", "evidence", "reason")
