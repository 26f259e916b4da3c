import multiprocessing
import os
import subprocess
import sys

import pytest

import scorewell as sw
from scorewell.kernels.threads import parallel_map
from tests.problems import problem


def large_auc():
    return sw.evaluate(**problem("binary", 600_000, 0))["roc_auc"].value


def test_results_do_not_depend_on_the_number_of_threads():
    code = (
        "import scorewell as sw; from tests.problems import problem\n"
        "for task in 'binary', 'regression':\n"
        "    print(sw.evaluate(**problem(task, 600_001, 3, weighted=True, ties=True)).to_json())"
    )
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"SCOREWELL_THREADS": count}
        )
        for count in ("1", "5")
    }
    assert len(outputs) == 1


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_pool_survives_fork():
    expected = large_auc()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(large_auc).get(60) == expected


def test_tasks_may_start_tasks_and_their_errors_surface():
    assert parallel_map(lambda n: sum(parallel_map(abs, range(n))), [3, 4, 5]) == [3, 6, 10]
    with pytest.raises(ZeroDivisionError):
        parallel_map(lambda n: 1 / n, [1, 0, 2])


def test_cached_code_for_another_type_is_not_run(tmp_path):
    code = (
        "import numpy as np; from scorewell.kernels.sums import count_outside as f\n"
        "print(f(np.int64([-1]), -2.0, 2.0), f(np.uint64([1]), -2.0, 2.0), len(f.stats.cache_hits))"
    )

    def run():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", code], env=environment).split()

    assert (run(), run()) == ([b"0", b"0", b"0"], [b"0", b"0", b"2"])
    signed, unsigned = sorted(tmp_path.rglob("*.nbc"))
    signed.write_bytes(unsigned.read_bytes())
    assert run() == [b"0", b"0", b"1"]
