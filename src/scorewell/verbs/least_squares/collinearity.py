"""Columns that nearly follow from the others."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from scorewell.checks import of_verbs
from scorewell.results.values import Finding
from scorewell.verbs.least_squares.solving import Solution
from scorewell.wording import roughly

HIGH_INFLATION = 10
"""The customary limit, at which the other columns explain 90% of a column."""
MOST_NAMED = 6


def variance_inflation(solution: Solution) -> dict[str, float]:
    """By column. A category has Fox and Monette's (1992) generalised factor, per dummy.

    That depends neither on the reference level nor on how the dummies bear on each other.
    """
    design, constant = solution.design, solution.constant
    kept = [term for term in range(len(design.terms)) if term not in constant[:1]]
    if not kept:
        return {}
    centred = solution.contrasts @ solution.triangle.take(kept, 1)
    sizes = np.abs(centred).max(0)
    centred /= sizes
    if len(constant) > 1:
        inverse = np.linalg.inv(centred)
    else:  # Centring then changes no other term's coefficient, so the fit's own inverse serves.
        inverse = (solution.inverse.take(kept, 0) * sizes[:, None]) @ solution.contrasts.T
    places = {term: place for place, term in enumerate(kept)}
    alone = (np.square(centred).sum(0) * np.square(inverse).sum(1)).tolist()

    def inflation(terms: Iterable[int]) -> float:
        own = [places[term] for term in terms if term in places]
        if len(own) == 1:
            return float(alone[own[0]])
        sides = centred[:, own], inverse[own].T
        return float(np.exp(sum(np.linalg.slogdet(side.T @ side)[1] for side in sides) / len(own)))

    # The caller's own full set of dummies is one category.
    of_constant = inflation(constant) if len(constant) > 1 else None
    found, in_constant = {}, set(constant)
    for variable, span in zip(design.variables, design.spans, strict=True):
        if not in_constant.issuperset(span):
            found[variable.name] = inflation(span)
        elif of_constant is not None:
            found[variable.name] = of_constant
    return found


def collinear(inflation: Mapping[str, float]) -> Iterator[Finding]:
    high = [name for name, factor in inflation.items() if factor >= HIGH_INFLATION]
    if not high:
        return
    high.sort(key=lambda name: -inflation[name])
    named = ", ".join(f"{name} ({roughly(inflation[name])} times)" for name in high[:MOST_NAMED])
    if len(high) > MOST_NAMED:
        named += f" and {len(high) - MOST_NAMED:,} more"
    message = (
        f"Some columns nearly follow from the others, which inflates the variance of their "
        f"coefficients: {named}. The predictions are unharmed, but these effects are hard to tell "
        "apart. Drop or combine some, or centre a column before taking its powers."
    )
    yield of_verbs.COLLINEAR.finding(message)
