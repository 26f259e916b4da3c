"""`tune` in half the time of Optuna, beside other searches. Writes a table in docs/tuning.md.

python -m benchmarks.tuning [SEEDS]
"""

import sys
import warnings
from collections import defaultdict
from itertools import product
from time import perf_counter

import numpy as np
import optuna
from flaml import tune as flaml
from lightgbm import LGBMClassifier
from scipy import stats
from sklearn import datasets, model_selection
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.metrics import get_scorer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from statsmodels import datasets as surveys

import scorewell as sw
from benchmarks.harness import hardware, markdown, publish
from scorewell.verbs.models.spaces import read_space

TRIALS, TRAINING_ROWS = 25, 600
FAMILIES = {
    "SVM": make_pipeline(StandardScaler(), SVC()),
    "forest": RandomForestClassifier(40, random_state=0),
    "boosting": LGBMClassifier(verbose=-1, n_jobs=1),
}


def data_sets():
    digits, drawn = datasets.load_digits(return_X_y=True)
    fair, visits, votes = (getattr(surveys, n).load_pandas() for n in ("fair", "randhie", "anes96"))
    return {
        "breast cancer": datasets.load_breast_cancer(return_X_y=True),
        "odd digits": (digits, drawn % 2),
        "Fair's survey": (fair.exog.to_numpy(), fair.endog.to_numpy() > 0),
        "doctor visits": (visits.exog.to_numpy(), visits.endog.to_numpy() > 2),
        "1996 votes": (votes.exog.to_numpy(), votes.data.vote.to_numpy() > 0),
        "Hastie's spheres": datasets.make_hastie_10_2(random_state=0),
    }


def searches(model, X, y, seed):
    """Each search's name, fitted model and seconds. All have the same space and five folds."""
    space, cv = (
        read_space(model, None).distributions,
        model_selection.StratifiedKFold(5, shuffle=True, random_state=seed),
    )

    def plain(params):
        return model_selection.cross_val_score(
            clone(model).set_params(**params), X, y, cv=cv, scoring="roc_auc"
        ).mean()

    def fitted(params):
        return clone(model).set_params(**params).fit(X, y)

    study, start, history = (
        optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed)),
        perf_counter(),
        [],
    )
    for _ in range(TRIALS):
        trial = study.ask(space)
        study.tell(trial, plain(trial.params))
        history.append((perf_counter() - start, study.best_params))
    best, half = fitted(study.best_params), (perf_counter() - start) / 2
    yield "Optuna", best, 2 * half
    yield "Optuna, half the time", fitted([p for taken, p in history if taken <= half][-1]), half

    ranges = {name: _scipy(d) for name, d in space.items()}
    shared = {"cv": cv, "scoring": "roc_auc", "random_state": seed}
    calls = {
        "scorewell": lambda: (
            sw.tune(model, X, y, metric="roc_auc", seconds=half, estimate=False, seed=seed).model
        ),
        "RandomizedSearchCV": lambda: model_selection.RandomizedSearchCV(
            model, ranges, n_iter=TRIALS // 2, **shared
        ).fit(X, y),
        "HalvingRandomSearchCV": lambda: model_selection.HalvingRandomSearchCV(
            model, ranges, n_candidates=12, min_resources="exhaust", **shared
        ).fit(X, y),
        "FLAML": lambda: fitted(
            flaml.run(
                lambda params: {"auc": plain(params)},
                {name: _flaml(d) for name, d in space.items()},
                metric="auc",
                mode="max",
                time_budget_s=half,
                num_samples=-1,
                verbose=0,
            ).best_config
        ),
    }
    for name, call in calls.items():
        start = perf_counter()
        yield name, call(), perf_counter() - start


def _scipy(d):
    if isinstance(d.low, int):
        return np.geomspace(d.low, d.high, 200).round().astype(int).tolist()
    return stats.loguniform(d.low, d.high) if d.log else stats.uniform(d.low, d.high - d.low)


def _flaml(d):
    if isinstance(d.low, int):
        return flaml.lograndint(d.low, d.high + 1)
    return (flaml.loguniform if d.log else flaml.uniform)(d.low, d.high)


def main(seeds=3):
    warnings.simplefilter("ignore")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sw.tune(FAMILIES["SVM"], *data_sets()["breast cancer"], trials=8, estimate=False)
    found = defaultdict(list)
    for seed, (name, (X, y)), (family, model) in product(
        range(int(seeds)), data_sets().items(), FAMILIES.items()
    ):
        size = min(TRAINING_ROWS, len(y) // 2)
        train, test = np.split(np.random.default_rng(seed).permutation(len(y))[:5000], [size])
        for search, best, seconds in searches(model, X[train], y[train], seed):
            found[search].append((get_scorer("roc_auc")(best, X[test], y[test]), seconds))
        print(
            name,
            family,
            {search: np.round(runs[-1], 3).tolist() for search, runs in found.items()},
            flush=True,
        )
    (areas, times), rows = np.transpose(found["Optuna"]), []
    for search, runs in found.items():
        gaps, spent = np.transpose(runs)[0] - areas, np.transpose(runs)[1].sum() / times.sum()
        by_family = (
            f"{gaps[place :: len(FAMILIES)].mean():+z.4f}" for place in range(len(FAMILIES))
        )
        error = 2 * gaps.std(ddof=1) / len(gaps) ** 0.5
        rows.append([search, f"{spent:.0%}", f"{gaps.mean():+z.4f} ± {error:.4f}", *by_family])
    table = markdown(["search", "time", "test AUC minus Optuna's", *FAMILIES], rows)
    machine = hardware("optuna", "scikit-learn", "lightgbm", "flaml")
    publish("tuning.md", "race", f"{table}\n\n{len(areas)} runs each, on {machine}")


if __name__ == "__main__":
    main(*sys.argv[1:])
