"""Figures that others have published for real files."""

import re

import polars as pl
import pytest

import scorewell as sw

OUR_NAMES = {
    "cohen_kappa": "kappa",
    "ppv": "precision",
    "sensitivity": "recall",
    "roc_auc_ovr_macro": "roc_auc",
    "average_precision_macro": "average_precision",
}
IRIS = ["setosa", "versicolor", "virginica"]
FILES = {
    "as_saved/mljar_iris_xgboost.csv": (4, {"y_score": [f"prediction_{name}" for name in IRIS]}),
    "as_saved/mljar_titanic_random_forest.csv": (2, {}),
    "as_saved/mljar_titanic_xgboost.csv": (2, {}),
    "as_saved/pima_scored.csv": (13, {}),
    "binary/pathology.csv": (4, {"y_true": "pathology", "y_pred": "scan", "positive": "abnorm"}),
    "binary/two_class_example.csv": (23, {"positive": "Class1"}),
    "multiclass/hpc_cv.csv": (29, {}),
    "regression/solubility_test.csv": (6, {"y_true": "solubility"}),
}


@pytest.mark.parametrize("name", FILES)
def test_point_values(name, reference, published):
    count, arguments = FILES[name]
    checked = 0
    for figure, expected in published(name).items():
        metric, weighted = re.subn(r"\[sample_weight=weight\]", "", figure)
        metric = OUR_NAMES.get(metric, metric)
        result = sw.evaluate(
            data=reference / name, sample_weight="weight" if weighted else None, **arguments
        )
        if metric in ("tp", "fp", "fn", "tn"):
            assert getattr(result.confusion, metric) == expected
        elif metric in result.metrics:
            assert result[metric].value == expected, figure
        else:
            continue
        checked += 1
    assert checked == count


@pytest.mark.parametrize("score", ["wfns", "ndka", "s100b"])
def test_auc_of_scores_that_are_not_probabilities(score, reference, published):
    result = sw.evaluate(
        "outcome", y_score=score, positive="Poor", data=reference / "binary/asah.csv"
    )
    assert result["roc_auc"].value == published("binary/asah.csv")[f"roc_auc[{score}]"]
    assert list(result) == ["roc_auc", "average_precision"]


def test_figures_that_go_by_other_names(reference, published):
    def both(name, **arguments):
        return sw.evaluate(data=reference / name, **(arguments or FILES[name][1])), published(name)

    iris, expected = both("as_saved/mljar_iris_xgboost.csv")
    assert [c["f1"].value for c in iris.per_class] == [expected[f"f1[{name}]"] for name in IRIS]
    pima, expected = both("as_saved/pima_scored.csv")
    assert pima["accuracy"].baseline == expected["no_information_rate"]
    jobs, expected = both("multiclass/hpc_cv.csv")
    assert jobs["brier"].value / 2 == expected["brier_multiclass_halved"]
    solubility, expected = both("regression/solubility_test.csv")
    assert (
        -solubility["bias"].value
        == solubility.residuals.mean
        == expected["mean(truth - prediction)"]
    )
    nonzero = pl.read_csv(reference / "regression/solubility_test.csv").filter(
        pl.col("solubility") != 0
    )
    mape = sw.evaluate("solubility", data=nonzero, sample_weight="weight")["mape"].value
    assert mape == expected["mape_fraction[rows with truth != 0][sample_weight=weight]"]


@pytest.mark.parametrize("name", ["michelso", "numacc1", "numacc3"])
def test_moments_under_a_large_offset(name, reference, published):
    truth = pl.read_csv(reference / f"nist/{name}.csv")["y"].cast(float)
    rmse = sw.evaluate(truth, truth, task="regression")["rmse"].baseline
    assert (
        rmse * (len(truth) / (len(truth) - 1)) ** 0.5 == published(f"nist/{name}.csv")["sample_std"]
    )


def test_confidence_in_the_predicted_class_is_not_taken_for_a_score(reference):
    result = sw.evaluate(data=reference / "as_saved/weka_tennis_naive_bayes.csv", positive="2:Y")
    assert result["roc_auc"].value == pytest.approx(0.8, abs=0.02)


@pytest.mark.parametrize(
    ("name", "cure"),
    [
        ("mljar_iris_xgboost", "--score"),
        ("r_write_csv_insurance", "--truth"),
        ("weka_tennis_simple_logistic", "--positive"),
    ],
)
def test_files_that_need_an_option_say_which(name, cure, reference, cli):
    status, _, error = cli("evaluate", reference / f"as_saved/{name}.csv")
    assert status == 2
    assert cure in error
