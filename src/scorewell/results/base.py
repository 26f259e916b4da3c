"""What every result can do."""

import json
from dataclasses import asdict, dataclass, field
from types import ModuleType
from typing import Any, ClassVar

import msgspec

from scorewell.results.files import PathLike, check_target, write_whole
from scorewell.results.values import Finding
from scorewell.version import __version__

FORMAT = 1


def _report() -> ModuleType:
    from scorewell import report

    return report


@dataclass(frozen=True, kw_only=True, repr=False)
class Result:
    """A verdict, the findings behind it, and how it was reached."""

    kind: ClassVar[str]
    suffixes: ClassVar[tuple[str, ...]] = (".json",)

    verdict: str
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was inferred or assumed on the way."""
    sources: list[str] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)
    version: str = __version__
    _inputs: list[str] = field(default_factory=list, compare=False)
    """The sources as full paths. They guard against overwriting, and are not saved."""

    def to_dict(self) -> dict[str, Any]:
        """Plain values that make strict JSON: None stands for NaN."""
        fields = msgspec.json.decode(msgspec.json.encode(asdict(self)))
        return {"format": FORMAT, "kind": self.kind} | _public(fields)

    def to_json(self) -> str:
        return msgspec.json.format(json.dumps(self.to_dict(), allow_nan=False), indent=1)

    def save(self, path: PathLike) -> None:
        """Write the kind of file that the path's ending names. `sw.load` reopens `.json`."""
        target = check_target(path, [*self._inputs, *self.sources], self.suffixes)
        write_whole(target, (self.to_json() + "\n").encode())

    def __repr__(self) -> str:
        return str(_report().as_text(self))


def _public(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if not name.startswith("_")}
