"""How well the open model forecasts its sequences, as the points of plots and the rows of tables."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from ..base import Floats, Ints, Message, Refusal
from ..model import Document, RoundedRows
from ..runtime.diagnostics import Diagnosis, diagnose
from ..stepping.run import Run

_MOST_POINTS = 400
_LAGS = 20


@dataclass(frozen=True, eq=False)
class DiagnosisFrame:
    """The plots of residuals are for one feature, and empty for symbols. The sequences lie end to end."""

    document: Document
    diagnosis: Diagnosis
    quantiles: tuple[Floats, Floats]  # of the standard normal, and of the residuals
    autocorrelations: tuple[Floats, Floats]  # from lag 1: of the residuals, and of their squares
    chance: float  # the size within which 95% of the autocorrelations of noise lie
    surprises: tuple[Ints, Floats]  # ticks, and −ln P(oₜ | o₁…oₜ₋₁); for long data, the peak of each stretch
    durations: list[list[str]]  # a state, its expected and observed duration, and how many spells it has
    spells: Ints  # a row for each: its sequence, its state, its first tick and its length

    @property
    def score(self) -> Message:
        """The log-likelihood of the model as it stands, which on later data is out of sample."""
        total, ticks = self.diagnosis.log_likelihood, self.diagnosis.seen.sum()
        template = "as it stands, it gives ln P = {total:,.4f}, or {mean:.4f} a tick"
        return Message(template, total=total, mean=total / max(1, ticks))

    def spell(self, row: int) -> list[str]:
        """Its state, its first and last tick, and its length."""
        index, state, first, length = self.spells[row].tolist()
        ends = (tick_name(self.document, index, tick) for tick in (first, first + length - 1))
        return [self.document.model.states[state], *ends, f"{length:,}"]


def diagnosis_frame(run: Run, feature: int) -> DiagnosisFrame | Message:
    try:
        diagnosis = run.latest("diagnosis", None, lambda: diagnose(run.model, run.document.sequences))
    except RoundedRows:
        raise
    except Refusal as refusal:
        return refusal.message
    return run.latest("diagnosis frame", feature, lambda: frame_of(run.document, diagnosis, feature))


def frame_of(document: Document, diagnosis: Diagnosis, feature: int = 0) -> DiagnosisFrame:
    residuals, correlations = np.empty(0), (np.empty(0), np.empty(0))
    if feature < len(diagnosis.features):
        residuals = np.sort(diagnosis.residuals[:, feature])
        residuals = residuals[~np.isnan(residuals)]
        plain, squared = (
            diagnosis.autocorrelations(_LAGS, squared=each)[:, feature] for each in (False, True)
        )
        correlations = plain, squared
    # Evenly spaced along the normal's axis, so that long data keeps every point of its tails.
    shares = [NormalDist().cdf(z) for z in np.linspace(-6, 6, _MOST_POINTS)]
    ranks = np.unique((np.array(shares) * len(residuals)).astype(int)) if len(residuals) else np.empty(0, int)
    ranks = ranks if len(residuals) > _MOST_POINTS else np.arange(len(residuals))
    normal = np.array([NormalDist().inv_cdf((rank + 0.5) / len(residuals)) for rank in ranks.tolist()])
    surprises = np.where(diagnosis.seen, -diagnosis.log_predictive, np.nan)
    firsts = np.arange(0, len(surprises), 1 + len(surprises) // (2 * _MOST_POINTS))
    figures = zip(diagnosis.durations, diagnosis.observed_durations, diagnosis.spell_counts, strict=True)
    spells, bounds = diagnosis.spells
    return DiagnosisFrame(
        document,
        diagnosis,
        (normal, residuals[ranks]),
        correlations,
        1.96 / max(1, len(residuals)) ** 0.5,
        (firsts + 1, np.fmax.reduceat(surprises, firsts)),
        [
            [state, figure(expected), figure(observed), f"{count:,}"]
            for state, (expected, observed, count) in zip(document.model.states, figures, strict=True)
        ],
        np.column_stack([np.arange(len(bounds) - 1).repeat(np.diff(bounds)), *spells]),
    )


def tick_name(document: Document, index: int, tick: int) -> str:
    """A tick's label or number, after its sequence's if there are several."""
    sequence = document.sequences[index]
    label = (sequence.labels and sequence.labels[tick - 1]) or f"{tick:,}"
    return label if len(document.sequences) == 1 else f"{sequence.name or index + 1}: {label}"


def figure(value: float) -> str:
    return "" if np.isnan(value) else "∞" if value == np.inf else f"{value:.4g}"
