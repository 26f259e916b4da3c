"""URLs: showing one without its secrets, and reading from it."""

import contextlib
import re
from base64 import b64encode
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from scorewell.errors import InputError

if TYPE_CHECKING:
    import polars as pl

_SCHEME = re.compile(r"[a-z][a-z0-9+]+://", re.IGNORECASE)
_LOGIN = re.compile(r"^(?:[^/?]*@|[^/?@]*:(?!\d+[/?]).*@)")
"""A name and a password, even one in which a slash was left unescaped."""

_CHUNK_BYTES = 1 << 20
_TIMEOUT = 60
"""Seconds of silence from a web server."""

_STATUS = re.compile(r"(?:status code:|HTTP Error) (\d{3})")
_CURES = {"401": "its credentials", "403": "its credentials", "404": "the path"}


def is_url(path: str) -> bool:
    return bool(_SCHEME.match(path))


def is_web(path: str) -> bool:
    return path.lower().startswith(("http://", "https://"))


def as_local(path: str) -> str:
    """The path that a `file://` URL names. Anything else is unchanged."""
    if not path.lower().startswith("file://"):
        return path
    from urllib.request import url2pathname

    return url2pathname(path[len("file://") :].removeprefix("localhost"))


def without_secrets(path: str) -> str:
    """A URL less its login, query and fragment. Any other path is unchanged."""
    if not (scheme := _SCHEME.match(path)):
        return path
    return scheme[0] + re.split("[?#]", _LOGIN.sub("", path[scheme.end() :]))[0]


@contextlib.contextmanager
def fetching(url: str) -> Iterator[None]:
    """Refuse a failure in our own words: a library's or a server's may repeat a secret."""
    import polars as pl

    try:
        yield
    except InputError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:
        if status := _STATUS.search(str(error)):
            cause, cure = f"the server answered {status[1]}", _CURES.get(status[1], "the server")
        else:
            reason = getattr(error, "reason", error)
            cause = getattr(reason, "strerror", None) or type(error).__name__
            cure = "the address, its credentials and the file"
        refusal = InputError(f"cannot read {without_secrets(url)}: {cause}; check {cure}")
        try:
            raise refusal from None
        finally:
            refusal.__context__ = None  # `from None` only hides it.


def listed(pattern: str) -> list[str]:
    """The objects in a store that match a glob, but for empty ones."""
    from scorewell.io.forks import check_polars_works

    check_polars_works()
    # Polars has no public way to list objects without reading them.
    expand_paths = import_module("polars.io._expand_paths")._expand_paths
    with fetching(pattern), contextlib.suppress(PermissionError):  # One may read but not list.
        return sorted(expand_paths(pattern).collect().to_series())
    return []


def scanned(url: str) -> "pl.LazyFrame | None":
    """A Parquet or Arrow file, if Polars can read parts of it where it is."""
    import polars as pl

    # Polars sends no login to a web server, and needs one that serves ranges of bytes.
    unfit = (pl.exceptions.ComputeError, OSError) if is_web(url) else (pl.exceptions.ComputeError,)
    scans: list[Callable[..., pl.LazyFrame]] = [pl.scan_parquet, pl.scan_ipc]
    for scan in scans[:1] if is_web(url) else scans:
        with contextlib.suppress(*unfit):
            table = scan(url, glob=False, hive_partitioning=False)
            table.collect_schema()
            return table
    return None


def downloaded(url: str) -> Iterator[bytes]:
    """The content, a piece at a time."""
    return _from_web(url) if is_web(url) else _lines_from_store(url)


def _from_web(url: str) -> Iterator[bytes]:
    from urllib.request import Request, urlopen

    parts = urlsplit(url)
    login, _, host = parts.netloc.rpartition("@")
    request = Request(parts._replace(netloc=host, path=parts.path.replace(" ", "%20")).geturl())
    if login:
        encoded = b64encode(unquote(login).encode()).decode()
        request.add_unredirected_header("Authorization", f"Basic {encoded}")
    with urlopen(request, timeout=_TIMEOUT) as response:
        while piece := response.read(_CHUNK_BYTES):
            yield piece
        if response.length:
            raise InputError(f"the download of {without_secrets(url)} was cut short; try again")


def _lines_from_store(url: str) -> Iterator[bytes]:
    import polars as pl

    try:
        for lines in pl.scan_lines(url, glob=False).collect_batches():
            yield lines.write_csv(include_header=False, quote_style="never").encode()
    except pl.exceptions.ComputeError:
        pass
    else:
        return
    raise InputError(
        f"{without_secrets(url)} is not Parquet, Arrow or text in UTF-8; download it first"
    )
