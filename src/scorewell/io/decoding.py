"""Turn the bytes of a file into blocks of text."""

import io
from collections.abc import Callable, Iterator
from typing import IO, TypeAlias

from scorewell.errors import InputError, option

Opener: TypeAlias = Callable[[], IO[bytes]]
"""Opens a file's content from its start, each time that it is called."""

BLOCK = 1 << 24
"""Characters parsed at a time: enough to keep Polars' threads busy. No row may be longer."""

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
"""What can be told apart with certainty. Other one-byte encodings look just like Windows-1252."""


def detect_encoding(label: str, opener: Opener) -> str:
    """The encoding of a file, judged by its first `BLOCK` bytes."""
    with opener() as stream:
        head = stream.read(BLOCK)
        if head.isascii() and b"\0" not in head:
            # There is nothing to detect, and chardet would spend 50 ms loading language models.
            return "utf-8"
        head += stream.readline(BLOCK)  # Half of a UTF-8 character would pass for Windows-1252.
        next_byte = stream.read(1)  # Tells chardet that the file goes on, so UTF-16 may be cut.

    import chardet

    encoding = chardet.detect(
        head + next_byte,
        max_bytes=len(head),
        include_encodings=_ENCODINGS,
        no_match_encoding="utf-8",
        compat_names=False,
    )["encoding"]
    if encoding is None:
        raise not_text_error(label)
    return encoding


def not_text_error(label: str, encoding: str = "a known encoding") -> InputError:
    """The refusal of a file that is in none of the formats that can be read."""
    return InputError(
        f"{label} is not text in {encoding}, nor Parquet, Arrow or xlsx; save it as one of "
        f"those, or pass {option('encoding')}"
    )


def read_blocks(
    label: str, opener: Opener, encoding: str, size: int | None = None
) -> Iterator[str]:
    """The text in blocks, of about `BLOCK` characters or `size`, that end with a whole row."""
    try:
        with io.TextIOWrapper(opener(), encoding) as text:
            while block := text.read(size or BLOCK):
                yield _finish_last_row(label, block, text).removeprefix("\ufeff")
    except UnicodeError:
        raise InputError(
            f"{label} is not valid {encoding}; name its encoding with {option('encoding')}"
        ) from None
    except LookupError:
        raise InputError(
            f"{option('encoding', encoding)} is unknown; try one like cp1250"
        ) from None


def _finish_last_row(label: str, block: str, text: IO[str]) -> str:
    """Extend a block with lines of `text` until it ends in a newline that is outside quotes."""
    pieces = [block]
    quotes = block.count('"') if '"' in block else 0  # Searching is much faster than counting.
    added = 0
    while quotes % 2 == 1 or not pieces[-1].endswith("\n"):
        line = text.readline(BLOCK)
        if not line:
            break
        pieces.append(line)
        quotes += line.count('"')
        added += len(line)
        if added >= BLOCK:
            raise InputError(
                f"{label} has a row of over {BLOCK:,} characters; check that it is a "
                "table and that every quotation mark is closed"
            )
    if not pieces[-1].endswith("\n"):
        pieces.append("\n")
    return "".join(pieces)
