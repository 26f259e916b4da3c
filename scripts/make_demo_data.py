"""Make the predictions that `scorewell demo` evaluates. Needs the `models` extra.

The data is the RAND Health Insurance Experiment, in the public domain, as statsmodels ships it
(by way of Cameron and Trivedi, Microeconometrics, 2005). The models predict who sees a doctor
ten or more times in a year. Every score is out of fold.
"""

from pathlib import Path

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from statsmodels.datasets import randhie

TARGET = Path(__file__).parents[1] / "src/scorewell/cli/data/doctor_visits.csv"
PLAN = ["lncoins", "idp", "lpi", "fmde"]
HEALTH = ["disea", "physlm", "hlthg", "hlthf", "hlthp"]


def main():
    years = randhie.load_pandas().data
    # A person's years are adjacent and share their features. One row each keeps rows independent.
    features = years[PLAN + HEALTH]
    people = years[(features != features.shift()).any(axis=1)]
    frequent = (people.mdvis >= 10).to_numpy().astype(int)

    def scores(columns):
        model = make_pipeline(StandardScaler(), LogisticRegression())
        folds = StratifiedKFold(5, shuffle=True, random_state=0)
        found = cross_val_predict(
            model, people[columns], frequent, cv=folds, method="predict_proba"
        )
        return found[:, 1].round(4)

    ratings = [people.hlthp == 1, people.hlthf == 1, people.hlthg == 1]
    pl.DataFrame(
        {
            "actual": frequent,
            "score": scores([*PLAN, "disea"]),
            "with_health": scores(PLAN + HEALTH),
            "health": np.select(ratings, ["poor", "fair", "good"], "excellent"),
            "limited_mobility": np.where(people.physlm > 0.5, "yes", "no"),
            "chronic_diseases": people.disea.round().astype(int).to_numpy(),
        }
    ).write_csv(TARGET)


if __name__ == "__main__":
    main()
