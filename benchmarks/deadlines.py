"""Does `tune` keep to its `seconds`, and what does it gain? Writes a table in docs/tuning.md.

python -m benchmarks.deadlines
"""

import warnings
from time import perf_counter

from catboost import CatBoostClassifier
from sklearn import ensemble
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from xgboost import XGBClassifier

import scorewell as sw
from benchmarks import real_data
from benchmarks.harness import markdown, publish

SECONDS = 6
CASES = {
    "XGBoost": (XGBClassifier(), (2_000, 100_000)),
    "CatBoost": (CatBoostClassifier(verbose=0, allow_writing_files=False), (2_000, 100_000)),
    "histogram boosting": (ensemble.HistGradientBoostingClassifier(), (2_000, 100_000)),
    "forest": (ensemble.RandomForestClassifier(n_jobs=-1), (2_000, 30_000)),
    "SVM": (make_pipeline(StandardScaler(), SVC()), (2_000, 8_000)),
    "logistic": (
        make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression()),
        (100_000,),
    ),
}


def row(model, X, y, train, test):
    area = get_scorer("roc_auc")
    cells = [f"{area(clone(model).fit(X[train], y[train]), X[test], y[test]):.3f}"]
    for estimate in (False, True):
        started = perf_counter()
        result = sw.tune(
            model, X[train], y[train], metric="roc_auc", seconds=SECONDS, estimate=estimate
        )
        used = (perf_counter() - started) / SECONDS
        scored = "" if result.score or not estimate else ", no score"
        cells += [f"{area(result.model, X[test], y[test]):.3f}", f"{used:.0%}{scored}"]
    return cells


def main():
    warnings.simplefilter("ignore")
    source = real_data.USED_IN_DEVELOPMENT["late flights"]
    X, y = real_data.load(source)
    train, test = real_data.split(source, len(y), 0)
    sw.tune(LogisticRegression(), X[train[:500]], y[train[:500]], trials=2)
    rows = []
    for name, (model, sizes) in CASES.items():
        for size in sizes:
            rows.append([name, f"{size:,}", *row(model, X, y, train[:size], test[:10_000])])
            print(*rows[-1], flush=True)
    header = ["estimator", "rows", "untuned", "tuned", "time used", "with a score", "time used"]
    publish("tuning.md", "deadlines", markdown(header, rows))


if __name__ == "__main__":
    main()
