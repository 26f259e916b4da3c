"""A damaged cache of compiled code costs one compilation, and is then whole again."""

import numba
import pytest

from scorewell.kernels.compile import kernel


def double(number):
    return 2 * number


def loads_from_cache():
    """Call a kernel that this process has not yet compiled, as a new run would."""
    compiled = kernel(double)
    assert compiled(21) == 42
    return bool(compiled.stats.cache_hits)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert [loads_from_cache(), loads_from_cache()] == [False, True]
    return tmp_path


DAMAGES = {
    "empty": lambda content: b"",
    "truncated": lambda content: content[: len(content) // 2],
    "garbage": lambda content: bytes(range(255, 0, -1)),
    "another pickle": lambda content: b"K\x07.",
}


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"], ids=["index", "data"])
def test_a_damaged_file_heals(pattern, damage, cache):
    (path,) = cache.rglob(pattern)
    path.write_bytes(DAMAGES[damage](path.read_bytes()))
    assert [loads_from_cache(), loads_from_cache()] == [False, True]


def test_damaged_code_in_a_file_that_unpickles_is_not_run(cache):
    (path,) = cache.rglob("*.nbc")
    content = bytearray(path.read_bytes())
    content[300:400] = bytes(100)
    path.write_bytes(content)
    assert [loads_from_cache(), loads_from_cache()] == [False, True]


def test_a_cache_that_cannot_be_written_is_done_without(cache):
    (path,) = cache.rglob("*.nbi")
    path.unlink()
    path.mkdir()
    assert [loads_from_cache(), loads_from_cache()] == [False, False]
