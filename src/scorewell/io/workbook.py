"""Excel workbooks."""

from collections.abc import Callable, Iterator, Sequence

import fastexcel
import polars as pl

from scorewell.errors import InputError, listing, option
from scorewell.io.cells import UNCALCULATED_CURE
from scorewell.io.formulas import uncalculated
from scorewell.io.header import HEAD_ROWS, find_header, has_content
from scorewell.io.parts import LINE, Part, Wanted, empty_error, not_blank
from scorewell.io.stray_rows import Head, without_stray_rows


def workbook_part(
    label: str, content: bytes, sheet: str | None, suits: Callable[[Sequence[str]], bool]
) -> Part:
    """The table on the named sheet, or on the only sheet whose column names `suits` accepts."""
    try:
        tables = _tables(label, content, sheet)
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{label} is not a readable workbook ({cause}); save it again") from None
    if not tables:
        raise empty_error(label)
    candidates = list(tables.values())
    if len(candidates) > 1:
        candidates = [part for part in candidates if suits(part.names)]
    if len(candidates) != 1:
        raise InputError(
            f"{label} has the sheets {listing(tables)}; choose one with {option('sheet')}"
        )
    return candidates[0]


def _tables(label: str, content: bytes, sheet: str | None) -> dict[str, Part]:
    """The table on each sheet that is not empty, by name. `sheet` narrows the search to one."""
    book = fastexcel.read_excel(content)
    if sheet is not None and sheet not in book.sheet_names:
        raise InputError(f"{label} has no sheet {sheet!r}; it has {listing(book.sheet_names)}")
    sheets = book.sheet_names if sheet is None else [sheet]
    tables = {}
    for name in sheets:
        part = _sheet_part(label, content, book, name)
        if part is not None:
            tables[name] = part
    return tables


def _sheet_part(label: str, content: bytes, book: fastexcel.ExcelReader, sheet: str) -> Part | None:
    """The table on one sheet, or None if the sheet is empty."""
    head = book.load_sheet(sheet, header_row=None, skip_rows=0, n_rows=HEAD_ROWS, dtypes="string")
    head_cells = [[cell or "" for cell in row] for row in head.to_polars().rows()]
    if not has_content(head_cells):
        return None
    rows_above_data, names = find_header(head_cells)

    def frames(wanted: Wanted) -> Iterator[pl.DataFrame]:
        table = book.load_sheet(
            sheet, header_row=None, skip_rows=rows_above_data, schema_sample_rows=None
        ).to_polars()
        table.columns = [str(place) for place in range(table.width)]
        filled = not_blank(table.lazy().with_row_index(LINE, rows_above_data + 1))
        yield filled.select(LINE, *map(str, wanted.places)).collect()

    def batches(places: Sequence[int], _rows: slice | None) -> Iterator[pl.DataFrame]:
        for row, place in uncalculated(content, sheet):
            if row > rows_above_data and place in places:
                raise InputError(
                    f"{label} has an uncalculated formula in column {names[place]!r} at row {row}; "
                    f"{UNCALCULATED_CURE}"
                )
        first_rows = Head(label, "row", names, head_cells[rows_above_data:], small=True)
        return without_stray_rows(first_rows, frames, Wanted(places))

    if len(book.sheet_names) > 1:
        label = f"{label}, sheet {sheet!r}"
    return Part(label, names, batches)
