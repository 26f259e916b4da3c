"""Values agree with those of torchmetrics, which the extra `test-torch` installs."""

import pytest
from hypothesis import given

import scorewell as sw
from tests.problems import problems

torch = pytest.importorskip("torch")
peer = pytest.importorskip("torchmetrics.functional")


def tensors(arguments):
    given = (arguments.get(name) for name in ("y_true", "y_pred", "y_score"))
    return [None if values is None else torch.as_tensor(values) for values in given]


def assert_agrees(result, expected):
    """torchmetrics divides its counts in float32."""
    found = {name: result[name].value for name in expected}
    assert found == pytest.approx({k: float(v) for k, v in expected.items()}, abs=1e-5)


@given(problems(["multiclass"], weighted=False))
def test_logits_with_padding(arguments):
    truth, _, score = tensors(arguments)
    noise = torch.rand(score.shape, generator=torch.Generator().manual_seed(0), dtype=score.dtype)
    logits = score.log() + noise  # The two libraries break ties in different ways.
    truth, logits = torch.cat([truth, torch.tensor([-100])]), torch.cat([logits, logits[:1]])
    kind = {"task": "multiclass", "num_classes": score.shape[1], "ignore_index": -100}
    expected = {
        "accuracy": peer.accuracy(logits, truth, **kind),
        "top_2_accuracy": peer.accuracy(logits, truth, top_k=2, **kind),
        "f1_macro": peer.f1_score(logits, truth, average="macro", **kind),
        "roc_auc": peer.auroc(logits, truth, **kind),
        "average_precision": peer.average_precision(logits, truth, **kind),
        "log_loss": torch.nn.functional.cross_entropy(logits, truth),
    }
    options = {"task": "multiclass", "logits": True, "ignore": -100, "metrics": list(expected)}
    assert_agrees(sw.evaluate(truth, y_score=logits, **options), expected)


@given(problems(["multilabel"], weighted=False))
def test_label_sets(arguments):
    truth, pred, score = tensors(arguments)
    truth, pred, kind = truth.long(), pred.long(), {"task": "multilabel"}
    kind["num_labels"] = truth.shape[1]
    expected = {
        "accuracy": peer.exact_match(pred, truth, **kind),
        "hamming_loss": peer.hamming_distance(pred, truth, **kind),
        "f1_micro": peer.f1_score(pred, truth, average="micro", **kind),
        "f1_macro": peer.f1_score(pred, truth, average="macro", **kind),
        "roc_auc": peer.auroc(score, truth, **kind),
        "average_precision": peer.average_precision(score, truth, **kind),
    }
    assert_agrees(sw.evaluate(**arguments), expected)


@given(problems(["ordinal"], weighted=False))
def test_ratings(arguments):
    truth, pred, score = tensors(arguments)
    kind = {"task": "multiclass", "num_classes": score.shape[1]}
    expected = {
        "weighted_kappa": peer.cohen_kappa(pred, truth, weights="quadratic", **kind),
        "mae": peer.mean_absolute_error(pred, truth),
    }
    assert_agrees(sw.evaluate(**arguments), expected)


@given(problems(["multioutput"], weighted=False))
def test_several_amounts(arguments):
    truth, pred, _ = tensors(arguments)
    by_target = peer.mean_squared_error(pred, truth, squared=False, num_outputs=truth.shape[1])
    expected = {
        "r2": peer.r2_score(pred, truth),
        "mae": peer.mean_absolute_error(pred, truth),
        "rmse": by_target.mean(),
    }
    assert_agrees(sw.evaluate(**arguments), expected)
