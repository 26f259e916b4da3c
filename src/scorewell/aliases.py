"""Type names shared by every layer."""

from typing import Any, Literal, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

Values: TypeAlias = Any
"""One number, or an array of them: formulas take either."""

ArrayLike: TypeAlias = Any
"""A list, NumPy array, pandas or Polars series, Arrow array or CPU tensor."""

Label: TypeAlias = bool | int | float | str
Task: TypeAlias = Literal["binary", "multiclass", "regression"]
