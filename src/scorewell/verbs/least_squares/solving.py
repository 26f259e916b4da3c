"""Least squares from one QR decomposition.

The rows are factorised once, with a constant before the terms and the target after them. Every
later question about the columns is put to that small triangle.
"""

from sys import float_info
from typing import NamedTuple, NoReturn

import numpy as np
from scipy.linalg.lapack import dtrtri, dtrtrs

from scorewell.aliases import Array
from scorewell.errors import InputError, listing, plural
from scorewell.verbs.least_squares.design import Design, Variable

NEGLIGIBLE_WEIGHT = 1e-9
"""A smaller weight in a dependence among columns is taken for rounding. It is a judgement."""


class Solution(NamedTuple):
    """The design is Q times `triangle`, where the columns of Q are orthonormal."""

    design: Design
    triangle: Array
    inverse: Array
    """Of the triangle."""
    directions: Array
    """Rows of length 1 which, times the effects and `lengths`, give what is estimated: each
    coefficient, and then how each term of the `constant` differs from its first."""
    lengths: Array
    effects: Array
    """The target along each column of Q."""
    coefficients: Array
    pred: Array
    residuals: Array
    residual_variance: float
    constant: list[int]
    """The terms that add up to a constant, if any do."""
    contrasts: Array
    """Orthonormal rows that span what Q can fit besides that constant."""

    @property
    def df_residual(self) -> int:
        return self.design.rows - len(self.coefficients)

    @property
    def slopes(self) -> list[int]:
        """The directions whose estimates are zero if the fit is a mere constant."""
        return [term for term in range(len(self.directions)) if term not in self.constant]


class _Dependence(NamedTuple):
    term: int
    others: list[int]
    """The earlier terms of which it is a weighted sum."""


def solve(given: Design, target: Array, intercept: bool) -> Solution:
    ones = Variable("intercept", np.ones(given.rows, np.uint8))
    _check_size(len(given.terms), given.rows)
    whole = Design([ones, *given.variables, Variable("", target)], given.rows)
    factor = _factor(whole)

    dependence = _first_dependence(factor[:, :-1], given.rows)
    design, columns, constant = _with_constant(given, ones, factor[:, :-1], intercept, dependence)
    count = len(design.terms)
    _check_size(count, design.rows)
    reduced = np.concatenate([columns, factor[:, -1:], factor[:, :1]], axis=1)
    if design.variables[0] is not ones:  # These are not the columns that were factorised.
        reduced = _triangle(reduced)
        dependence = _first_dependence(reduced[:count, :count], design.rows)
    if dependence:
        _refuse_dependence(design, dependence)
    triangle, effects, of_ones = reduced[:count, :count], reduced[:count, -2], reduced[:count, -1]

    coefficients = dtrtrs(triangle, effects)[0]
    pred = np.concatenate(design.map_stacks(lambda _, stack: coefficients @ stack), axis=None)
    pred = pred[: design.rows]
    inverse = dtrtri(triangle)[0]
    contrasts, estimated = np.eye(count), inverse
    if constant == [0]:  # The first column of Q is then the constant.
        contrasts = contrasts[1:]
    elif constant:
        contrasts = np.linalg.qr(of_ones[:, None], mode="complete")[0].T[1:]
        levels = inverse[constant] / (inverse[constant] @ of_ones)[:, None]
        estimated = np.vstack([inverse, levels[1:] - levels[0]])
    lengths = np.hypot.reduce(estimated, axis=1)
    residuals = target - pred
    return Solution(
        design=design,
        triangle=triangle,
        inverse=inverse,
        directions=estimated / lengths[:, None],
        lengths=lengths,
        effects=effects,
        coefficients=coefficients,
        pred=pred,
        residuals=residuals,
        residual_variance=float(np.square(residuals).sum()) / (design.rows - count),
        constant=constant,
        contrasts=contrasts,
    )


def _factor(design: Design) -> Array:
    """Each block of rows shrinks to its triangle. Those then shrink likewise, until one is left."""

    def shrunk(stack: Array) -> Array:
        return _triangle(stack.swapaxes(1, 2)).reshape(-1, stack.shape[1])

    factor = np.concatenate(design.map_stacks(lambda _, stack: shrunk(stack)))
    while len(factor) > factor.shape[1]:
        factor = shrunk(design.stacked(factor.T))
    return factor


def _triangle(matrix: Array) -> Array:
    """The R of a QR decomposition, of a matrix or of each in a stack."""
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def _check_size(terms: int, rows: int) -> None:
    if terms >= rows:
        raise InputError(
            f"{plural(terms, 'coefficient')} need more than {plural(rows, 'row')}; drop columns"
        )


def _with_constant(
    given: Design, ones: Variable, factor: Array, intercept: bool, found: _Dependence | None
) -> tuple[Design, Array, list[int]]:
    """The design to fit, its columns in the `factor`'s space, and the terms of its constant."""
    variables = given.variables
    if found:
        own = sorted(term - 1 for term in [*found.others, found.term] if term)
        parts = [v for v, span in zip(variables, given.spans, strict=True) if set(span) & set(own)]
        # Other columns that add up to a constant are more likely a mistake than meant as one.
        meant = (not part.levels and (not intercept or part.is_indicator()) for part in parts)
        if 0 in found.others and all(meant):
            return given, factor[:, 1:], own
    if intercept:
        if "intercept" in given.terms:
            raise InputError("X has a column called 'intercept' that is not constant; rename it")
        return Design([ones, *variables], given.rows), factor, [0]
    for place, (variable, span) in enumerate(zip(variables, given.spans, strict=True)):
        if variable.levels:  # With no intercept to stand for it, the reference needs a dummy.
            every = [*variables[:place], variable.with_every_level(), *variables[place + 1 :]]
            dummy = factor[:, 0] - factor[:, span.start + 1 : span.stop + 1].sum(1)
            columns = np.insert(factor[:, 1:], span.start, dummy, axis=1)
            return Design(every, given.rows), columns, [*span, span.stop]
    return given, factor[:, 1:], []


def _first_dependence(triangle: Array, rows: int) -> _Dependence | None:
    """The first column that is a weighted sum of those before it.

    Its diagonal entry is then mere rounding error, which grows with the rows and with the weights.
    The allowance for that is a judgement.
    """
    count, rounding = triangle.shape[1], float_info.epsilon * (4 + rows**0.5)
    sizes = np.hypot.reduce(triangle, axis=0)
    scaled = triangle[:count] / np.where(sizes > 0, sizes, 1)
    entries = np.abs(scaled.diagonal())
    np.fill_diagonal(scaled, np.where(entries > rounding, scaled.diagonal(), 1))
    # Above its diagonal, this has each column's weights on the columns before it.
    weights = np.abs(dtrtri(scaled)[0] * scaled.diagonal())
    np.fill_diagonal(weights, 0)
    (dependent,) = (entries <= 2 * rounding * np.maximum(1, weights.sum(0))).nonzero()
    if not len(dependent):
        return None
    term = int(dependent[0])
    return _Dependence(term, np.flatnonzero(weights[:, term] > NEGLIGIBLE_WEIGHT).tolist())


def _refuse_dependence(design: Design, found: _Dependence) -> NoReturn:
    others = [design.terms[other] for other in found.others]
    cause = f"follows exactly from {listing(others)}" if others else "is all zeros"
    owners = zip(design.variables, design.spans, strict=True)
    owner = next(variable for variable, span in owners if found.term in span)
    if owner.levels:
        term = design.terms[found.term]
        raise InputError(f"term {term!r} {cause}; drop column {owner.name!r}, or the others")
    raise InputError(f"column {owner.name!r} {cause}; drop it")
