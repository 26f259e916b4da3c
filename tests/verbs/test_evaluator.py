import gc
import multiprocessing
import pickle
import weakref

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import scorewell as sw
from scorewell.columns import rows as sampling
from scorewell.summaries.batch import Batch
from scorewell.verbs.evaluator.intake import Intake
from tests.problems import problem, take, values

SAMPLE, ROWS = 1000, 6000
SMALL = "400kB"
OF_LABELS = ["accuracy", "f1_macro"]


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLE", SAMPLE)


@pytest.fixture
def ordinary(monkeypatch):
    """A list that grows with each batch that does not take the quick way in."""
    taken, add = [], Intake.add
    monkeypatch.setattr(Intake, "add", lambda *args: taken.append(1) or add(*args))
    return taken


def streamed(columns, size=250, **options):
    evaluator = sw.Evaluator(**{"memory": SMALL} | options)
    for start in range(0, len(next(iter(columns.values()))), size):
        evaluator.update(**take(columns, slice(start, start + size)))
    return evaluator


def drawn(task, *roles, rows=ROWS):
    arguments = problem(task, rows, 0, weighted=True) | {"cluster": np.arange(rows) // 3}
    return {role: arguments[role] for role in ("y_true", *roles)}


def with_logits(rows=ROWS):
    columns = drawn("multiclass", "y_score", rows=rows)
    return columns | {"y_score": np.log(columns["y_score"]).astype(np.float32)}


def assert_alike(ours, theirs):
    """Values are exact. Limits may differ by what a seed changes, which is a few percent."""
    assert (ours.rows, ours.dropped, ours.task) == (theirs.rows, theirs.dropped, theirs.task)
    assert values(ours) == pytest.approx(values(theirs), rel=1e-10)
    for name, whole in theirs.metrics.items():
        if whole.low is not None:
            limits = pytest.approx((whole.low, whole.high), abs=0.04 * (whole.high - whole.low))
            assert (ours[name].low, ours[name].high) == limits
    if theirs.confusion:
        assert ours.confusion.labels == theirs.confusion.labels
        assert np.array(ours.confusion) == pytest.approx(np.array(theirs.confusion))


def size(evaluator):
    return len(pickle.dumps(evaluator))


rng = np.random.default_rng(0)
TWO_AMOUNTS = rng.normal(size=(ROWS, 2))
SUMS = {
    "labels": (drawn("multiclass", "y_pred"), {}),
    "top scores": (drawn("multiclass", "y_score"), {"metrics": OF_LABELS}),
    "weights": (drawn("multiclass", "y_pred", "sample_weight"), {"task": "multiclass"}),
    "clusters": (drawn("binary", "y_pred", "cluster"), {"task": "binary"}),
    "losses": (drawn("binary", "y_score"), {"metrics": ["log_loss", "brier", "f1"]}),
    "logits": (with_logits(), {"logits": True, "metrics": ["top_2_accuracy", "log_loss"]}),
    "amounts": (drawn("regression", "y_pred"), {"metrics": ["rmse", "r2", "mae", "mape"]}),
    "grades that keep rising": ({"grade": rng.random(ROWS) * np.arange(ROWS)}, {}),
    "ratings": (drawn("multiclass", "y_pred"), {"task": "ordinal", "labels": range(3)}),
    "gaps as mistakes": (
        {"grade": np.where(rng.random(ROWS) < 0.1, np.nan, rng.random(ROWS) < 0.7)},
        {"missing": "wrong"},
    ),
    "label sets": (
        {"y_true": TWO_AMOUNTS > 0, "y_score": TWO_AMOUNTS + rng.normal(size=(ROWS, 2))},
        {"logits": True, "metrics": ["f1_macro", "hamming_loss"]},
    ),
    "padding": (
        {
            "y_true": rng.choice([-100, 0, 1, 2], (ROWS, 2)),
            "y_score": rng.normal(size=(ROWS, 2, 3)),
        },
        {"ignore": -100, "metrics": OF_LABELS},
    ),
    "two amounts": (
        {"y_true": TWO_AMOUNTS, "y_pred": TWO_AMOUNTS + rng.normal(size=(ROWS, 2))},
        {"metrics": ["rmse", "r2"]},
    ),
}


@pytest.mark.parametrize("case", SUMS)
def test_sums_are_exact_in_constant_memory(case):
    columns, options = SUMS[case]
    first, second = (
        streamed(take(columns, part), **options) for part in (slice(2500), slice(2500, None))
    )
    before = size(first)
    first.result()
    both = first.merge(pickle.loads(pickle.dumps(second)))
    assert not both._intake._whole().blocks
    assert size(both) < 1.05 * before
    assert_alike(both.result(), sw.evaluate(**columns, **options))


def test_the_baseline_of_squared_errors_is_exact_and_others_say_that_they_are_not():
    columns, options = SUMS["amounts"]
    ours, theirs = streamed(columns, **options).result(), sw.evaluate(**columns, **options)
    for name, doubt in (("rmse", 1e-10), ("r2", 1e-10), ("mae", 0.1)):
        assert ours[name].baseline == pytest.approx(theirs[name].baseline, abs=doubt)
    assert "from a random 1,000" in " ".join(ours.notes)


def test_the_sample_is_of_the_whole_stream_and_names_rows_by_their_numbers():
    truth = np.random.default_rng(1).normal(size=ROWS)
    pred = truth + np.random.default_rng(2).normal(size=ROWS) / 10
    pred[5000::40] += 50
    result = streamed({"y_true": truth, "y_pred": pred}, metrics=["rmse"]).result()
    (message,) = [each.message for each in result.findings if each.code == "outliers"]
    assert any(f"row {row}" in message for row in range(5000, ROWS, 40))


@pytest.mark.parametrize("spelling", [np.array, np.vectorize(lambda code: f"class {code}")])
def test_classes_may_turn_up_after_rows_were_let_go(spelling):
    rng = np.random.default_rng(0)
    classes = np.repeat([2, 5, 70], ROWS // 3)
    truth = 70 - rng.integers(classes)
    pred = np.where(rng.random(ROWS) < 0.7, truth, 70 - rng.integers(classes))
    columns = {"y_true": spelling(truth), "y_pred": spelling(pred)}
    options = {"task": None if columns["y_true"].dtype.kind == "U" else "multiclass"}
    evaluator = streamed(columns, metrics=OF_LABELS, **options)
    assert not evaluator._intake._whole().blocks
    assert_alike(evaluator.result(), sw.evaluate(**columns, metrics=OF_LABELS, **options))


def test_scores_that_change_their_scale_late_are_refused_as_evaluate_refuses_them():
    evaluator = streamed(drawn("binary", "y_score"), metrics=["log_loss"])
    evaluator.update([0, 1], y_score=[-3.0, 2.0])
    with pytest.raises(sw.InputError, match="needs probabilities"):
        evaluator.result()


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        (drawn("multiclass", "y_score", "sample_weight"), {}),
        (drawn("binary", "y_score"), {"threshold": "f1"}),
        (drawn("regression", "y_pred") | {"time": np.arange(ROWS)}, {}),
        (drawn("multiclass", "y_score") | {"by": np.arange(ROWS) // 2500}, {"metrics": OF_LABELS}),
    ],
)
def test_rows_that_are_needed_are_spilled(columns, options):
    first, second = (
        streamed(take(columns, part), **options | {"memory": "100kB"})
        for part in (slice(2500), slice(2500, None))
    )
    copy = pickle.loads(pickle.dumps(second))
    assert copy._intake._whole().blocks[0].spilled
    ours = first.merge(copy).result()
    if "threshold" in options:  # A large input's is chosen on the sample.
        options = {"threshold": ours.threshold}
    assert values(ours) == pytest.approx(values(sw.evaluate(**columns, **options)), rel=1e-10)


def test_the_spill_file_has_no_name_and_is_closed_with_its_rows(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    evaluator = streamed(drawn("binary", "y_score"), memory="50kB")
    spill = weakref.ref(evaluator._intake._whole().blocks[0].spilled[0])
    file = spill()._file
    assert not list(tmp_path.iterdir())
    evaluator.reset()
    gc.collect()
    assert spill() is None
    assert file.closed
    with pytest.raises(sw.InputError, match="no rows"):
        evaluator.result()


def test_reading_spilled_blocks_leaves_none_for_the_garbage_collector():
    def batches():
        return sum(type(each) is Batch for each in gc.get_objects())

    evaluator = streamed(drawn("binary", "y_score"), memory="50kB")
    gc.disable()
    try:
        before = batches()
        evaluator.result()
        assert batches() <= before
    finally:
        gc.enable()


def half(first):
    part = slice(3000) if first else slice(3000, None)
    return streamed(take(drawn("binary", "y_score"), part), memory="50kB")


@pytest.mark.filterwarnings("ignore:.*fork")
def test_evaluators_come_back_from_other_processes():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        first, second = pool.map(half, [True, False])
    assert_alike(first.merge(second).result(), sw.evaluate(**drawn("binary", "y_score")))


def spoilt(columns, role, value):
    changed = columns[role].copy()
    changed[-1] = value
    return columns | {role: changed}


@pytest.mark.parametrize("metrics", [None, OF_LABELS])
def test_a_refused_batch_changes_nothing_and_buffers_may_be_reused(metrics, ordinary):
    columns = drawn("multiclass", "y_score", "sample_weight", rows=600)
    options = {"task": "multiclass", "labels": range(columns["y_score"].shape[1])}
    options["metrics"] = metrics
    evaluator = sw.Evaluator(**options)
    reused = {role: each[:100].copy() for role, each in columns.items()}
    faults = [
        (spoilt(reused, "y_true", 6), "unknown label"),
        (spoilt(reused, "y_score", np.nan), "missing value"),
        (spoilt(reused, "sample_weight", -1), "negative weight"),
        (reused | {"y_true": reused["y_true"][1:]}, "99 rows"),
        (reused | {"y_score": reused["y_score"][:, 1:]}, "differ in their columns"),
    ]
    for start in range(0, 600, 100):
        for role, each in columns.items():
            reused[role][:] = each[start : start + 100]
        evaluator.update(**reused)
        if start == 100:
            assert len(ordinary) == 1
        if faults and start:
            fault, cause = faults.pop()
            with pytest.raises(sw.InputError, match=cause):
                evaluator.update(**fault)
    ours, theirs = evaluator.result(), sw.evaluate(**columns, **options)
    assert (ours.metrics, ours.per_class) == (theirs.metrics, theirs.per_class)
    assert metrics or ours == theirs


@pytest.mark.parametrize("classes", [3, 40])
def test_top_scores_alone_keep_their_classes_ties_and_gaps(classes):
    rng = np.random.default_rng(0)
    truth, scores = rng.integers(classes, size=900), rng.integers(3, size=(900, classes)) / 2
    scores[450, 1] = np.nan
    columns, options = {"y_true": truth + 1, "y_score": scores}, {"missing": "drop"}
    result = streamed(columns, 100, metrics=OF_LABELS, **options).result()
    assert result.metrics == sw.evaluate(**columns, metrics=OF_LABELS, **options).metrics
    assert result.dropped == 1


@pytest.mark.parametrize("metrics", [None, OF_LABELS])
def test_padded_sequences_of_any_length(metrics, ordinary):
    rng = np.random.default_rng(0)
    options = {"logits": True, "ignore": -100, "metrics": metrics, "task": "multiclass"}
    truth, logits = rng.integers(4, size=(60, 9)), rng.normal(size=(60, 9, 4))
    lengths = rng.integers(2, 10, 6).repeat(10)
    truth[np.arange(9) >= lengths[:, None] - rng.integers(2, size=(60, 1))] = -100
    first, second = sw.Evaluator(**options), sw.Evaluator(**options)
    for start in range(0, 60, 10):
        part = np.s_[start : start + 10, : lengths[start]]
        (first if start < 30 else second).update(truth[part], y_score=logits[part])
    assert len(ordinary) == 2
    assert (
        first.merge(second).result().metrics
        == sw.evaluate(truth, y_score=logits, **options).metrics
    )


def test_columns_by_name():
    columns = drawn("binary", "y_score", rows=600)
    frame = pd.DataFrame({"actual": columns["y_true"], "prob": columns["y_score"]})
    frame = frame.assign(site=np.arange(600) % 3, age=np.arange(600) % 50)
    evaluator = sw.Evaluator(by="site")
    for part in (frame[:0], frame[:200], frame[200:]):
        evaluator.update(data=part, features=["age"])
    assert evaluator.result() == sw.evaluate(data=frame, by="site", features=["age"])


@pytest.mark.parametrize(
    ("options", "cure"),
    [
        ({"metric": "f1"}, "did you mean metrics="),
        ({"num_classes": 3}, "no option num_classes="),
        ({"by": [1, 2]}, "pass it to update"),
        ({"scheduler": "local"}, "merge them"),
        ({"memory": "lots"}, "takes a size"),
    ],
)
def test_unknown_options(options, cure):
    with pytest.raises(sw.InputError, match=cure):
        sw.Evaluator(**options)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_a_training_loop(precision, ordinary):
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    features, model = torch.randn(640, 5), torch.nn.Linear(5, 3)
    truth = features[:, :3].argmax(1)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.3)
    evaluator, losses = sw.Evaluator("multiclass", logits=True), []
    for _ in range(2):
        evaluator.reset()
        seen = []
        for x, y in zip(features.split(32), truth.split(32), strict=True):
            logits = model(x)
            given = logits.to(getattr(torch, precision)).T.contiguous().T
            assert given.requires_grad
            assert not given.is_contiguous()
            evaluator.update(y, y_score=given)
            seen.append(given.detach().double().numpy())
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(logits, y).backward()
            optimizer.step()
        own = softmax(np.concatenate(seen), 1)[np.arange(640), truth]
        losses.append(evaluator.result()["log_loss"].value)
        assert losses[-1] == pytest.approx(-np.log(own).mean(), rel=1e-5)
    assert losses[1] < losses[0]
    assert len(ordinary) == 2
