"""Race `tune` against FLAML and Optuna on real data. Writes a table in docs/tuning.md.

python -m benchmarks.tuning [SEEDS [SECONDS]]

All tune LightGBM on the same rows with all the cores, and the clock includes the final fit.
"""

import sys
import warnings
from collections import defaultdict
from functools import partial
from time import perf_counter

import flaml
import lightgbm
import numpy as np
import optuna
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import KFold

import scorewell as sw
from benchmarks import real_data
from benchmarks.harness import hardware, markdown, publish
from scorewell.verbs.models.tuning.built_in_spaces import WIDE

RANGES = WIDE["LGBM"].ranges
HOLD_OUT_FROM = 20_000


def has_classes(y):
    return y.dtype.kind == "i"


def learner(y, **params):
    kind = lightgbm.LGBMClassifier if has_classes(y) else lightgbm.LGBMRegressor
    return kind(verbose=-1, **params)


def scored(model, X, y):
    if has_classes(y):
        return roc_auc_score(y, model.predict_proba(X)[:, 1])
    return r2_score(y, model.predict(X))


def untuned(X, y, seconds, seed):
    return learner(y).fit(X, y)


def by_scorewell(X, y, seconds, seed, share, estimate=False):
    metric = "roc_auc" if has_classes(y) else "r2"
    options = {"metric": metric, "seconds": share * seconds, "estimate": estimate, "seed": seed}
    return sw.tune(learner(y), X, y, **options).model


def by_flaml(X, y, seconds, seed, same_space):
    custom = None
    if same_space:
        cheap = {"n_estimators": 5, "num_leaves": 4}
        space = {name: {"domain": _flaml_domain(given)} for name, given in RANGES.items()}
        for name, value in cheap.items():
            space[name] |= {"init_value": value, "low_cost_init_value": value}
        usual = {"learning_rate": 0.1, "min_child_samples": 20, "colsample_bytree": 1.0}
        usual |= {"reg_lambda": 1.0, "subsample": 1.0, "extra_trees": False, "max_bin": 255}
        for name, value in usual.items():
            space[name]["init_value"] = value
        custom = {"lgbm": space | {name: {"domain": None} for name in ("log_max_bin", "reg_alpha")}}
    search = flaml.AutoML()
    search.fit(
        X,
        y,
        task="classification" if has_classes(y) else "regression",
        metric="roc_auc" if has_classes(y) else "r2",
        estimator_list=["lgbm"],
        custom_hp=custom,
        time_budget=seconds,
        seed=seed,
        verbose=0,
    )
    return search


def _flaml_domain(given):
    if isinstance(given, list):
        return flaml.tune.choice(given) if len(given) > 1 else given[0]
    if isinstance(given.low, int):
        return flaml.tune.lograndint(given.low, given.high + 1)
    return (flaml.tune.loguniform if given.log else flaml.tune.uniform)(given.low, given.high)


def by_optuna(X, y, seconds, seed):
    """With its default sampler, the median pruner on every round, and early stopping."""
    ends = perf_counter() + 0.9 * seconds
    folds = list(KFold(5, shuffle=True, random_state=seed).split(X))
    folds = folds[:1] if len(y) >= HOLD_OUT_FROM else folds

    def objective(trial):
        def prune(progress):
            _, _, value, higher_is_better, *_ = progress.evaluation_result_list[0]
            if progress.iteration % 10 == 0:
                trial.report(value if higher_is_better else -value, progress.iteration)
                if trial.should_prune() or (perf_counter() > ends and trial.number):
                    raise optuna.TrialPruned

        params = trial.params | {"verbose": -1, "seed": seed}
        params |= {"objective": "binary", "metric": "auc"} if has_classes(y) else {"metric": "l2"}
        rounds = params.pop("n_estimators")
        callbacks = [lightgbm.early_stopping(30, verbose=False), prune]
        data = lightgbm.Dataset(X, y)
        history = next(iter(lightgbm.cv(params, data, rounds, folds, callbacks=callbacks).values()))
        trial.set_user_attr("rounds", len(history))
        return history[-1] if has_classes(y) else -history[-1]

    space = {
        name: optuna.distributions.CategoricalDistribution(given)
        if isinstance(given, list)
        else given
        for name, given in RANGES.items()
    }
    sampler, pruner = optuna.samplers.TPESampler(seed=seed), optuna.pruners.MedianPruner(2, 20)
    study = optuna.create_study(direction="maximize", sampler=sampler, pruner=pruner)
    usual = {"num_leaves": 31, "min_child_samples": 20, "colsample_bytree": 1, "reg_lambda": 0.01}
    usual |= {"subsample": 1, "extra_trees": False, "max_bin": 255, "learning_rate": 0.1}
    study.enqueue_trial(usual | {"n_estimators": 300})
    while perf_counter() < ends:
        trial = study.ask(space)
        try:
            study.tell(trial, objective(trial))
        except optuna.TrialPruned:
            study.tell(trial, state=optuna.trial.TrialState.PRUNED)
    rounds = {"n_estimators": study.best_trial.user_attrs["rounds"]}
    return learner(y, **study.best_params | rounds).fit(X, y)


PEERS = {
    "FLAML": partial(by_flaml, same_space=True),
    "FLAML, its own space": partial(by_flaml, same_space=False),
    "Optuna": by_optuna,
}
OURS = {
    "half the time": partial(by_scorewell, share=1 / 2),
    "a third": partial(by_scorewell, share=1 / 3),
    "half, with a score": partial(by_scorewell, share=1 / 2, estimate=True),
}
RUNNERS = {"untuned": untuned, **PEERS, **OURS}


def quieten():
    warnings.simplefilter("ignore")
    optuna.logging.set_verbosity(optuna.logging.ERROR)


def warm_up():
    for name in ("credit", "concrete"):
        X, y = real_data.load(real_data.USED_IN_DEVELOPMENT[name])
        for run in RUNNERS.values():
            run(X[:500], y[:500], 1, 0)


def race(source, seeds, seconds):
    """The training rows, and each runner's mean test score and its times."""
    X, y = real_data.load(source)
    scores, times = defaultdict(list), defaultdict(list)
    for seed in range(seeds):
        train, test = real_data.split(source, len(y), seed)
        for name, run in RUNNERS.items():
            started = perf_counter()
            model = run(X[train], y[train], seconds, seed)
            times[name].append(perf_counter() - started)
            scores[name].append(scored(model, X[test], y[test]))
    return len(train), {name: np.mean(each) for name, each in scores.items()}, times


def main(seeds=3, seconds=10):
    seeds, seconds = int(seeds), float(seconds)
    quieten()
    warm_up()
    rows, scores, times = [], [], defaultdict(list)
    for name, source in (real_data.USED_IN_DEVELOPMENT | real_data.UNSEEN).items():
        count, means, spent = race(source, seeds, seconds)
        label = f"{name}{'' if name in real_data.UNSEEN else ' *'}"
        rows.append([label, f"{count:,}", *(f"{value:.4f}" for value in means.values())])
        print(*rows[-1], flush=True)
        scores.append(list(means.values()))
        for runner, each in spent.items():
            times[runner] += each
    scores = np.array(scores)
    best_peer = scores[:, 1 : 1 + len(PEERS)].max(1, keepdims=True)
    rows += [
        ["**mean**", "", *(f"{value:.4f}" for value in scores.mean(0))],
        [
            "worst gap to the best peer",
            "",
            *(f"{gap:+z.4f}" for gap in (scores - best_peer).min(0)),
        ],
        ["mean seconds", "", *(f"{np.mean(each):.1f}" for each in times.values())],
        ["most seconds", "", *(f"{max(each):.1f}" for each in times.values())],
    ]
    table = markdown(["data", "training rows", *RUNNERS], rows)
    machine = hardware("lightgbm", "flaml", "optuna")
    footing = f"Means of {seeds} seeds, with {seconds:g} seconds for each peer, on {machine}"
    publish("tuning.md", "race", f"{table}\n\n{footing}")


if __name__ == "__main__":
    main(*sys.argv[1:])
