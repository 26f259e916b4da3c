"""Excel workbooks."""

from collections.abc import Callable, Iterator, Sequence

import fastexcel
import polars as pl

from scorewell.errors import InputError, listing, option
from scorewell.io.parts import LINE, Part, find_header, not_blank


def workbook_part(
    label: str, content: bytes, sheet: str | None, suits: Callable[[Sequence[str]], bool]
) -> Part:
    """The table on the named sheet, or on the only sheet whose column names `suits` accepts."""
    try:
        book = fastexcel.read_excel(content)
        if sheet is not None and sheet not in book.sheet_names:
            raise InputError(f"{label} has no sheet {sheet!r}; it has {listing(book.sheet_names)}")
        names = book.sheet_names if sheet is None else [sheet]
        tables = {name: part for name in names if (part := _sheet_part(label, book, name))}
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{label} is not a readable workbook ({cause}); save it again") from None
    if not tables:
        raise InputError(f"{label} is empty; it needs a header and at least one row")
    chosen = [part for part in tables.values() if len(tables) == 1 or suits(part.names)]
    if len(chosen) != 1:
        raise InputError(
            f"{label} has the sheets {listing(tables)}; choose one with {option('sheet')}"
        )
    return chosen[0]


def _sheet_part(label: str, book: fastexcel.ExcelReader, name: str) -> Part | None:
    head = book.load_sheet(name, header_row=None, skip_rows=0, n_rows=200, dtypes="string")
    rows = [[cell or "" for cell in row] for row in head.to_polars().rows()]
    if not any(cell.strip() for row in rows for cell in row):
        return None
    skip, names = find_header(rows)

    def batches(places: Sequence[int], _: slice | None) -> Iterator[pl.DataFrame]:
        sheet = book.load_sheet(name, header_row=None, skip_rows=skip, schema_sample_rows=None)
        frame = sheet.to_polars()
        frame.columns = [str(place) for place in range(frame.width)]
        table = not_blank(frame.lazy().with_row_index(LINE, skip + 1))
        yield table.select(LINE, *map(str, places)).collect()

    return Part(f"{label}, sheet {name!r}" if len(book.sheet_names) > 1 else label, names, batches)
