import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, mean_absolute_error, roc_auc_score

import scorewell as sw

rng = np.random.default_rng(0)
p = rng.uniform(0.02, 0.98, 300).round(4)
y = (rng.random(300) < p).astype(int)
flag, sure, other = (p >= 0.5).astype(int), np.maximum(p, 1 - p), rng.integers(0, 2, 300)
word, numbered = np.array(["no", "yes"]), np.array(["LABEL_0", "LABEL_1", "LABEL_2"])
mood, shouted = np.array(["negative", "positive"]), np.array(["NEGATIVE", "POSITIVE"])
AUC = pytest.approx(roc_auc_score(y, p))

LAYOUTS = {
    "pipeline": {"gold": word[y], "label": word[flag], "score": sure},
    "pipeline, numbered": {"y_true": y, "label": numbered[flag], "score": sure},
    "pipeline, shouted": {"gold": mood[y], "label": shouted[flag], "score": sure},
    "pipeline, shouted for numbers": {"gold": y, "label": shouted[flag], "score": sure},
    "a label that is no prediction": {"actual": y, "label": word[other], "score": p},
    "SAS": {"BAD": y, "F_BAD": y, "I_BAD": flag, "U_BAD": flag, "P_BAD1": p, "P_BAD0": 1 - p},
    "SAS, one score": {"AGE": other, "BAD": y, "P_BAD1": p},
    "SAS, from": {"F_BAD": y, "I_BAD": flag, "P_BAD1": p, "P_BAD0": 1 - p},
    "SAS, logistic": {"BAD": y, "F_BAD": y, "I_BAD": flag, "P_0": 1 - p, "P_1": p},
    "SAS, miner": {"target": y, "EM_CLASSIFICATION": flag, "EM_EVENTPROBABILITY": p},
    "KNIME": {"Class": other, "churn": y, "P (churn=1)": p, "Prediction (churn)": flag},
    "KNIME, words": {"churn": word[y], "P (churn=yes)": p, "P (churn=no)": 1 - p},
    "RapidMiner": {
        "churn": word[y],
        "confidence(yes)": p,
        "confidence(no)": 1 - p,
        "prediction(churn)": word[flag],
    },
    "Orange": {
        "y": word[y],
        "kNN": word[flag],
        "kNN (yes)": p,
        "kNN (no)": 1 - p,
        "kNN (error)": p,
    },
    "H2O": {"response": y, "predict": flag, "p0": 1 - p, "p1": p},
    "PyCaret": {"target": y, "prediction_label": flag, "prediction_score": sure},
    "tidymodels": {"truth": word[y], ".pred_class": word[flag], ".pred_no": 1 - p, ".pred_yes": p},
}


@pytest.mark.parametrize("tool", LAYOUTS)
def test_other_tools_columns_are_found(tool, tmp_path):
    rows = pd.DataFrame(LAYOUTS[tool])
    rows.to_csv(path := tmp_path / "rows.csv", index=False)
    for given in ({"data": rows}, {"data": path, "memory": "20kB"}):
        result = sw.evaluate(metrics=["roc_auc", "accuracy"], **given)
        assert result["roc_auc"].value == AUC
        assert result["accuracy"].value == pytest.approx(accuracy_score(y, flag))


def test_sparks_vectors():
    vectors = np.c_[1 - p, p]
    rows = {
        "label": y,
        "rawPrediction": np.log(vectors),
        "probability": vectors,
        "prediction": flag,
    }
    assert sw.evaluate(data=rows)["roc_auc"].value == AUC


@pytest.mark.parametrize("heading", ["P_price", "Prediction (price)"])
def test_a_predicted_amount_names_its_truth(heading):
    price = (1000 * p).round()
    result = sw.evaluate(data={"rooms": y, "price": price, heading: price + p})
    assert result["mae"].value == pytest.approx(mean_absolute_error(price, price + p))


@pytest.mark.parametrize("named", [{}, {"y_score": "score"}, {"y_pred": "label"}])
def test_a_pipeline_of_three_classes_whether_found_or_named(named):
    rows = {"gold": y + other, "label": numbered[flag + other], "score": sure - 0.15}
    result = sw.evaluate(data=pd.DataFrame(rows), **named)
    assert result["accuracy"].value == pytest.approx(accuracy_score(y, flag))


@pytest.mark.parametrize("gold", [y + 1, np.array(["cat", "dog"])[y]])
def test_numbered_labels_say_nothing_of_other_classes(gold):
    with pytest.raises(sw.InputError, match="LABEL_0"):
        sw.evaluate(data=pd.DataFrame({"gold": gold, "label": numbered[flag], "score": sure}))


def test_a_monitor_reads_a_pipelines_logs_like_its_reference():
    rows = pd.DataFrame(LAYOUTS["pipeline, numbered"])
    result = sw.monitor(rows, rows)
    assert result.passed
    assert not result.alerts


@pytest.mark.parametrize(
    ("truth", "others"),
    [
        ("prob2_outcome", {"prob1": p, "prob2": 1 - p, "prob1_outcome": other}),
        ("prob2_outcome", {"prob1": p}),
        ("won2", {"p1": p, "p2": 1 - p}),
        ("fraud", {"churn": other, "P (churn=1)": p, "Prediction (churn)": flag}),
        ("FRAUD", {"BAD": other, "P_BAD0": 1 - p, "P_BAD1": p, "I_BAD": flag}),
        ("fraud", {"churn": other, "prob_churn_0": 1 - p, "prob_churn_1": p}),
    ],
)
def test_another_truths_score_is_not_taken(truth, others):
    with pytest.raises(sw.InputError, match="y_score="):
        sw.evaluate(truth, data={truth: y, **others})


def test_each_truth_gets_its_own_scores():
    rows = {"BAD": other, "P_BAD1": sure, "P_BAD0": 1 - sure, "LATE": y, "P_LATE1": p}
    assert sw.evaluate("LATE", data=rows)["roc_auc"].value == AUC
    with pytest.raises(sw.InputError, match="'BAD', 'LATE' could each be the true values"):
        sw.evaluate(data=rows)
