"""From frames and arrays to the engine's table, and from records back to frames."""

import importlib
import importlib.util
import json
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from . import _native
from ._columns import Cells, as_label, cells_of, named_columns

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
