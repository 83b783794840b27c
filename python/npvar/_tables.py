"""From frames and arrays to the engine's table, and from records back to frames."""

import importlib
import importlib.util
import json
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from . import _native
from ._columns import (
    UNNAMED_INDEX,
    Cells,
    aligned,
    as_label,
    cells_of,
    index_columns,
    index_of,
    library_of,
    named_columns,
)

Names = str | Iterable[Any]


def as_names(names: Names) -> list[str]:
    """One name, or several."""
    return [names] if isinstance(names, str) else [str(name) for name in names]


def paths_among(*inputs: Any) -> tuple[str, ...]:
    """The inputs that are files, by paths that hold in any working directory."""
    return tuple(os.path.abspath(path) for path in inputs if isinstance(path, str | os.PathLike))


def file_name(data: Any) -> str | None:
    """The name of a table's file without its folder, if it is a file."""
    return os.path.basename(data) if isinstance(data, str | os.PathLike) else None


def to_table(
    data: Any,
    *,
    exclude: Names = (),
    categorical: Names = (),
    ordinal: Mapping[str, Sequence[Any]] | None = None,
    missing_code: Any = (),
    reads_index: bool = True,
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

    data = aligned(data)
    given = named_columns(data)
    if reads_index:
        given = index_columns(data, [name for name, _ in given]) + given
    columns, dates, hours = [], [], []
    labelled = {*reading["categorical"], *reading.get("annotations", ())}
    for name, column in given:
        cells = cells_of(name, column, name in labelled) if _is_read(name, reading) else Cells(np.zeros(0))
        columns.append((name, np.require(cells.values, np.float64, "A"), cells.labels, cells.is_ordered))
        dates += [name] if cells.is_dates else []
        hours += [name] if cells.is_hours else []
    return _native.Table.of_columns(columns, dates, hours, json.dumps(settings))


def _is_read(name: str, reading: Mapping[str, Any]) -> bool:
    """Whether the reader may take a column. One that it does not take may hold anything."""
    if name.startswith(UNNAMED_INDEX) or name in reading.get("annotations", ()):
        return True
    if reading.get("are_further_rows") and reading["columns"]:
        return name in reading["columns"]
    return name not in reading["exclude"]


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


def frame_by_row(table: _native.Table, rows: Any, library: str) -> Any:
    """A table with a row for each of `rows`, as a frame of their library, or else of this one, with their index."""
    index = index_of(rows)
    if index is None:
        return table_to_frame(table, library_of(rows) or library)
    return table_to_frame(table, "pandas").set_axis(index)


def rows_for(table: _native.Table | _native.Found, rows: Any, missing_code: Any = (), **reading: Any) -> _native.Table:
    """Further rows for a table or a model: only its variables, and as categories where it has categories."""
    names, labelled, *optional = table.variables()
    return further_rows(names, labelled, rows, missing_code, optional=optional[0] if optional else [], **reading)


def further_rows(names: list[str], labelled: list[str], rows: Any, missing_code: Any, **reading: Any) -> _native.Table:
    """These columns of some rows, of which those in `labelled` are categorical."""
    reading |= {"columns": names, "are_further_rows": True}
    return to_table(rows, categorical=labelled, missing_code=missing_code, **reading)
