"""Write a file whole or not at all, and never over an input."""

import os
import shutil
import uuid
from collections.abc import Collection, Iterable
from pathlib import Path

from scorewell.errors import InputError, listing

PathLike = str | os.PathLike[str]


def full_paths(paths: Iterable[str]) -> list[str]:
    """Absolute paths, which `check_target` can still find after a change of working folder."""
    return [str(Path(path).resolve()) for path in paths]


def check_target(path: PathLike, inputs: Iterable[str], suffixes: Collection[str] = ()) -> Path:
    """The path, if it is fit to write to."""
    target = Path(path).expanduser()
    if target.exists() and any(Path(each).exists() and target.samefile(each) for each in inputs):
        raise InputError(f"{target} is an input and will not be overwritten; choose another name")
    if suffixes and target.suffix.lower() not in suffixes:
        raise InputError(f"cannot tell what to write to {target}; end it with {listing(suffixes)}")
    if not target.parent.is_dir():
        raise InputError(
            f"cannot write {target}: there is no folder {target.parent}; make it first"
        )
    return target


def write_whole(target: Path, content: bytes) -> None:
    """Write beside the target, then rename, so that a reader never sees half a file."""
    real = target.resolve()
    partial = real.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        if real.is_char_device() or real.is_fifo():  # Renaming would put a file in its place.
            real.write_bytes(content)
            return
        with partial.open("xb") as stream:
            if real.is_file():
                shutil.copymode(real, partial)
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(real)
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror}; choose another place") from None
    finally:
        if partial.exists():
            partial.unlink()


def is_saved_profile(data: object) -> bool:
    if not isinstance(data, str | os.PathLike) or Path(data).suffix.lower() != ".json":
        return False
    path = Path(data).expanduser()
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return b"".join(file.read(200).split()).startswith(b'{"kind":"profile"')
