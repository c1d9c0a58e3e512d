"""Every algorithm's answers for the sequences of a document, each worked out when it is asked for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from ..base import Ints
from ..model import Document
from ..model.batch import Batch
from ..model.emissions import Unobserved
from .batches import EachPath, EachSmoothed, smooth_each, viterbi_each
from .decoding import Accuracy, accuracy
from .inference import SmoothedBeliefs, smooth
from .particles.results import ParticleRun, run_each
from .particles.ticks import ParticleFilter
from .paths import PathProbability, path_probability


class Answers:
    """With `exact`, each sequence's `beliefs` are in fractions."""

    def __init__(self, document: Document, *, exact: bool = False) -> None:
        self.document, self.model, self.exact = document, document.model, exact
        self._batch = Batch(self.model, document.sequences)
        self.encoded = self._batch.encoded

    @cached_property
    def together(self) -> EachSmoothed:
        return smooth_each(self.model, self._batch)

    @cached_property
    def beliefs(self) -> Sequence[SmoothedBeliefs]:
        if self.exact:
            return [smooth(self.model, sequence, exact=True) for sequence in self.document.sequences]
        return self.together

    @cached_property
    def best(self) -> EachPath:
        return viterbi_each(self.model, self._batch)

    @cached_property
    def possible_ticks(self) -> Ints:
        """How many ticks of each sequence come before an impossible observation."""
        ticks = self.encoded.lengths.copy()
        for number in np.flatnonzero(self.best.log_probabilities == -np.inf).tolist():
            ticks[number] = (self.best[number].impossible_at or 1) - 1
        return ticks

    @cached_property
    def accuracy(self) -> Accuracy | None:
        sequences = self.document.sequences
        if not any(sequence.states for sequence in sequences):
            return None
        truths = [sequence.true_path(self.model.states) for sequence in sequences]
        if self.exact:
            return accuracy(zip(truths, self.beliefs, (each.path for each in self.best), strict=True))
        pairs = zip(truths, sequences, strict=True)
        truth = np.concatenate([np.full(len(each), -1) if path is None else path for path, each in pairs])
        return accuracy([(truth, self.together, self.best.paths)])

    def given_path(self, number: int) -> PathProbability | None:
        """A plain chain's sequence is a path, if it has a state at every tick."""
        sequence = self.document.sequences[number]
        if isinstance(self.model.emission, Unobserved) and sequence.states and None not in sequence.states:
            return path_probability(self.model, sequence, exact=self.exact)
        return None

    def best_probability(self, number: int) -> PathProbability:
        """The probability of a possible sequence's best path, together with its observations."""
        path = tuple(self.model.states[state] for state in self.best[number].path)
        if not path:
            return PathProbability(self.beliefs[number].likelihood, self.best[number].log_probability)
        return path_probability(
            self.model, replace(self.document.sequences[number], states=path), exact=self.exact
        )

    def particles(
        self, ticks: int | None = None, index_type: DTypeLike | None = None
    ) -> Iterator[ParticleRun]:
        """A run through each sequence, or through its first `ticks`. `index_type` is as for `run_each`."""
        possible = [each[:end][:ticks] for each, end in zip(self.encoded, self.possible_ticks, strict=True)]
        return run_each(ParticleFilter(self.model, self.document.particles), possible, index_type)
