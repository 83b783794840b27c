"""From frames and arrays to the engine's table, and from records back to frames."""

import datetime
import decimal
import importlib
import importlib.util
import numbers
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native

Names = str | Iterable[Any]
Floats = NDArray[np.float64]
Cells = tuple[Floats, list[str] | None, bool]
"""Numbers or places among the labels, with NaN for a gap; any labels; and whether those are ordered."""


def as_names(names: Names) -> list[str]:
    """One name, or several."""
    return [names] if isinstance(names, str) else [str(name) for name in names]


def library_of(value: object) -> str:
    """`pandas` or `polars` if the value's class is or extends one of theirs, and otherwise nothing."""
    packages = (kind.__module__.partition(".")[0] for kind in type(value).__mro__)
    return next((package for package in packages if package in ("pandas", "polars")), "")


def as_label(value: object) -> str:
    """A value as text, in which 3.0 is 3."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def to_table(
    data: Any,
    *,
    exclude: Names = (),
    categorical: Names = (),
    ordinal: Mapping[str, Sequence[Any]] | None = None,
    missing_code: Any = (),
    annotations: Sequence[str] = (),
) -> _native.Table:
    """The engine's table of a frame, an array, a mapping of columns, or a file."""
    excluded, labelled = as_names(exclude), as_names(categorical)
    ordered = {str(name): [as_label(level) for level in levels] for name, levels in (ordinal or {}).items()}
    codes = [as_label(code) for code in np.atleast_1d(np.asarray(missing_code, dtype=object))]
    if isinstance(data, str | os.PathLike):
        return _native.Table.read(data, excluded, labelled, list(ordered.items()), codes, annotations)
    is_plain = not (excluded or labelled or ordered or codes)
    if is_plain and type(data) is np.ndarray and data.ndim == 2 and data.dtype == np.float64 and data.flags.aligned:
        return _native.Table.of_matrix([f"x{j}" for j in range(data.shape[1])], data)

    named = named_columns(data)
    for name in {*excluded, *labelled, *ordered} - {name for name, _ in named}:
        raise ValueError(f"there is no column named {name!r}")
    columns = []
    for name, column in named:
        if name not in excluded:
            cells = without_codes(cells_of(name, column), codes)
            if name in labelled or name in ordered:
                cells = as_labels(name, cells, ordered.get(name))
            columns.append((name, np.require(cells[0], np.float64, "A"), *cells[1:]))
    return _native.Table(columns)


def named_columns(data: Any) -> list[tuple[str, Any]]:
    if library_of(data) == "polars" and hasattr(data, "get_columns"):
        return [(column.name, column) for column in data.get_columns()]
    if isinstance(data, Mapping) or (library_of(data) == "pandas" and data.ndim == 2):
        return [(str(name), column) for name, column in data.items()]
    array = np.asanyarray(data) if hasattr(data, "dtype") else np.array(data, dtype=object)
    if array.dtype.names:
        return [(name, array[name]) for name in array.dtype.names]
    if array.ndim != 2:
        error = ValueError if array.ndim else TypeError
        raise error(f"expected a data frame, or an array with a column for each variable; got {type(data).__name__}")
    array = np.asarray(array) if isinstance(array, np.matrix) else array
    return [(f"x{j}", array[:, j]) for j in range(array.shape[1])]


def cells_of(name: str, column: Any) -> Cells:
    if library_of(column) == "pandas":
        if column.dtype.name == "category":
            places = np.where(column.cat.codes < 0, np.nan, column.cat.codes)
            return places, [as_label(label) for label in column.cat.categories], bool(column.cat.ordered)
        if column.dtype.kind in "biuf":
            is_plain = isinstance(column.dtype, np.dtype)
            return column.to_numpy(np.float64, **({} if is_plain else {"na_value": np.nan})), None, False
        column = np.ma.masked_array(column.to_numpy(), column.isna())
    elif library_of(column) == "polars":
        polars = importlib.import_module("polars")
        if isinstance(column.dtype, polars.Enum):
            return column.to_physical().cast(polars.Float64).to_numpy(), column.dtype.categories.to_list(), True
        if column.dtype.is_numeric() or column.dtype == polars.Boolean:
            return column.cast(polars.Float64).to_numpy(), None, False
        column = column.to_list()
    array = np.ma.asanyarray(column) if hasattr(column, "dtype") else np.ma.array(np.fromiter(column, dtype=object))
    if array.ndim != 1:
        raise TypeError(f"column {name!r} has {array.ndim} dimensions, and must have one")
    if array.dtype.kind in "biuf":
        return np.asarray(np.ma.filled(array.astype(np.float64, copy=False), np.nan)), None, False
    if array.dtype.kind in "Mm":
        array = array.astype(f"{array.dtype.char}8[us]")  # whose values are Python's own
    return cells_of_objects(name, array.tolist())


def cells_of_objects(name: str, values: list[Any]) -> Cells:
    """Python's numbers, durations, strings or dates, with None or NaN for a gap."""
    values = [None if isinstance(value, float) and np.isnan(value) else value for value in values]
    kinds = {type(value) for value in values if value is not None}
    if all(issubclass(kind, numbers.Real | decimal.Decimal | np.bool_) for kind in kinds):
        return np.array([np.nan if value is None else float(value) for value in values]), None, False
    if all(issubclass(kind, datetime.timedelta) for kind in kinds):
        return np.array([np.nan if value is None else value.total_seconds() for value in values]), None, False
    if all(issubclass(kind, str | datetime.date | datetime.time) for kind in kinds):
        places: dict[str, int] = {}
        coded = [np.nan if value is None else places.setdefault(str(value), len(places)) for value in values]
        return np.array(coded, dtype=np.float64), list(places), False
    found = " and ".join(sorted(kind.__name__ for kind in kinds))
    raise TypeError(f"column {name!r} holds {found} values; it must hold either numbers or labels")


def without_codes(cells: Cells, codes: list[str]) -> Cells:
    """The cells with a gap for each that is written as one of the codes."""
    values, labels, ordered = cells
    if not codes:
        return cells
    known = enumerate(labels) if labels is not None else ((value, as_label(value)) for value in np.unique(values))
    return np.where(np.isin(values, [value for value, text in known if text in codes]), np.nan, values), labels, ordered


def as_labels(name: str, cells: Cells, order: list[str] | None) -> Cells:
    values, labels, _ = cells
    distinct, places = np.unique(values, return_inverse=True)
    texts = [labels[int(value)] if labels else as_label(value) for value in distinct[~np.isnan(distinct)]]
    if order is None:
        return np.where(np.isnan(values), np.nan, places), texts, False
    for text in set(texts) - set(order):
        raise ValueError(f"column {name!r} has {text!r}, which is not among its levels {order}")
    return np.array([*map(order.index, texts), np.nan])[places], order, True


def to_frame(columns: Mapping[str, Any], library: str) -> Any:
    """A frame of the library that the table came in, or else of pandas, or else NumPy's records."""
    library = library or ("pandas" if importlib.util.find_spec("pandas") else "")
    if library:
        return importlib.import_module(library).DataFrame(dict(columns))
    arrays = [np.asarray(values) for values in columns.values()]
    return np.rec.fromarrays(arrays, dtype=[(name, array.dtype) for name, array in zip(columns, arrays)])


def records_to_frame(records: Sequence[Mapping[str, Any]], fields: Iterable[str], library: str) -> Any:
    return to_frame({field: [record.get(field) for record in records] for field in fields}, library)
