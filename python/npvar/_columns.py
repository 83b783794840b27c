"""One column of pandas, polars, Arrow, NumPy or plain Python, as the engine takes it."""

import datetime
import decimal
import importlib
import numbers
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native

Floats = NDArray[np.float64]
UNNAMED_INDEX = "__index_level_"


class Cells(NamedTuple):
    """Numbers, days since 1970, hours, or places among the categories, with NaN for a missing value."""

    values: Floats
    labels: list[str] | None = None
    is_ordered: bool = False
    is_dates: bool = False
    is_hours: bool = False


def package_of(value: object) -> str:
    """`pandas`, `polars` or `pyarrow` if the value's class is or extends one of theirs, and otherwise nothing."""
    packages = (kind.__module__.partition(".")[0] for kind in type(value).__mro__)
    return next((package for package in packages if package in ("pandas", "polars", "pyarrow")), "")


def library_of(value: object) -> str:
    """The library of data frames that the value belongs to, if any."""
    return package_of(value).replace("pyarrow", "")


def as_label(value: object) -> str:
    """A value as text, in which 3.0 is 3."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def aligned(data: Any) -> Any:
    """A mapping of pandas' Series as a frame, if their indexes differ. Any other table is returned as it is."""
    if not isinstance(data, Mapping):
        return data
    indexes = [column.index for column in data.values() if _is_series(column)]
    if all(index.equals(indexes[0]) for index in indexes):
        return data
    if len(indexes) < len(data) or not all(index.is_unique for index in indexes):
        raise ValueError("the Series have different indexes, and cannot be aligned; join them in one data frame")
    return importlib.import_module("pandas").DataFrame(dict(data))


def index_of(data: Any) -> Any:
    """The index of a pandas frame or of a mapping of Series, and otherwise None."""
    data = aligned(data)
    if isinstance(data, Mapping):
        return next((column.index for column in data.values() if _is_series(column)), None)
    return data.index if package_of(data) == "pandas" and data.ndim == 2 else None


def _is_series(column: Any) -> bool:
    return package_of(column) == "pandas" and hasattr(column, "index")


def index_columns(data: Any, names: list[str]) -> list[tuple[str, Any]]:
    """Each level of a table's index that is not among its columns' `names`, named as pandas stores it in a file."""
    index = index_of(data)
    if index is None:
        return []
    pandas = importlib.import_module("pandas")
    if index.names == [None] and index.equals(pandas.RangeIndex(len(index))):
        return []
    columns = []
    for level, name in enumerate(index.names):
        values = index.get_level_values(level)
        if values.dtype.kind == "m":
            values = Cells(np.asarray(values / pandas.Timedelta(hours=1), dtype=np.float64), is_hours=True)
        elif name is None and values.inferred_type in ("mixed", "mixed-integer", "interval"):
            continue
        if name is None or str(name) not in names:
            columns.append((f"{UNNAMED_INDEX}{level}__" if name is None else str(name), values))
    return columns


def named_columns(data: Any) -> list[tuple[str, Any]]:
    if package_of(data) == "polars" and hasattr(data, "get_columns"):
        return [(column.name, column) for column in data.get_columns()]
    if package_of(data) == "pyarrow" and hasattr(data, "column_names"):
        return list(zip(data.column_names, data.columns))
    if isinstance(data, Mapping) or (package_of(data) == "pandas" and data.ndim == 2):
        return [(str(name), column) for name, column in data.items()]
    array = np.asanyarray(data) if hasattr(data, "dtype") else np.array(data, dtype=object)
    if array.dtype.names:
        return [(name, array[name]) for name in array.dtype.names]
    if array.ndim != 2:
        error = ValueError if array.ndim else TypeError
        raise error(f"expected a data frame, or an array with a column for each variable; got {type(data).__name__}")
    array = np.asarray(array) if isinstance(array, np.matrix) else array
    return [(f"x{j}", array[:, j]) for j in range(array.shape[1])]


def cells_of(name: str, column: Any, is_labelled: bool) -> Cells:
    """The cells of a column. If it is to be categories, whole numbers keep every digit."""
    unwrap = {"pandas": _from_pandas, "polars": _from_polars, "pyarrow": _from_arrow}.get(package_of(column))
    column = unwrap(column) if unwrap else column
    if isinstance(column, Cells):
        return column
    array = np.ma.asanyarray(column) if hasattr(column, "dtype") else np.ma.array(np.fromiter(column, dtype=object))
    if array.ndim != 1:
        raise TypeError(f"column {name!r} has {array.ndim} dimensions, and must have one")
    if array.dtype == np.float32:
        return Cells(_native.widened(np.require(np.ma.filled(array, np.nan), requirements="A")))
    if array.dtype.kind in ("f" if is_labelled else "biuf"):
        return Cells(np.asarray(np.ma.filled(array.astype(np.float64, copy=False), np.nan)))
    if array.dtype.kind == "M":
        return _days(np.ma.filled(array, np.datetime64("NaT")))
    if array.dtype.kind == "m":
        return Cells(np.ma.filled(array, np.timedelta64("NaT")) / np.timedelta64(1, "s"))
    return _from_objects(name, array.tolist(), is_labelled)


def _days(moments: Any) -> Cells:
    return Cells((moments.astype("M8[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "D"), is_dates=True)


def _from_pandas(column: Any) -> Any:
    pandas = importlib.import_module("pandas")
    column = pandas.Series(column, copy=False)
    if isinstance(column.dtype, pandas.CategoricalDtype):
        places = np.where(column.cat.codes < 0, np.nan, column.cat.codes)
        return Cells(places, [as_label(label) for label in column.cat.categories], bool(column.cat.ordered))
    if isinstance(column.dtype, pandas.ArrowDtype):
        return _from_arrow(importlib.import_module("pyarrow").array(column))
    if isinstance(column.dtype, pandas.PeriodDtype):
        return column.dt.start_time.to_numpy()
    if isinstance(column.dtype, pandas.DatetimeTZDtype):
        return column.dt.tz_convert(None).to_numpy()
    if column.dtype.kind in "biuf":
        is_plain = isinstance(column.dtype, np.dtype)
        return column.to_numpy() if is_plain else np.ma.array(np.asarray(column.fillna(column.dtype.type(0))), mask=column.isna())
    return np.ma.array(column.to_numpy(), mask=column.isna())


def _from_polars(column: Any) -> Any:
    polars = importlib.import_module("polars")
    if isinstance(column.dtype, polars.Enum):
        return Cells(column.to_physical().cast(polars.Float64).to_numpy(), column.dtype.categories.to_list(), True)
    if column.dtype.is_integer():
        return np.ma.array(column.fill_null(0).to_numpy(), mask=column.is_null().to_numpy())
    if column.dtype == polars.Float32:
        return column.to_numpy()
    if column.dtype.is_numeric() or column.dtype == polars.Boolean:
        return column.cast(polars.Float64).to_numpy()
    return column.to_numpy() if column.dtype in (polars.Date, polars.Datetime) else column.to_list()


def _from_arrow(column: Any) -> Any:
    types = importlib.import_module("pyarrow").types
    column = column.combine_chunks() if hasattr(column, "chunks") else column
    if types.is_dictionary(column.type):
        places = column.indices.to_numpy(zero_copy_only=False).astype(np.float64)
        labels = ["" if label is None else as_label(label) for label in column.dictionary.to_pylist()]
        return Cells(places, labels, column.type.ordered)
    if types.is_integer(column.type):
        return np.ma.array(column.fill_null(0).to_numpy(), mask=column.is_null().to_numpy(zero_copy_only=False))
    return column.to_numpy(zero_copy_only=False)


def _from_objects(name: str, values: list[Any], is_labelled: bool) -> Cells:
    """Python's numbers, durations, strings or dates, with None or NaN for a missing value."""
    values = [None if isinstance(value, float) and np.isnan(value) else value for value in values]
    kinds = {type(value) for value in values if value is not None}
    are_numbers = all(issubclass(kind, numbers.Real | decimal.Decimal | np.bool_) for kind in kinds)
    if are_numbers and not is_labelled:
        return Cells(np.array([np.nan if value is None else float(value) for value in values]))
    if all(issubclass(kind, datetime.timedelta) for kind in kinds):
        return Cells(np.array([np.nan if value is None else value.total_seconds() for value in values]))
    if is_labelled or all(issubclass(kind, str | datetime.date | datetime.time) for kind in kinds):
        places: dict[str, int] = {}
        coded = [np.nan if value is None else places.setdefault(as_label(value), len(places)) for value in values]
        return Cells(np.array(coded, dtype=np.float64), list(places))
    found = " and ".join(sorted(kind.__name__ for kind in kinds))
    raise TypeError(f"column {name!r} holds {found} values; it must hold either numbers or labels")
