"""`cross_validate` beside scikit-learn's, on all the cores. Writes a table in the docs.

python -m benchmarks.cross_validation
"""

import warnings

import pandas as pd
from lightgbm import LGBMClassifier
from sklearn import ensemble, model_selection
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import scorewell as sw
from benchmarks import real_data
from benchmarks.harness import best_time, duration, hardware, markdown, publish, times

METRICS = ["roc_auc", "average_precision", "accuracy", "f1", "neg_log_loss"]
CODED = make_column_transformer(
    (OneHotEncoder(handle_unknown="ignore"), ["x1", "x5", "x7"]), remainder=StandardScaler()
)
CASES = {
    "logistic, in a pipeline": (make_pipeline(CODED, LogisticRegression()), (1_000, 100_000)),
    "forest": (ensemble.RandomForestClassifier(), (1_000, 10_000)),
    "neighbours": (KNeighborsClassifier(), (1_000, 30_000)),
    "histogram boosting": (ensemble.HistGradientBoostingClassifier(), (1_000, 100_000)),
    "LightGBM": (LGBMClassifier(verbose=-1, n_jobs=1), (1_000, 100_000)),
}


def race(model, X, y):
    """The best seconds of each, after a first call that starts any workers."""
    folds = model_selection.StratifiedKFold(5, shuffle=True, random_state=0)
    calls = (
        lambda: sw.cross_validate(model, X, y, folds, metrics=METRICS),
        lambda: model_selection.cross_validate(model, X, y, cv=folds, scoring=METRICS, n_jobs=-1),
    )
    return [min(best_time(call, 0)[1] for _ in range(1 + (len(y) > 5_000))) for call in calls]


def main():
    warnings.simplefilter("ignore")
    source = real_data.USED_IN_DEVELOPMENT["late flights"]
    features, truth = real_data.load(source)
    order, _ = real_data.split(source, len(truth), 0)
    frame = pd.DataFrame(features[order]).add_prefix("x")
    rows = []
    for name, (model, sizes) in CASES.items():
        for size in sizes:
            ours, theirs = race(model, frame[:size], truth[order][:size])
            rows.append([name, f"{size:,}", duration(ours), duration(theirs), times(theirs / ours)])
            print(*rows[-1], flush=True)
    table = markdown(["estimator", "rows", "scorewell", "scikit-learn", "faster by"], rows)
    publish("cross-validating.md", "folds", f"{table}\n\nOn {hardware('scikit-learn', 'lightgbm')}")


if __name__ == "__main__":
    main()
