"""From frames and arrays to the engine's table, and from records back to frames."""

import importlib
import importlib.util
import json
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from . import _native
from ._columns import Cells, as_label, cells_of, named_columns, package_of

Names = str | Iterable[Any]


def as_names(names: Names) -> list[str]:
    """One name, or several."""
    return [names] if isinstance(names, str) else [str(name) for name in names]


def to_table(
    data: Any,
    *,
    exclude: Names = (),
    categorical: Names = (),
    ordinal: Mapping[str, Sequence[Any]] | None = None,
    missing_code: Any = (),
    **reading: Any,
) -> _native.Table:
    """The engine's table of a frame, an array, a mapping of columns, or a file. `reading` has the reader's settings."""
    reading |= {
        "exclude": as_names(exclude),
        "categorical": as_names(categorical),
        "ordinal": {str(name): [as_label(level) for level in levels] for name, levels in (ordinal or {}).items()},
        "missing_codes": [as_label(code) for code in np.atleast_1d(np.asarray(missing_code, dtype=object))],
    }
    settings = {name: value for name, value in reading.items() if value not in (None, [], {})}
    if isinstance(data, str | os.PathLike):
        return _native.Table.read(data, json.dumps(settings))
    if not settings and type(data) is np.ndarray and data.ndim == 2 and data.dtype == np.float64 and data.flags.aligned:
        return _native.Table.of_matrix([f"x{j}" for j in range(data.shape[1])], data)

    columns, dates = [], []
    labelled = {*reading["categorical"], *reading.get("annotations", ())}
    for name, column in named_columns(data):
        cells = Cells(np.zeros(len(column))) if name in reading["exclude"] else cells_of(name, column, name in labelled)
        columns.append((name, np.require(cells.values, np.float64, "A"), cells.labels, cells.is_ordered))
        dates += [name] if cells.is_dates else []
    return _native.Table.of_columns(columns, dates, json.dumps(settings))


def to_frame(columns: Mapping[str, Any], library: str) -> Any:
    """A frame of the library that the table came in, or else of pandas, or else NumPy's records."""
    library = library or ("pandas" if importlib.util.find_spec("pandas") else "")
    if library:
        return importlib.import_module(library).DataFrame(dict(columns))
    arrays = [np.asarray(values) for values in columns.values()]
    return np.rec.fromarrays(arrays, dtype=[(name, array.dtype) for name, array in zip(columns, arrays)])


def records_to_frame(records: Sequence[Mapping[str, Any]], fields: Iterable[str], library: str) -> Any:
    return to_frame({field: [record.get(field) for record in records] for field in fields}, library)


def table_to_frame(table: _native.Table, library: str) -> Any:
    columns = {
        name: values if texts is None else [texts[int(place)] if place >= 0 else None for place in values]
        for name, values, texts, _ in table.columns()
    }
    return to_frame(columns, library)


def rows_for(table: _native.Table | _native.Found, rows: Any, missing_code: Any = (), **reading: Any) -> _native.Table:
    """Further rows for a table or a model: only its variables, and as categories where it has categories."""
    return further_rows(*table.variables(), rows, missing_code, **reading)


def further_rows(names: list[str], labelled: list[str], rows: Any, missing_code: Any, **reading: Any) -> _native.Table:
    """These columns of some rows, of which those in `labelled` are categorical."""
    if not isinstance(rows, str | os.PathLike):
        rows = {name: column for name, column in named_columns(rows) if name in names} or rows
    reading |= {"columns": names, "are_further_rows": True}
    return to_table(rows, categorical=labelled, missing_code=missing_code, **reading)


def with_time_index(data: Any) -> Any:
    """A pandas frame with each level of its index that holds times, or has a name, as a column."""
    if package_of(data) != "pandas" or data.ndim != 2:
        return data
    columns = dict(named_columns(data))
    for level, name in enumerate(data.index.names):
        values = data.index.get_level_values(level)
        if name is not None or values.dtype.kind == "M" or hasattr(values, "start_time"):
            columns.setdefault(str(name or "time"), values)
    return columns
