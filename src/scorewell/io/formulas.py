"""Find a workbook's formulas that were never calculated.

Programs that write workbooks store no value for a formula, or a 0 with a request that it be
calculated on opening. The library that reads them gives those as if they were results.
"""

import html
import io
import re
from zipfile import ZipFile, is_zipfile

_FORMULA = re.compile(
    rb'<c r="([A-Z]+)(\d+)"([^<>]*)><f\b[^<>]*(?:/>|>[^<]*</f>)(?:<v>([^<]*)</v>)?'
)
_FILLED = re.compile(rb'<c r="([A-Z]+)\d+"[^<>]*>(?:<f\b[^<>]*(?:/>|>[^<]*</f>))?<(?:v>[^<]|is>)')


def uncalculated(workbook: bytes, sheet: str) -> list[tuple[int, int]]:
    """The row of each, from 1, and its place counting from the first column that is filled."""
    stream = io.BytesIO(workbook)
    if not is_zipfile(stream):
        return []
    with ZipFile(stream) as archive:
        try:
            book = archive.read("xl/workbook.xml").decode(errors="replace")
            cells = archive.read(_member(archive, book, sheet))
        except KeyError:  # It is not laid out as those programs do it.
            return []
    formulas = _FORMULA.findall(cells) if b"</f>" in cells else []
    are_placeholders = 'fullCalcOnLoad="1"' in book and {f[-1] for f in formulas} <= {b"0", b""}
    found = [
        (int(row), _column_number(letters))
        for letters, row, attributes, value in formulas
        if are_placeholders or not (value or b't="str"' in attributes)
    ]
    first = min(map(_column_number, {*_FILLED.findall(cells)}), default=0) if found else 0
    return [(row, column - first) for row, column in found]


def _member(archive: ZipFile, book: str, sheet: str) -> str:
    """The name of a sheet's file within the archive."""
    links = archive.read("xl/_rels/workbook.xml.rels").decode(errors="replace")
    ids = {each["name"]: each["r:id"] for each in _tags("sheet", book)}
    targets = {each["Id"]: each["Target"] for each in _tags("Relationship", links)}
    return "xl/" + targets[ids[sheet]].removeprefix("/xl/")


def _tags(name: str, xml: str) -> list[dict[str, str]]:
    """The attributes of each element of that name."""
    return [
        {key: html.unescape(value) for key, value in re.findall(r'([\w:]+)="([^"]*)"', tag)}
        for tag in re.findall(rf"<{name} [^<>]*>", xml)
    ]


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number
