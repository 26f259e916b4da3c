"""Parquet and Arrow, which record the names and types of their columns."""

from collections.abc import Iterator, Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import polars as pl

from scorewell.io.nested import Steps, dotted, leaves
from scorewell.io.parts import LINE, Part
from scorewell.io.spills import SpillFile
from scorewell.io.stored import StoredTable

HUGE_ROW_GROUP = 1 << 21
"""Rows. To read any of a group, Polars loads all of it: beyond this, over 16 MiB a column."""
STREAM_ROWS = 1 << 16
"""How many of a stream's rows are stored at a time."""


def typed_part(
    label: str, scan: pl.LazyFrame, seekable: bool = False, parquet: str | None = None
) -> Part:
    """`parquet` is the path, if it is a Parquet file on a disk."""
    columns = list(leaves(scan.collect_schema()).items())

    def batches(places: Sequence[int], rows: slice | None) -> Iterator[pl.DataFrame]:
        if parquet and rows and rows.step:
            yield from _by_pages(parquet, {place: columns[place][0] for place in places}, rows)
            return
        table = scan.select(columns[place][1].alias(str(place)) for place in places)
        first_row = 1
        if rows is not None:
            table = table[rows]
            first_row += rows.start
        yield table.collect().with_row_index(LINE, first_row)

    def has_huge_row_group() -> bool:
        if not parquet or row_count <= HUGE_ROW_GROUP or not find_spec("pyarrow"):
            return False
        groups = import_module("pyarrow.parquet").read_metadata(parquet)
        sizes = (groups.row_group(number).num_rows for number in range(groups.num_row_groups))
        return bool(max(sizes) > HUGE_ROW_GROUP)

    row_count = scan.select(pl.len()).collect().item() if seekable else 0
    names = [dotted(steps) for steps, _ in columns]
    return Part(label, names, batches, row_count, seekable, needs_steps=has_huge_row_group)


def _by_pages(path: str, fields: dict[int, Steps], rows: slice) -> Iterator[pl.DataFrame]:
    """The first rows of a Parquet file, `rows.step` at a time. pyarrow loads only their pages."""
    parquet, done = import_module("pyarrow.parquet"), 0
    with parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
        names = [dotted(steps) for steps in fields.values()]
        for batch in file.iter_batches(min(rows.step, rows.stop), columns=names):
            frame = pl.DataFrame(batch)
            cells = leaves(frame.schema)
            frame = frame.select(cells[steps].alias(str(place)) for place, steps in fields.items())
            yield frame.with_row_index(LINE, 1 + done)
            done += len(frame)
            if done >= rows.stop:
                return


def stream_part(label: str, stream: Any, spill: SpillFile) -> Part:
    """An Arrow stream, which is read now and only once."""
    table = StoredTable(spill)
    scan = pl.scan_arrow_c_stream(stream)
    table.add_frame(pl.DataFrame(schema=scan.collect_schema()))
    scan.sink_batches(table.add_frame, chunk_size=STREAM_ROWS)
    return table.part(label, "row")
