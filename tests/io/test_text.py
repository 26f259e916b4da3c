"""The encoding and the separator of text files."""

import io
import subprocess
import sys

import polars as pl
import pytest

from scorewell import InputError
from scorewell.io import decoding
from scorewell.io.formats import open_part
from scorewell.io.names import FileOptions
from scorewell.io.parts import LINE


@pytest.fixture
def read(tmp_path):
    """Reads content as a list of rows, of which the first holds the names."""

    def read(content, **options):
        path = tmp_path / "table.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        part = open_part(str(path), FileOptions(**options), lambda names: True)
        frame = pl.concat(part.batches(range(len(part.names)), None))
        return [tuple(part.names), *frame.drop(LINE).rows()]

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("word", ["plain", "✓", "é", "日本"])
def test_a_tiny_unicode_file(word, encoding, read):
    assert read(f"y,note\n1,{word}\n".encode(encoding)) == [("y", "note"), ("1", word)]


@pytest.mark.parametrize("word", ["café", "€", "“so”"])
def test_a_tiny_windows_file_without_a_final_newline(word, read):
    assert read(f"y,note\n1,{word}".encode("cp1252"))[-1] == ("1", word)


def test_utf8_outweighs_a_charset_named_in_a_cell(read):
    cell = "<meta charset=windows-1252> ✓"
    assert read(f"y,page\n1,{cell}\n")[-1] == ("1", cell)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_comes_after_megabytes(encoding, read):
    content = "y,note\n" + "1,plain\n" * 300_000 + "0,très\n"
    assert read(content.encode(encoding))[-1] == ("0", "très")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("block", range(196, 214))
def test_the_head_may_end_before_or_inside_a_character(block, encoding, read, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK", block)
    plain_rows = 49 if encoding == "utf-8" else 23
    content = "y,n\n" + "1,a\n" * plain_rows + "0,😀😀😀\n"
    assert read(content.encode(encoding))[-1] == ("0", "😀😀😀")


def test_a_windows_accent_beyond_the_head_needs_the_option(read, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK", 100)
    content = ("y,note\n" + "1,plain\n" * 50 + "0,très\n").encode("cp1252")
    with pytest.raises(InputError, match="not valid utf-8; name its encoding with encoding="):
        read(content)
    assert read(content, encoding="cp1252")[-1] == ("0", "très")


LAYOUTS = {
    "decimal commas": ("y;p\n1,5;0,5\n2,5;0,7\n", ("1,5", "0,5")),
    "commas in names and numbers": ("y, cm;p, cm\n1,5;0,5\n2,5;0,7\n", ("1,5", "0,5")),
    "a list of fixed length": ("y,p\n1,2|3|4\n0,5|6|7\n", ("1", "2|3|4")),
    "a list of any length": ("y,tags\n1,a;b\n0,a;b;c\n1,c;a\n0,a;c;b;d\n", ("1", "a;b")),
    "a list and a footer": ("y,tags\n" + "1,a;b\n0,a;b;c\n" * 20 + "The end\n", ("1", "a;b")),
    "apostrophes": ("y,note\n1,'tis\n0,dogs'\n", ("1", "'tis")),
    "marks in quotes": ('y,"a;b"\n1,"c;d"\n0,"e;f"\n', ("1", "c;d")),
    "aligned columns": ('  y     city\n  1  "La Paz"\n 10     Lima\n', ("1", "La Paz")),
    "Excel's hint": ("sep=;\ny;p\n1;2\n3;4\n", ("1", "2")),
    "one column": ("y\n1\n0\n", ("1",)),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_separator_is_found(layout, read):
    content, first_row = LAYOUTS[layout]
    assert read(content)[1] == first_row


@pytest.mark.parametrize(("separator", "inner"), [(",", "|"), ("|", ",")])
def test_among_uneven_marks_the_more_regular_wins(separator, inner, read):
    rows = [["y", "tags", "note"]]
    for length in range(2, 10):
        tags = inner.join("t" * length)
        rows += [["1", tags, "late"], ["1", tags, "late"], ["0", tags]]
    table = read("".join(separator.join(row) + "\n" for row in rows))
    assert table[:2] == [("y", "tags", "note"), ("1", f"t{inner}t", "late")]


def test_a_plain_file_does_not_wait_for_the_detectors_to_load(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("y;p\n1;0,5\n0;0,25\n")
    code = (
        "import sys; from scorewell.io.files import Files, FileOptions\n"
        "print(Files(sys.argv[1:], FileOptions(), bool).names)\n"
        "print({'chardet', 'clevercsv'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", code, path], text=True)
    assert output.splitlines() == ["['y', 'p']", "set()"]


@pytest.mark.parametrize(
    ("given", "mark"), [(":", ":"), ("^", "^"), (" ", " "), ("\t", "\t"), (r"\t", "\t")]
)
def test_a_given_separator_is_used(given, mark, read):
    content = f"y,z{mark}p\n1,5{mark}2\n3,5{mark}4\n"
    assert read(content, separator=given) == [("y,z", "p"), ("1,5", "2"), ("3,5", "4")]


@pytest.mark.parametrize("separator", ["", ";;", "tab", "t", "1", '"', "\n", "§", 9, b";"])
def test_a_bad_separator_is_refused(separator, read):
    with pytest.raises(InputError, match="separator= takes one ASCII character"):
        read("y,p\n1,2\n", separator=separator)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("y;p\n1;2\n3;4\n5;6,5\n7;8\n", "more cells at line 4"),
        ('y;note\n1;"two\nlines"\n', "stray quotation mark .see line 2"),
    ],
)
def test_a_wrong_separator_points_to_the_option(content, cause, read):
    with pytest.raises(InputError, match=f"{cause}.*separator="):
        read(content, separator=",")


def test_empty_standard_input_is_called_empty(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO()))
    with pytest.raises(InputError, match="standard input is empty"):
        open_part("-", FileOptions(), lambda names: True)
