"""Every request goes to a server of the tests' own."""

import gzip
import os
import traceback
from base64 import b64encode

import polars as pl
import pytest

import scorewell as sw
from scorewell.io.urls import without_secrets
from tests.io.mock_store import serving
from tests.problems import problem, values

ARGUMENTS = problem("binary", 60, 0)
FRAME = pl.DataFrame({key: ARGUMENTS[key] for key in ("y_true", "y_score")})
EXPECTED = values(sw.evaluate(data=FRAME))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    (bucket := folder / "bucket").mkdir()
    FRAME.write_parquet(bucket / "a.parquet")
    FRAME.write_ipc(bucket / "a.arrow")
    FRAME.write_ndjson(bucket / "a.jsonl")
    FRAME.write_csv(bucket / "a.csv", separator=";", quote_style="always")
    (bucket / "a.csv.gz").write_bytes(gzip.compress(FRAME.write_csv().encode()))
    (bucket / "damaged").write_bytes(b"PAR1\xff cut short")
    with serving(folder) as (server, environment), pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in environment.items():
            patch.setenv(name, value)
        yield server


def signed(server, name):
    return f"http://me:SECRET%2F1@{server.host}/bucket/{name}?signature=SECRET.2"


@pytest.mark.parametrize("ranges", [True, False])
@pytest.mark.parametrize("name", ["a.parquet", "a.csv.gz"])
def test_a_web_server(name, ranges, server, monkeypatch):
    monkeypatch.setattr(server, "ranges", ranges)
    result = sw.evaluate(data=signed(server, name), memory="4kB")
    assert values(result) == pytest.approx(EXPECTED)
    assert result.sources == [f"http://{server.host}/bucket/{name}"]
    assert server.requests[-1][1].endswith("?signature=SECRET.2")


def test_a_download_is_made_once_and_with_the_login(server):
    server.requests.clear()
    sw.evaluate(data=signed(server, "a.csv"), memory="4kB")
    gets = (sent for method, _, sent in server.requests if method == "GET")
    (whole,) = (sent for sent in gets if "range" not in map(str.lower, sent))
    assert whole["Authorization"] == "Basic " + b64encode(b"me:SECRET/1").decode()


@pytest.mark.parametrize("name", ["a.parquet", "a.arrow", "a.csv", "a.csv.gz", "a.jsonl"])
def test_an_object_in_a_store(name, server):
    assert values(sw.evaluate(data=f"s3://bucket/{name}")) == EXPECTED
    assert "dummy-SECRET-id" in str(server.requests[-1])


def test_a_folder_in_a_store(server):
    table = server.folder / "bucket" / "table.parquet"
    for shop, rows in {"a%2Fb": FRAME[:20], "c": FRAME[20:], "c/_temporary": FRAME}.items():
        (table / f"shop={shop}").mkdir(parents=True)
        rows.write_parquet(table / f"shop={shop}" / "0.parquet")
    for ending in ("", "/", "/*/*.parquet"):
        result = sw.evaluate(data=f"s3://bucket/table.parquet{ending}", by="shop")
        assert {each.value: each.rows for each in result.slices} == {"a/b": 20, "c": 40}
    (table / "_delta_log").mkdir()
    (table / "_delta_log" / "0.json").write_text("{}")
    with pytest.raises(sw.InputError, match="a Delta table"):
        sw.evaluate(data="s3://bucket/table.parquet")


@pytest.mark.parametrize("store", [False, True])
@pytest.mark.parametrize(("name", "cause"), [("private", "403"), ("no", "404"), ("damaged", "")])
def test_no_failure_holds_a_secret(store, name, cause, server):
    with pytest.raises(sw.InputError, match=f"bucket/{name}.*{cause}") as caught:
        sw.evaluate(data=f"s3://bucket/{name}" if store else signed(server, name))
    error = caught.value
    while error:  # Also what a traceback would leave out.
        assert "SECRET" not in "".join(traceback.format_exception(error))
        error = error.__cause__ or error.__context__


def test_nothing_that_is_shown_or_saved_holds_a_secret(server, cli, tmp_path):
    a, b = signed(server, "a.csv"), signed(server, "a.parquet")
    commands = [("evaluate", a), ("compare", a, a + "2"), ("profile", a), ("monitor", a, b)]
    for command in commands:
        status, *printed = cli(*command, "-o", saved := tmp_path / "saved.json")
        assert status == 0
        assert f"{server.host}/bucket/a.csv" in saved.read_text()
        assert "SECRET" not in saved.read_text() + "".join(printed)
    assert "SECRET" not in str(vars(sw.evaluate(data=a)))


@pytest.mark.parametrize(
    "url",
    [
        "https://me:p@ss@host:1/a@b.csv",
        "https://token@host:1/a@b.csv#key",
        "https://host:1/a@b.csv?to=me@home",
    ],
)
def test_a_url_without_its_secrets(url):
    assert without_secrets(url) == "https://host:1/a@b.csv"
    assert without_secrets("s3://id:un/escaped?@bucket/a") == "s3://bucket/a"
