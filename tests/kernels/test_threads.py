"""How many threads are used."""

import builtins
import os
import subprocess
import sys

import pytest

from scorewell.kernels.threads import thread_count

VERSION_1 = {"cpu/cpu.cfs_quota_us": "250000", "cpu/cpu.cfs_period_us": "100000"}


@pytest.mark.parametrize(
    ("files", "cores"),
    [({"cpu.max": "250000 100000"}, 3), ({"cpu.max": "max 100000"}, 64), (VERSION_1, 3)],
    ids=["cgroup v2", "no quota", "cgroup v1"],
)
def test_a_container_gets_as_many_threads_as_its_quota(files, cores, tmp_path, monkeypatch):
    (tmp_path / "cpu").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(content)

    def redirected(function):
        def call(path, *rest, **options):
            if isinstance(path, str):
                path = path.replace("/sys/fs/cgroup", str(tmp_path))
            return function(path, *rest, **options)

        return call

    monkeypatch.setattr(builtins, "open", redirected(open))
    monkeypatch.setattr(os.path, "exists", redirected(os.path.exists))
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert thread_count.__wrapped__() == cores


def test_a_small_input_with_cached_kernels_imports_neither_the_compiler_nor_joblib():
    code = (
        "import sys; from scorewell.metrics import roc_auc_score\n"
        "assert roc_auc_score([0, 1, 0], [0.2, 0.7, 0.1]) == 1\n"
        "print('numba.np.linalg' in sys.modules, 'joblib' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
    assert subprocess.check_output([sys.executable, "-c", code]).split() == [b"False", b"False"]
