"""The metrics of ratings, for which a near miss is better than a far one."""

from dataclasses import replace

from scorewell.aliases import Values
from scorewell.metrics import catalogue
from scorewell.metrics.definition import Metric
from scorewell.metrics.formulas import ratio
from scorewell.summaries.of_ratings import RATINGS, Ratings


def weighted_kappa(r: Ratings) -> Values:
    """Chance would add twice the covariance to the squared distances, so no matrix is needed."""
    by_chance = ratio(r.truth * r.pred, r.weight)
    covariance = r.products - by_chance
    # A constant answer must get exactly 0, and not the rounding error of the sums.
    covariance = covariance * (abs(covariance) > 1e-12 * by_chance)
    return ratio(2 * covariance, 2 * covariance + r.squares)


def mean_distance(r: Ratings) -> Values:
    return ratio(r.distances, r.weight)


def mean_excess(r: Ratings) -> Values:
    return ratio(r.pred - r.truth, r.weight)


WEIGHTED_KAPPA = replace(
    catalogue.KAPPA,
    name="weighted_kappa",
    formula=weighted_kappa,
    own_summary=RATINGS,
    meaning="kappa for ratings: a miss costs the square of its distance",
)
RATING_MAE = replace(
    catalogue.MAE, formula=mean_distance, summary="counts", own_summary=RATINGS, shows_skill=True
)
RATING_BIAS = Metric("bias", mean_excess, "counts", better="zero", baseline=0, own_summary=RATINGS)
