"""What every result can do."""

import datetime
import json
from collections import UserList
from collections.abc import Callable
from dataclasses import dataclass, field, fields, is_dataclass
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar

import msgspec

from scorewell.errors import InputError, listing
from scorewell.results.confusion import Confusion
from scorewell.results.files import PathLike, check_target, write_whole
from scorewell.results.values import Finding, Requirement
from scorewell.version import __version__

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FORMAT = 2
"""The latest version of the saved JSON. A result is saved in the earliest that can hold it."""

RecordMakers = dict[str, Callable[[], Any]]
"""For each table's name, a function that builds its rows in a form that Polars reads."""


def today() -> str:
    return datetime.date.today().isoformat()


def _report() -> ModuleType:
    """The report layer, imported on first use because it is slow to load and imports this one."""
    from scorewell import report

    return report


@dataclass(frozen=True, kw_only=True, repr=False)
class Result:
    """A verdict, the findings behind it, and how it was reached."""

    kind: ClassVar[str]
    suffixes: ClassVar[tuple[str, ...]] = (".json", ".html", ".md")

    verdict: str
    """The conclusion, in a few plain sentences."""
    name: str | None = None
    """The model's name. Unless it is given, it is the option `name`."""
    findings: list[Finding] = field(default_factory=list)
    requirements: list[Requirement] = field(default_factory=list)
    confidence: float = 0.95
    notes: list[str] = field(default_factory=list)
    """What was inferred or assumed on the way."""
    sources: list[str] = field(default_factory=list)
    """The files that were read."""
    options: dict[str, Any] = field(default_factory=dict)
    """The options that differ from their defaults."""
    version: str = __version__
    """The release of scorewell that made it."""
    date: str | None = field(default=None, compare=False)
    """The day on which it was made. It has no hour, so a run that is repeated saves the same."""
    _inputs: list[str] = field(default_factory=list, compare=False)
    """The sources as full paths. They guard against overwriting, and are not saved."""

    def __post_init__(self) -> None:
        if self.name is None:
            object.__setattr__(self, "name", self.options.get("name"))

    @property
    def passed(self) -> bool:
        """Whether every requirement is met."""
        return all(requirement.outcome == "met" for requirement in self.requirements)

    def tables(self) -> RecordMakers:
        """The tables that `to_frame` offers. The first is the main one."""
        raise NotImplementedError

    def to_frame(self, table: str | None = None) -> "pl.DataFrame":
        """The main table, or a named one, as a Polars frame. A wrong name lists the others."""
        import polars as pl

        tables = self.tables()
        if table is None:
            table = next(iter(tables))
        if table not in tables:
            raise InputError(f"there is no table {table!r}; choose from {listing(tables)}")
        make_records = tables[table]
        return pl.DataFrame(make_records(), infer_schema_length=None)

    def to_dict(self) -> dict[str, Any]:
        """Plain values that make strict JSON: None stands for NaN."""
        formats = {1}
        strict = msgspec.json.decode(msgspec.json.encode(_as_builtins(self, formats)))
        return {"format": max(formats), "kind": self.kind, **strict}

    def to_json(self) -> str:
        """The text that `save` writes to a `.json` file."""
        return msgspec.json.format(json.dumps(self.to_dict(), allow_nan=False), indent=1)

    def save(self, path: PathLike) -> None:
        """Write the kind of file that the path's ending names.

        `.html` is a page with charts, `.md` is a summary or a model card, and `.json` is what
        `sw.load` reopens. A `Monitoring` can also write `.prom`, for Prometheus.
        """
        target = check_target(path, [*self._inputs, *self.sources], self.suffixes)
        suffix = target.suffix.lower()
        content = self.to_json() + "\n" if suffix == ".json" else _report().render(self, target)
        write_whole(target, content.encode(errors="backslashreplace"))

    def plot(self, kind: str | None = None, ax: "Axes | None" = None) -> "Figure":
        """Draw a chart, such as `"roc"`, on Matplotlib axes. An unknown kind lists the others."""
        figure: Figure = _report().plot(self, kind, ax)
        return figure

    def _repr_html_(self) -> str:
        return str(_report().as_fragment(self))

    def __repr__(self) -> str:
        return str(_report().as_text(self))


def _as_builtins(value: object, formats: set[int]) -> object:
    """The value as lists and dictionaries. Private fields go, and foreign objects become text.

    `formats` gains those that its parts need.
    """
    if value is None or type(value) in (str, float, int, bool):
        return value
    if isinstance(value, list | tuple | UserList):
        return [_as_builtins(item, formats) for item in value]
    if is_dataclass(value):
        public = [each.name for each in fields(value) if not each.name.startswith("_")]
        saved = {name: getattr(value, name) for name in public}
        if isinstance(value, Confusion):
            formats.add(value.format)
            saved = value.as_saved(saved)
        return _as_builtins(saved, formats)
    if isinstance(value, dict):
        return {str(key): _as_builtins(item, formats) for key, item in value.items()}
    return value.tolist() if hasattr(value, "tolist") else repr(value)
