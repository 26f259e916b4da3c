"""A profile as JSON. Loading runs no code from the file."""

import base64
from dataclasses import fields
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from scorewell.errors import InputError
from scorewell.results.files import PathLike
from scorewell.results.values import Estimate
from scorewell.tasks import TASKS
from scorewell.tasks.base import Task
from scorewell.verbs.monitoring.bins import Bins
from scorewell.verbs.monitoring.drift import ColumnNorm
from scorewell.verbs.monitoring.label_free import Bands
from scorewell.verbs.monitoring.norms import Norms
from scorewell.verbs.monitoring.performance import MetricNorm
from scorewell.verbs.monitoring.profiles import Profile, Segment
from scorewell.verbs.monitoring.setup import Setup
from scorewell.verbs.monitoring.surprises import Odds, SurpriseNorm
from scorewell.verbs.monitoring.usual import Cycle, Usual
from scorewell.verbs.monitoring.volume import Pace
from scorewell.version import __version__

FORMAT = 1
_RECORDS = {
    "profile": Profile,
    "setup": Setup,
    "norms": Norms,
    "column": ColumnNorm,
    "bins": Bins,
    "metric": MetricNorm,
    "estimate": Estimate,
    "bands": Bands,
    "usual": Usual,
    "cycle": Cycle,
    "pace": Pace,
    "surprises": SurpriseNorm,
    "odds": Odds,
}
"""A saved record is `[name, fields]`. These names and the records' fields are the format."""
_NAMES = {kind: name for name, kind in _RECORDS.items()}


def as_json(profile: Profile) -> bytes:
    saved = {"kind": "profile", "format": FORMAT, "version": __version__}
    return msgspec.json.encode(saved | {"content": _stored(profile)}) + b"\n"


def _stored(value: Any) -> Any:
    """A number, text or null as it is; anything else as a pair of its kind and its content."""
    if isinstance(value, np.ndarray):
        little = value.astype(value.dtype.newbyteorder("<"))
        return [
            "array",
            [little.dtype.str, value.shape, base64.b64encode(little.tobytes()).decode()],
        ]
    if isinstance(value, Task):
        return ["task", [value.name, value.settings()]]
    if isinstance(value, Segment):
        return ["segment", list(map(_stored, value))]
    if type(value) in _NAMES:
        names = (each.name for each in fields(value) if each.name != "own_metrics")
        return [_NAMES[type(value)], {name: _stored(getattr(value, name)) for name in names}]
    if isinstance(value, dict):
        return ["mapping", {key: _stored(item) for key, item in value.items()}]
    if isinstance(value, list):
        return ["list", list(map(_stored, value))]
    if isinstance(value, float) and not np.isfinite(value):
        return ["float", str(value)]
    return value.item() if isinstance(value, np.generic) else value


def _restored(saved: Any) -> Any:
    if not isinstance(saved, list):
        return saved
    kind, content = saved
    if kind == "array":
        dtype, shape, data = content
        return np.frombuffer(bytearray(base64.b64decode(data)), dtype).reshape(shape)
    if kind == "task":
        return TASKS[content[0]].from_settings(content[1])
    if kind == "float":
        return float(content)
    if isinstance(content, list):
        items = list(map(_restored, content))
        return Segment(*items) if kind == "segment" else items
    named = {key: _restored(item) for key, item in content.items()}
    return named if kind == "mapping" else _RECORDS[kind](**named)


def load_profile(path: PathLike) -> Profile:
    try:
        saved = msgspec.json.decode(Path(path).expanduser().read_bytes())
        if saved["format"] > FORMAT:
            raise InputError(f"{path} is a profile in a newer format; upgrade scorewell")
        profile: Profile = _restored(saved["content"])
    except InputError:
        raise
    except (OSError, ValueError, TypeError, KeyError, msgspec.MsgspecError) as error:
        raise InputError(f"{path} is damaged ({error}); make the profile again") from None
    return profile
