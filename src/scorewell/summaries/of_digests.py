"""Summaries of rows that have too many scores to keep, and so keep a few numbers about them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.logits import LOSS_OF_ZERO
from scorewell.kernels.threads import CHUNK, chunks, parallel_map
from scorewell.summaries.base import Summaries
from scorewell.summaries.batch import Batch
from scorewell.summaries.losses import Losses
from scorewell.summaries.of_classes import class_weights
from scorewell.summaries.of_losses import LossSums
from scorewell.summaries.of_risks import Risks
from scorewell.summaries.of_top_classes import TopHits, places
from scorewell.summaries.ranking import rank_scores


class Digest(NamedTuple):
    """Of each row's probabilities. These are the columns of `Rows.score`."""

    own: Array
    """The true class's."""
    highest: Array
    squares: Array
    """The sum of their squares."""
    place: Array
    """How many classes come before the true one."""
    right: Array
    """Whether the first of the highest is the true class's."""


def digested(truth: Array, score: Array, logits: bool) -> tuple[Array, Array]:
    """Each row's top class and its digest, from a few rows at a time."""
    top, digest = np.empty(len(truth), np.int32), np.empty((len(truth), len(Digest._fields)))

    def task(rows: slice) -> None:
        codes, part = truth[rows], score[rows]
        top[rows], each = part.argmax(1), np.arange(len(part))
        own, highest = (part[each, column].astype(np.float64) for column in (codes, top[rows]))
        place, total = places(codes, part), np.ones(len(part))
        if logits:
            part = np.exp(part - part[each, top[rows], None])
            own, highest, total = np.exp(own - highest), total, part.sum(1).astype(np.float64)
        squares = np.einsum("ij,ij->i", part, part) / total**2
        found = Digest(own / total, highest / total, squares, place, top[rows] == codes)
        digest[rows] = np.transpose(found)

    parallel_map(task, chunks(len(truth), max(1, CHUNK // score.shape[1])))
    return top, digest


def log_loss(truth: Array, digest: Array) -> Array:
    own = Digest(*digest.T).own
    return np.where(own > 0, -np.log(own), LOSS_OF_ZERO)


def brier(truth: Array, digest: Array) -> Array:
    found = Digest(*digest.T)
    return np.asarray(found.squares - 2 * found.own + 1)


def of_top_class(batch: Batch) -> Risks:
    found = Digest(*batch.task.loss_input(batch.rows).T)
    right, stated = found.right.astype(np.int8), np.ascontiguousarray(found.highest)
    return Risks(right, stated, rank_scores(right, 1, stated, batch.rows.weight))


@dataclass(frozen=True)
class DigestLosses(LossSums):
    """For a loss that does not read the true classes, which the digests allow for."""

    def _of_classes(self, model: Summaries, actual: Array) -> Losses:
        weights = class_weights(model)
        by_class = np.zeros(weights.shape)
        for group, shares in enumerate(weights / weights.sum(1, keepdims=True)):
            present = np.flatnonzero(shares)
            digest = Digest(shares[present], shares.max(), shares @ shares, *np.zeros(2))
            by_class[group, present] = self.loss(
                present, np.transpose(np.broadcast_arrays(*digest))
            )
        return Losses(actual.sum(-1), np.einsum("guk,gk->gu", actual, by_class))


@dataclass(frozen=True)
class DigestHits(TopHits):
    def hits(self, truth: Array, score: Array) -> Array:
        return np.asarray(Digest(*score.T).place < self.k)
