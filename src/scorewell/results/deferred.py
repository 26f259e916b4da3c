"""Long lists in a result, whose items are made when they are first wanted."""

from collections import UserList
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, TypeVar, cast

Item = TypeVar("Item")

FEW_ITEMS = 20
"""So few take no time to make."""


def deferred(make: Callable[[], Iterable[Item]], about: int) -> list[Item]:
    """A list of about so many items. The result keeps `make`, so that must not hold any rows."""
    return list(make()) if about <= FEW_ITEMS else cast(list[Item], _Deferred(make))


class _Deferred(UserList[Item]):
    def __init__(self, items: Callable[[], Iterable[Item]] | Iterable[Item]) -> None:
        """`UserList` passes the items themselves, for a slice or a sum."""
        self._items = items

    @cached_property
    def data(self) -> list[Item]:  # type: ignore[override]
        return list(self._items() if callable(self._items) else self._items)

    def __copy__(self) -> list[Item]:  # type: ignore[override]
        return list(self.data)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self.data,)
