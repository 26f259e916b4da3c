"""One of very many classes, such as a language model's tokens."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from scorewell.aliases import Array
from scorewell.checks.base import Evidence
from scorewell.checks.slices import RowErrors
from scorewell.columns.classes import MOST_CLASSES
from scorewell.columns.roles import Columns
from scorewell.columns.rows import Rows
from scorewell.errors import InputError
from scorewell.metrics import catalogue
from scorewell.metrics.definition import Metric
from scorewell.metrics.top_classes import top_k_accuracy
from scorewell.results.recalibration import ScoreBins
from scorewell.summaries import of_digests
from scorewell.summaries.base import Reduction
from scorewell.summaries.of_digests import Digest, DigestHits, DigestLosses, digested
from scorewell.summaries.of_risks import BinnedRisks
from scorewell.summaries.of_scores import RANKED_SCORES
from scorewell.summaries.of_top_classes import TopHits
from scorewell.tasks.classification import SURPRISE
from scorewell.tasks.multiclass import Multiclass

LOG_LOSS = replace(catalogue.LOG_LOSS, own_summary=DigestLosses(of_digests.log_loss))
BRIER = replace(catalogue.BRIER, own_summary=DigestLosses(of_digests.brier))


@cache
def _top_k_accuracy(k: int) -> Metric:
    return replace(top_k_accuracy(k), own_summary=DigestHits(k))


@dataclass(frozen=True, kw_only=True)
class Vocabulary(Multiclass):
    """To its users it is a multiclass task. Its rows keep a `Digest` in place of their scores."""

    usual_metrics = (catalogue.ACCURACY, LOG_LOSS, BRIER)
    other_metrics = (*Multiclass.usual_metrics, _top_k_accuracy(5))
    risks = BinnedRisks(of_digests.of_top_class)

    def predicted_rows(self, truth: Array, columns: Columns) -> Rows:
        assert columns.score is not None
        top, digest = digested(truth, columns.score, self.logits)
        return Rows(self, truth, self.encode_answers(columns.pred) if columns.pred else top, digest)

    @property
    def from_logits(self) -> bool:
        return False

    def named_metrics(self) -> Mapping[str, Metric]:
        return {metric.name: metric for metric in (*self.other_metrics, *self.usual_metrics)}

    def metric_named(self, name: str) -> Metric:
        metric = super().metric_named(name)
        return _top_k_accuracy(metric.source.k) if isinstance(metric.source, TopHits) else metric

    def lacks(self, metric: Metric) -> str | None:
        source = metric.source
        if source.reads != "predictions" and not isinstance(source, DigestLosses | DigestHits):
            return f"at most {MOST_CLASSES:,} columns of scores"
        return super().lacks(metric)

    def confident_mistakes(self) -> Array:
        sure = 1 - SURPRISE
        return np.tile([SURPRISE, sure, SURPRISE**2 + sure**2, 1, 0], (len(self.classes), 1))

    def reductions(self, grouped: bool) -> list[Reduction[Any]]:
        return [each for each in super().reductions(grouped) if each is not RANKED_SCORES]

    def row_errors(self, rows: Rows) -> RowErrors:
        return RowErrors.unexpected(rows, (rows.truth != rows.pred).astype(np.float64))

    def row_gaps(self, rows: Rows) -> list[Array]:
        return [1 - Digest(*self.loss_input(rows).T).own]

    def score_bins(self, evidence: Evidence) -> ScoreBins | None:
        bins = super().score_bins(evidence)
        return bins and replace(bins, logits=self.logits)

    def estimated_metric(self) -> Metric | None:
        return None

    def settings(self) -> dict[str, Any]:
        raise InputError(
            f"a profile takes at most {MOST_CLASSES:,} columns of scores; log the predicted labels"
        )
