import errno
import os
import pickle
import signal
import tempfile

import dask.dataframe as dd
import distributed
import joblib
import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import Ridge

import scorewell as sw
from scorewell.columns import rows as sampling
from scorewell.engine import sweeps
from tests.problems import TASKS, problem, take, values

ROWS = 6000


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    """An input that fits in the sample is held whole, so these must outgrow it."""
    monkeypatch.setattr(sampling, "SAMPLE", 4000)


@pytest.fixture
def passes(monkeypatch):
    """A list that grows with each pass over a large input."""
    made, sweep = [], sweeps.Sweeper.sweep
    monkeypatch.setattr(sweeps.Sweeper, "sweep", lambda *args: made.append(1) or sweep(*args))
    return made


def frame_of(task, weighted=False, ties=False):
    """A frame, and the arguments that name its columns."""
    arguments = problem(task, ROWS, 1, weighted, ties)
    columns = {key: v for key, v in arguments.items() if np.ndim(v) == 1}
    names = {key: key for key in columns}
    if task == "multiclass":
        columns |= {f"p{code}": each for code, each in enumerate(arguments["y_score"].T)}
        names["y_score"] = ["p0", "p1", "p2", "p3"]
    rows = np.arange(ROWS)
    return pl.DataFrame(
        columns | {"shop": rows // 2100, "user": (rows * 7919 % 600).astype(str)}
    ), names


def write(frame, folder, suffix="parquet"):
    """Uneven files, one of them empty."""
    for number, (start, stop) in enumerate([(0, 7), (7, 7), (7, 2500), (2500, ROWS)]):
        getattr(frame[start:stop], f"write_{suffix}")(folder / f"{number}.{suffix}")
    return folder


def assert_agree(found, expected):
    assert (found.rows, found.dropped, found.headline) == (
        expected.rows,
        expected.dropped,
        expected.headline,
    )
    pairs = zip(
        [found, *found.slices, *found.per_class],
        [expected, *expected.slices, *expected.per_class],
        strict=True,
    )
    for ours, theirs in pairs:
        assert values(ours) == pytest.approx(values(theirs), rel=1e-12, abs=1e-14, nan_ok=True)
        for name, a, b in ((name, ours[name], theirs[name]) for name in theirs):
            assert a.baseline == (
                None if b.baseline is None else pytest.approx(b.baseline, 1e-10, 1e-13)
            ), name
            if b.low is not None:
                assert (a.low, a.high) == pytest.approx(
                    (b.low, b.high), abs=0.02 * (b.high - b.low)
                ), name


@pytest.mark.parametrize(("weighted", "ties"), [(False, False), (True, False), (False, True)])
@pytest.mark.parametrize("order", [None, "y_true"])
@pytest.mark.parametrize("task", TASKS)
def test_batches_agree_with_memory(task, order, weighted, ties, tmp_path, passes):
    frame, names = frame_of(task, weighted, ties)
    frame = frame.sort(order) if order else frame
    names |= {"task": task, "by": "shop"}
    found = sw.evaluate(data=write(frame, tmp_path), **names, memory="500kB")
    assert len(passes) == 3
    assert_agree(found, sw.evaluate(data=frame, **names))


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame.sort("y_score"),
        lambda frame: frame.with_columns(y_score=0.3),
        lambda frame: frame.with_columns(pl.col("y_score").clip(0.5, 1).cast(pl.Float32)),
        lambda frame: frame.with_columns(
            y_score=pl.when(pl.int_range(ROWS) < 5999).then("y_score").otherwise(7)
        ),
        lambda frame: frame.with_columns(y_true=pl.when(pl.int_range(ROWS) > 9).then("y_true")),
    ],
    ids=["sorted", "all equal", "half tied", "one not a probability", "a file all missing"],
)
@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_awkward_partitions(change, suffix, tmp_path, passes):
    folder = write(change(frame_of("binary")[0].drop("y_pred")), tmp_path, suffix)
    found, expected = (
        sw.evaluate(data=folder, missing="drop", memory=memory) for memory in (30_000, "1GB")
    )
    assert len(passes) == 3
    assert_agree(found, expected)


def test_clusters_and_a_chosen_threshold_across_batches(tmp_path):
    frame, names = frame_of("binary")
    frame = frame.with_columns(pl.col(*names).first().over("user"))
    found = sw.evaluate(
        data=write(frame, tmp_path), **names, cluster="user", threshold="f1", memory="500kB"
    )
    assert_agree(found, sw.evaluate(data=frame, **names, cluster="user", threshold=found.threshold))


@pytest.mark.parametrize(
    "fault", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()]
)
def test_temporary_files_go_away(fault, tmp_path, monkeypatch):
    def failing(self, piece, write=tempfile.SpooledTemporaryFile.write):
        if self.tell() > 20_000:
            raise fault
        return write(self, piece)

    (spare := tmp_path / "_temporary").mkdir()
    write(frame_of("binary")[0], tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(spare))
    monkeypatch.setattr(tempfile.SpooledTemporaryFile, "write", failing)
    with pytest.raises((sw.InputError, KeyboardInterrupt), match=r"^$|_temporary: No space"):
        sw.evaluate(data=tmp_path, memory="500kB")
    assert list(spare.iterdir()) == []


def test_a_bad_part_is_named(tmp_path):
    frame = frame_of("binary")[0]
    write(frame.with_columns(y_score=pl.when(pl.int_range(ROWS) != 5000).then("y_score")), tmp_path)
    with pytest.raises(sw.InputError, match=r"row 2501 of .*3\.parquet"):
        sw.evaluate(data=tmp_path, memory="500kB")
    (tmp_path / "2.parquet").write_bytes(b"PAR1 cut short")
    with pytest.raises(sw.InputError, match=r"cannot read .*2\.parquet"):
        sw.evaluate(data=tmp_path, memory="500kB")


@pytest.fixture(scope="module")
def client():
    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.Client(n_workers=2, set_as_default=False, **local) as client:
        yield client


@pytest.mark.parametrize("task", TASKS)
def test_a_dask_frame_on_worker_processes(task, client):
    frame, names = frame_of(task, ties=True)
    data = dd.from_pandas(frame.sort("y_true").to_pandas(), npartitions=4)
    found = sw.evaluate(
        data=data, **names, by="shop", scheduler=client.scheduler.address, memory="200kB"
    )
    assert_agree(found, sw.evaluate(data=frame, **names, by="shop"))


def test_losing_a_worker_changes_nothing(client, tmp_path, monkeypatch):
    frame, names = frame_of("binary")
    arguments = {
        "data": write(frame, tmp_path),
        "scheduler": client.scheduler.address,
        "memory": "300kB",
        **names,
    }
    expected, victims, plan = (
        sw.evaluate(**arguments),
        [min(client.run(os.getpid).values())],
        sweeps.plan_jobs,
    )

    def plan_after_a_loss(*arguments):  # By now the workers hold the sorted runs.
        if victims and arguments[0]:
            os.kill(victims.pop(), signal.SIGKILL)
        return plan(*arguments)

    monkeypatch.setattr(sweeps, "plan_jobs", plan_after_a_loss)
    assert (sw.evaluate(**arguments), victims) == (expected, [])


def test_fits_spread_over_the_cluster(client):
    class ProcessId(Ridge):
        def predict(self, X):
            return np.full(len(X), os.getpid())

    features = np.random.default_rng(0).normal(size=(100, 3))
    client.wait_for_workers(2, 60)  # With one, joblib runs the fits here.
    with joblib.parallel_config(backend="dask", client=client):
        found = sw.cross_validate(ProcessId(), features, features.sum(1), n_jobs=-1)
    assert set(found.scatter.predicted) <= set(client.run(os.getpid).values())


@pytest.mark.parametrize("task", TASKS)
def test_an_evaluator_equals_evaluate(task):
    arguments = problem(task, 300, 0, weighted=True)
    first, second = sw.Evaluator(arguments.pop("task")), sw.Evaluator(task)
    for evaluator, rows in (
        (first, slice(1)),
        (first, slice(0)),
        (first, slice(1, 100)),
        (second, slice(100, 300)),
    ):
        batch = {key: value.copy() for key, value in take(arguments, rows).items()}
        evaluator.update(**batch)
        batch["y_true"][:] = 0
    assert first.merge(pickle.loads(pickle.dumps(second))).result() == sw.evaluate(
        **arguments, task=task
    )


def test_evaluators_that_differ_do_not_merge():
    first, second = sw.Evaluator("binary"), sw.Evaluator("binary")
    first.update(["a", "b"], ["a", "a"])
    second.update(["a", "c"], ["a", "a"])
    with pytest.raises(sw.InputError, match="classes"):
        first.merge(second)
    with pytest.raises(sw.InputError, match="differ in 'threshold'"):
        first.merge(sw.Evaluator("binary", threshold=0.3))
    with pytest.raises(sw.InputError, match="differ in their columns"):
        first.update(["a"], y_score=[0.5])


def test_a_comparison_in_batches(tmp_path, passes):
    rival = pl.when(pl.int_range(ROWS) % 50 > 0).then(
        pl.col("y_score") ** 2 + pl.int_range(ROWS) % 7 / 30
    )
    write(frame_of("binary")[0].with_columns(rival=rival), tmp_path)
    found, expected = (
        sw.compare(data=tmp_path, y_score=["y_score", "rival"], missing="drop", memory=memory)
        for memory in ("500kB", "1GB")
    )
    assert len(passes) == 3
    assert_agree(found.models["y_score"], expected.models["y_score"])
    ours, theirs = (each.difference("y_score", "rival") for each in (found, expected))
    assert ours.value == pytest.approx(theirs.value, rel=1e-10)
    assert ours.high - ours.low == pytest.approx(theirs.high - theirs.low, rel=0.01)
