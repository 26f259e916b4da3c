"""Evaluate an input that is too large for memory, or that lives on a cluster."""

import contextlib
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from scorewell.checks.features import SAMPLE
from scorewell.columns.column import Column
from scorewell.errors import InputError, on_command_line, option
from scorewell.io.batches import Cells, Piece, cells_of, file_pieces
from scorewell.io.files import Files
from scorewell.io.gather import Request, gather
from scorewell.io.tables import Remembered
from scorewell.summaries.bundle import Summaries, bucketed
from scorewell.summaries.losses import Loss
from scorewell.summaries.merged import Merged, Sums, amounts, reduced
from scorewell.summaries.runs import Runs, Sides
from scorewell.verbs.evaluation.engines import connected, sweep_here, sweep_on_dask
from scorewell.verbs.evaluation.options import Options
from scorewell.verbs.evaluation.prepare import Prepared, group_codes, with_threshold
from scorewell.verbs.evaluation.survey import Reader

HEAD = 2_000


@dataclass(frozen=True)
class _Sweep:
    """What a worker needs to summarise a batch. Grouping 0 is all rows, then each `by` column."""

    reader: Reader
    losses: Sequence[Loss]
    ordered: bool
    scale: float | None
    """What weights are divided by; None if they are all equal."""

    def batches(self, piece: Piece) -> Iterator[list[Summaries]]:
        own, seed = slice(self.reader.witnesses, None), self.reader.options.seed
        for number, frame in enumerate(self.reader.frames(piece)):
            prepared = self.reader.prepared(frame)
            if not len(rows := prepared.rows.take(own)):
                continue
            weight = None if self.scale is None or rows.weight is None else rows.weight / self.scale
            rows = replace(rows, weight=weight)
            if prepared.clusters is None:
                keys = np.random.default_rng([seed, piece.number, number]).integers(
                    0, 1 << 31, len(rows), np.int32
                )
            else:  # A cluster's rows share a bucket, whichever batches they are in.
                names = pl.Series(list(map(str, prepared.cluster_names)))
                keys = (names.hash(seed).to_numpy() >> 33).astype(np.int32)[prepared.clusters[own]]
            groupings = [
                group_codes(column, len(rows.classes)) for column in prepared.context.get("by", ())
            ]
            yield [
                bucketed(rows, None if codes is None else codes[own], len(values), keys)
                for codes, values in [(None, [None]), *groupings]
            ]

    def first(self, piece: Piece) -> Iterator[tuple[Sums, Runs]]:
        for groupings in self.batches(piece):
            sums, runs = Sums(), dict[Hashable, Sides]()
            for place, batch in enumerate(groupings):
                with np.errstate(all="ignore"):
                    sums[place], found = reduced(batch, self.losses, self.ordered)
                found |= {} if batch.rows.classes else amounts(batch)
                runs |= {(place, series): sides for series, sides in found.items()}
            yield sums, runs

    def second(self, known: list[dict[str, Any]], piece: Piece) -> Iterator[tuple[Sums, Runs]]:
        """What needs the first sweep's results: influence on ranks and medians, and baselines."""
        for groupings in self.batches(piece):
            sums, runs = Sums(), dict[Hashable, Sides]()
            for place, (batch, given) in enumerate(zip(groupings, known, strict=True)):
                later = sums[place] = Sums()
                later |= {"ranks": batch.contributed(given["tables"])} if "tables" in given else {}
                later |= {"below": batch.errors_below(given["limits"])} if "limits" in given else {}
                for centre in ("mean", "median") if "mean" in given else ():
                    with np.errstate(all="ignore"):
                        trivial = batch.constant(centre, given[centre])
                        later[centre], found = reduced(trivial, self.losses, self.ordered)
                    runs |= {((place, centre), series): sides for series, sides in found.items()}
            yield sums, runs


def summarise_in_batches(
    request: Request, options: Options, batch: int, scheduler: str | None
) -> tuple[Prepared, Summaries]:
    """A sample of the rows, and the summaries of them all, reading `batch` rows at a time."""
    on_cluster = scheduler is not None or not isinstance(request.data, Remembered)
    with connected(scheduler) if on_cluster else contextlib.nullcontext():
        pieces, total, head = _pieces(request, max(16, batch))
        sweep = partial(sweep_on_dask if on_cluster else sweep_here, pieces, max(64, 6 * batch))
        first = gather(replace(request, data=Remembered(head)), options.reading())
        fixed = replace(
            options,
            threshold=None if options.rule() else options.threshold,
            costs=None,
            require=None,
        )
        reader = Reader(first.names, head.cells, fixed, on_command_line.get())
        survey, _ = sweep(partial(reader.survey, min(1.0, SAMPLE / max(1, total))))
        if "witnesses" not in survey:
            raise InputError(f"{head.label} has no complete rows of any weight; check the input")
        reader = reader.with_witnesses(survey["witnesses"])
        whole = reader.prepared(*survey["sample"])
        sample = with_threshold(
            replace(whole.without_first(reader.witnesses), notes=first.notes), options
        )
        chosen = sample.rows.threshold if options.rule() else fixed.threshold
        reader = replace(reader, options=replace(fixed, task=whole.rows.task, threshold=chosen))
        merged = _merged(reader, sample, whole, options, sweep)
    note = (
        "Metrics use every row. Findings about calibration and patterns use a random "
        f"{len(sample.rows):,}."
    )
    note += " The threshold was chosen on those too." * bool(options.rule())
    note += " Autocorrelation was not tested." * (sample.times is not None)
    groups: dict[str, Any] = {
        column.name: (group_codes(column, 0)[1], each)
        for column, each in zip(whole.context.get("by", ()), merged[1:], strict=True)
    }
    rows = replace(sample.rows, notes=whole.rows.notes)
    counted = replace(
        sample,
        rows=rows,
        total=survey["rows"],
        dropped=survey["dropped"],
        groups=groups,
        times=None,
    )
    return replace(counted, notes=[*sample.notes, note]), merged[0]


def _merged(
    reader: Reader, sample: Prepared, whole: Prepared, options: Options, sweep: Callable[..., Any]
) -> list[Merged]:
    """The summaries of each grouping. `whole` is the sample with the witnesses."""
    metrics, stand_in = options.chosen(sample.rows), whole.summarise(options.seed)
    losses = [metric.loss for metric in metrics if metric.loss]
    ordered = sample.rows.score is not None or any(metric.summary == "sizes" for metric in metrics)
    job = _Sweep(reader, losses, ordered, None if stand_in.rows.weight is None else stand_in.scale)
    # The threshold may have been chosen since, and the rows must say whether there are labels.
    pred = None if sample.rows.pred is None else stand_in.rows.truth
    if stand_in.rows.classes:
        stand_in.rows = replace(stand_in.rows, threshold=sample.rows.threshold, pred=pred)

    def of(sums: Sums, outlines: Any, key: Hashable) -> Merged:
        return Merged(
            stand_in, sums, {s: each for (k, s), each in outlines.items() if k == key}, losses
        )

    sums, outlines = sweep(job.first)
    merged = [
        of(sums[place], outlines, place) for place in range(1 + len(whole.context.get("by", ())))
    ]
    known = [_known(each, ordered) for each in merged]
    if any(known):
        sums, outlines = sweep(partial(job.second, known))
        for place, each in enumerate(merged):
            centres = sums[place].keys() & {"mean", "median"}
            each.later = sums[place] | {
                c: of(sums[place][c], outlines, (place, c)) for c in centres
            }
    return merged


def _known(merged: Merged, ordered: bool) -> dict[str, Any]:
    if merged.rows.classes:
        return {"tables": merged.contribution_tables} if ordered else {}
    centres = {"mean": merged.pooled("errors").mean, "median": merged.medians()}
    return centres | ({"limits": merged.sizes.quantile(0.5)} if ordered else {})


def _pieces(request: Request, batch: int) -> tuple[list[Piece], int, "_Head"]:
    """The pieces, about how many rows they hold, and a table of their first rows."""
    data = request.data
    if isinstance(data, Remembered) and isinstance(files := data.table, Files):
        pieces = file_pieces(files, batch)
        cells, step = cells_of(files), 1 + len(pieces) // 20
        firsts = [
            replace(p, rows=p.rows and slice(p.rows.start, p.rows.start + HEAD))
            for p in pieces[::step]
        ]
        return pieces, sum(part.rows for part in files.parts), _Head(cells, firsts)
    if not hasattr(data, "to_delayed"):
        raise InputError(f"{option('scheduler')} needs files or a Dask data frame as the data")
    pieces = [Piece(number, part) for number, part in enumerate(data.to_delayed())]
    heads = data.map_partitions(lambda part: part.head(1 + 10 * HEAD // len(pieces))).compute()
    cells = Cells([], list(map(str, data.columns)), [], "the data", request.files, False)
    return pieces, len(data), _Head(cells, [Piece(0, heads)])


class _Head:
    """The first rows of pieces from all over the input: enough to find the columns."""

    def __init__(self, cells: Cells, pieces: list[Piece]) -> None:
        self.cells, self.pieces = cells, pieces
        self.label, self.names, self.paths = cells.label, cells.names, cells.paths

    def read(self, names: Sequence[str], kinds: Any) -> dict[str, Column]:
        frames = [
            frame.head(10 * HEAD)
            for piece in self.pieces
            for frame in islice(piece.frames(names, {}), 1)
        ]
        if not frames:
            raise InputError(f"{self.label} has no rows; add at least one")
        return replace(self.cells, frames=frames).read(names, kinds)
