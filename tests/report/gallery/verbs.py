"""Comparisons and tuning runs."""

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import scorewell as sw


def tie(rows=2000):
    rng = np.random.default_rng(0)
    signal = rng.normal(size=rows)
    noise = {"0.05": 0.5, "0.10": 0.5, "0.15": 0.5, "0.90": 1.5}
    scores = {
        f"xgboost_depth6_lr{rate}_subsample0.8_all_features": expit(rng.normal(signal, spread))
        for rate, spread in noise.items()
    }
    return sw.compare(rng.random(rows) < expit(signal), y_score=scores)


def many_models(rows=600):
    """Prices in the millions. The winner is worse in one region, and most of the rest are unfit."""
    rng = np.random.default_rng(0)
    region = rng.choice(
        ["東京都と関東地方の各県", "Provence-Alpes-Côte d'Azur"], rows, p=[0.2, 0.8]
    )
    actual = rng.normal(4e7, 8e6, rows)
    models = {
        f"ensemble of gradient boosted trees, retrained in week {week}": actual
        + rng.normal(0, 3e6 + 1e6 * week, rows)
        for week in range(11)
    }
    models["new"] = actual + rng.normal(0, np.where(region == region[0], 5e5, 4e6), rows)
    return sw.compare(actual, models, by={"region": region})


def tuned_tree(rows=400):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(rows, 3))
    truth = rng.random(rows) < expit(2 * features[:, 0])
    model = make_pipeline(StandardScaler(), DecisionTreeClassifier())
    return sw.tune(model, features, truth, trials=6, cv=3, n_jobs=1)


def own_settings_win(rows=200):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(rows, 2))
    prices = 3e7 + 1e6 * (features[:, 0] + rng.normal(size=rows))
    space = {"fit_intercept": [False], "positive": [True, False]}
    return sw.tune(LinearRegression(), features, prices, space=space, cv=3, n_jobs=1)


PAGES = {
    "tie": tie,
    "12 models": many_models,
    "tuned": tuned_tree,
    "own settings": own_settings_win,
}
