"""What a model's owner says about it, for its card."""

import tomllib
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from scorewell.errors import InputError, option

Card = Mapping[str, Any] | str | PathLike[str]


def read_card(card: Card | None) -> dict[str, str] | None:
    """Each statement as text. A list has a line for each item, and nested keys are joined."""
    if card is None:
        return None
    if isinstance(card, str | PathLike):
        card = _from_file(Path(card).expanduser())
    if not isinstance(card, Mapping):
        raise InputError(
            f"{option('card')} takes a mapping such as {{'owner': 'Risk team'}}, or the path of a "
            f"TOML file; not {type(card).__name__}"
        )
    return dict(_statements(card))


def _from_file(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot read the card {path}: {error.strerror}; check the path") from None
    except ValueError as error:
        raise InputError(
            f'the card {path} is not TOML in UTF-8 ({error}); write lines like owner = "Risk team"'
        ) from None


def _statements(card: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in card.items():
        if isinstance(value, Mapping):
            yield from _statements(value, f"{prefix}{key}.")
        elif value is not None:
            yield f"{prefix}{key}", _as_text(value)


def _as_text(value: object) -> str:
    if isinstance(value, list | tuple):
        return "\n".join(map(_as_text, value))
    if isinstance(value, Mapping):
        return ", ".join(f"{key}: {text}" for key, text in _statements(value))
    return " ".join(str(value).split())
