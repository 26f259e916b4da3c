"""Which setting to try next."""

import contextlib
import warnings
from collections.abc import Iterable, Iterator
from math import inf

import numpy as np
import optuna

from scorewell.verbs.models.tuning.spaces import GRID, Draws, Space

RANDOM_TRIALS = 6
"""Before the model-based sampler has enough to learn from; chosen with `benchmarks.tuning`."""
MOST_REPEATS = 200
"""A sampler that draws this many known settings in a row has used up its space."""
FEWEST_VALUES_FOR_IMPORTANCE = 8
"""Fewer distinct results cannot show which parameter matters. It is a judgement."""


class Sampler:
    """It never gives a setting that it has given before, or has been told of."""

    def __init__(self, space: Space, learns: bool, seed: int) -> None:
        self.space, self.known = space, set[str]()
        self.at_random = optuna.samplers.RandomSampler(seed)
        self.usual: optuna.samplers.BaseSampler = self.at_random
        if learns:
            with warnings.catch_warnings(action="ignore"):
                self.usual = optuna.samplers.TPESampler(
                    seed=seed, n_startup_trials=RANDOM_TRIALS, multivariate=True
                )
        self.study = optuna.create_study(direction="maximize", sampler=self.usual)

    def tell(self, draws: Draws, merit: float | None) -> None:
        """More is better, and None is a failure."""
        own = {name: draw for name, draw in draws.items() if name in self.space.dimensions}
        self._is_new(own)
        distributions = {name: self.space.dimensions[name].distribution for name in own}
        value = -inf if merit is None else merit
        trial = optuna.trial.create_trial(params=own, distributions=distributions, value=value)
        self.study.add_trial(trial)

    def untried(self, planned: Iterable[Draws]) -> Iterator[Draws]:
        return filter(self._is_new, planned)

    def completed(self, some: Draws) -> Draws:
        """With a draw for every dimension."""
        if some.keys() == self.space.dimensions.keys():
            return some
        self.study.enqueue_trial(some)
        return self._ask()

    def drawn(self) -> Iterator[Draws]:
        size, repeats = self.space.size(), 0
        while repeats < MOST_REPEATS and len(self.known) < size:
            # In a small space the model-based sampler keeps returning to its favourite.
            self.study.sampler = self.at_random if repeats else self.usual
            draws = self._ask()
            repeats += 1
            if self._is_new(draws):
                repeats = 0
                yield draws

    def _ask(self) -> Draws:
        trial = self.study.ask(self.space.distributions)
        # Its result comes by `tell`, as those of a resumed study do. Failed trials are ignored.
        self.study.tell(trial, state=optuna.trial.TrialState.FAIL)
        return self.space.chosen(trial.params)

    def _is_new(self, draws: Draws) -> bool:
        count = len(self.known)
        self.known.add(repr(sorted(draws.items())))
        return len(self.known) > count

    def importances(self) -> dict[str, float]:
        """Each parameter's share in what sets the best trials apart, if there is enough to tell."""
        values = {trial.value for trial in self.study.get_trials(deepcopy=False)} - {None, -inf}
        varied = [name for name, each in self.space.distributions.items() if not each.single()]
        if len(values) < FEWEST_VALUES_FOR_IMPORTANCE or len(varied) < 2 or GRID in varied:
            return {}
        with (
            warnings.catch_warnings(action="ignore"),
            contextlib.suppress(ValueError, RuntimeError),
        ):
            evaluator = optuna.importance.PedAnovaImportanceEvaluator()
            found = optuna.importance.get_param_importances(
                self.study, evaluator=evaluator, params=varied
            )
            return {name: float(share) for name, share in found.items() if np.isfinite(share)}
        return {}
