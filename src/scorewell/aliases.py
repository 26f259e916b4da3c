"""Type names shared by every layer."""

from typing import Any, Literal, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

Values: TypeAlias = Any
"""One number, or an array of them: formulas take either."""

ArrayLike: TypeAlias = Any
"""A list, NumPy array, pandas or Polars series, Arrow array or CPU tensor."""

Data: TypeAlias = Any
"""A data frame of any library, a dictionary of columns, a path, a glob or a list of paths."""

MetricLike: TypeAlias = Any
"""Any of a metric's names, a `Metric`, or a function or scorer in scikit-learn's style."""

Label: TypeAlias = bool | int | float | str

Missing: TypeAlias = Literal["error", "drop", "wrong"]
