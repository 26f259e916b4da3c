"""Comparisons, tuning runs and monitoring runs."""

import numpy as np
from scipy.special import expit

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


PAGES = {"tie": tie}
