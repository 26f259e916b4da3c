"""What the tasks that predict amounts have in common."""

from dataclasses import dataclass, replace

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.column import Column
from scorewell.columns.facts import Expect
from scorewell.columns.roles import Columns
from scorewell.columns.rows import Rows
from scorewell.tasks.base import Task


@dataclass(frozen=True, kw_only=True)
class Amounts(Task):
    """True values, predictions and any reference are all floats, and there are no scores."""

    expects = Expect.AMOUNTS
    looks_back = True

    def encode_truth(self, column: Column) -> Array:
        return column.numbers().astype(np.float64, copy=False)

    def encode_predictions(self, columns: Columns) -> tuple[Array, None]:
        assert columns.pred is not None
        return self.encode_truth(columns.pred), None

    def encode_reference(self, column: Column) -> Array:
        return self.encode_truth(column)

    def as_reference(self, rows: Rows) -> Rows:
        return replace(rows, pred=rows.reference)

    def loss_input(self, rows: Rows) -> Array:
        assert rows.pred is not None
        return rows.pred
