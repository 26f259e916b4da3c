import csv
import gzip
import io

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

import scorewell as sw
from scorewell.io import decoding
from tests.problems import problem, values

ARGUMENTS = problem("binary", 40, 0)
FRAME = pl.DataFrame({key: ARGUMENTS[key] for key in ("y_true", "y_pred", "y_score")})
CLEAN = FRAME.write_csv()
EXPECTED = values(sw.evaluate(**ARGUMENTS))

WRITERS = {
    "csv": FRAME.write_csv,
    "tsv": lambda path: FRAME.write_csv(path, separator="\t"),
    "txt": lambda path: path.write_text(" " + CLEAN.replace(",", "   ")),
    "parquet": FRAME.write_parquet,
    "arrow": FRAME.write_ipc,
    "arrows": FRAME.write_ipc_stream,
    "jsonl": FRAME.write_ndjson,
    "json": FRAME.write_json,
    "xlsx": FRAME.write_excel,
    "csv.gz": lambda path: path.write_bytes(gzip.compress(CLEAN.encode())),
    "jsonl.gz": lambda path: path.write_bytes(gzip.compress(FRAME.write_ndjson().encode())),
}


@pytest.fixture
def read(tmp_path):
    def read(content, **arguments):
        path = tmp_path / "predictions.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return sw.evaluate(data=path, **arguments)

    return read


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_format(suffix, tmp_path):
    path = tmp_path / f"run [1].{suffix}"
    WRITERS[suffix](path)
    assert values(sw.evaluate(data=path)) == pytest.approx(EXPECTED, rel=1e-13)


def test_globs_lists_and_folders(tmp_path):
    FRAME[:15].write_csv(tmp_path / "a.csv")
    FRAME[15:].select(FRAME.columns[::-1]).write_parquet(tmp_path / "b.parquet")
    for data in (tmp_path, tmp_path / "*", [tmp_path / "a.csv", tmp_path / "b.parquet"]):
        assert values(sw.evaluate(data=data)) == EXPECTED


SAVED = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "marked UTF-8": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252 with a title": ("Modèle très simple\n\n" + CLEAN).encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "a title as wide as the table": "Model,second try,May\n,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,\n"),
    "trailing separators": CLEAN.replace("\n", ",,,\n"),
    "spaces and case": CLEAN.replace("y_true", " Y_True ").replace(",", ", "),
    "spelt truths": CLEAN.replace("\n1,", "\nTRUE,", 3)
    .replace("\n1,", "\nyes,")
    .replace("\n0,", "\nFalse,"),
    "yes and no": CLEAN.replace("\n1,", "\nYes,").replace("\n0,", "\nno,"),
    "1.0 for 1": CLEAN.replace("\n1,", "\n1.0,", 5),
    "an unnamed index": FRAME.to_pandas().to_csv(),
    "no final newline": CLEAN.strip(),
}


@pytest.mark.parametrize("form", SAVED)
def test_files_as_people_save_them(form, read):
    assert values(read(SAVED[form])) == EXPECTED


def test_rows_are_not_cut_between_blocks(read, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK", 400)
    noted = FRAME.with_columns(note=pl.lit('a "quoted",\nnote')).write_csv()
    assert values(read(noted)) == EXPECTED


def test_percentages(read):
    assert read("y,p\n1,57%\n0,56.9 %\n", threshold=0.57)["accuracy"].value == 1


def test_a_decimal_after_many_whole_numbers(read):
    result = read("actual,predicted\n" + "1,1\n2,2\n" * 50_000 + "1,1.4\n")
    assert (result.task, result["max_error"].value) == ("regression", pytest.approx(0.4))


def test_classes_called_none_and_na_stay_classes(read):
    assert list(read("y,pred\nNone,NA\nNA,mild\nmild,None\n").classes) == ["NA", "None", "mild"]


def test_numbers_and_words_can_both_be_classes(read):
    assert read("y,pred\n1,1.0\n2,2\nother,2\n")["accuracy"].value == 2 / 3


def test_a_workbook_with_several_sheets(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        book.add_worksheet("About").write("A1", "Read me")
        book.add_worksheet("Data").write("A2", "A title")
        FRAME.write_excel(book, "Data", position="B4")
    assert values(sw.evaluate(data=path)) == pytest.approx(EXPECTED, rel=1e-13)
    with xlsxwriter.Workbook(path) as book:
        FRAME[:5].write_excel(book, "Train")
        FRAME.write_excel(book, "Test")
    with pytest.raises(sw.InputError, match="'Train', 'Test'; choose one"):
        sw.evaluate(data=path)
    assert sw.evaluate(data=path, sheet="Test").rows == 40


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("y,p\n", "no rows"),
        ("y,p\n1,0.5\n\n0,NA\n", r"column 'p' has 1 missing value \(at line 4\)"),
        ("id,y,p\n1,1,0.5\n2,,\n", r"column 'y' has 1 missing value \(at line 3\)"),
        ("y,p\n1,0.5\n0,oops\n", "line 3: 'oops'"),
        ("y,pred\n1.5,0.5\n2.5,oops\n", "line 3: 'oops'"),
        ("y,p\n1,0.5\n0,0,25\n1,0.7\n1,0.8\n", "more cells at line 3"),
        ('y,p\n1,0.5\n0,"0.2\n1,0.3\n', "quotation mark .see line 3"),
        ("y;pred\n0,5;1\n1.234;2\n", "line 3: '1.234' among decimal commas"),
        ('y,pred\n"1,234",1\n5,2\n', "line 2: '1,234' may have a decimal comma"),
        ("y,p,p\n1,0.5,0.4\n", "2 columns named 'p'"),
        ("y,score,prob\n1,0.5,0.4\n", "'score', 'prob' could each be the scores"),
        ("label,target,p\n1,0,0.4\n", "could each be the true values"),
        ("1,0.5\n0,0.2\n", "'column_1', 'column_2'"),
        (b"PAR1 cut short", "cannot read"),
        (gzip.compress(CLEAN.encode())[:-20], "cannot read"),
        (b"PK\x03\x04 cut short", "not a readable workbook"),
        (b"\x89PNG\0\0\0", "not text"),
    ],
)
def test_bad_files_are_refused(content, cause, read):
    with pytest.raises(sw.InputError, match=cause):
        read(content)


def test_codes_that_look_like_one_number_stay_apart(read):
    rows = "y,pred,version\n1.1,1.10,01\n1.10,1.1,1\n1.2,1.2,1\n"
    result = read(rows, task="multiclass", by="version")
    assert (result["accuracy"].value, [group.value for group in result.slices]) == (
        1 / 3,
        ["01", "1"],
    )


def test_what_r_and_spreadsheets_write(read):
    tidy = "truth,.pred_class,.pred_ham,.pred_spam\nham,ham,0.8,0.2\nspam,ham,0.6,0.4\n"
    assert read(tidy, positive="spam")["roc_auc"].value == 1
    assert read('"y"\t"p"\n"1"\t0\t0.2\n"2"\t1\t0.7\n')["roc_auc"].value == 1
    assert read('actual,predicted\n"$1,000.50",1000\n$20.50,20\n')["mae"].value == 0.5


@given(
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    ending=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    title=st.sampled_from([[], [["Résumé of the run"]], [["Run", "May"], []]]),
    truths=st.sampled_from([("0", "1"), ("FALSE", "TRUE"), ("No", "Yes"), ("0.0", "1.0")]),
    comma=st.booleans(),
    note=st.sampled_from(["très", "a, b; c", 'it\'s "so"', "", "two\nlines"]),
    rows=st.integers(4, 40),
)
def test_any_dialect_reads_back(
    read, separator, encoding, ending, quoting, title, truths, comma, note, rows
):
    frame, stream = FRAME[:rows].with_columns(pl.col("y_score").round(4)), io.StringIO()
    body = [
        [truths[y], truths[p], f"{s:.4f}".replace(".", "," if comma else "."), note]
        for y, p, s in frame.rows()
    ]
    writer = csv.writer(stream, delimiter=separator, lineterminator=ending, quoting=quoting)
    writer.writerows([*title, [*frame.columns, "note"], *body])
    found = values(read(stream.getvalue().encode(encoding)))
    assert found == pytest.approx(values(sw.evaluate(data=frame)), nan_ok=True)
