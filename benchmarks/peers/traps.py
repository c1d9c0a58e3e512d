"""Inputs on which a library gives a wrong log-likelihood, judged by 50-digit decimals."""

import decimal
from decimal import Decimal

import numpy as np
from cases import Case
from contestants import PEERS, Lab, log_likelihoods
from timing import print_headings, print_row

_EVEN, _FIRST = np.array([0.5, 0.5]), np.array([1.0, 0.0])
_SENSORS = np.array([[0.9, 0.1], [0.1, 0.9]])
_STICKY = np.array([[0.9, 0.1], [0.1, 0.9]])


def _runs(*runs):
    return np.concatenate([np.full(length, value) for value, length in runs])[None]


TRAPS = [
    Case(
        "Two coins, never swapped: 400 heads, then 800 tails",
        _EVEN,
        np.eye(2),
        _SENSORS,
        _runs((0, 400), (1, 800)),
    ),
    Case(
        "Left to right: 400 ticks like the second state, then 800 like the first",
        _FIRST,
        np.array([[0.99, 0.01], [0, 1]]),
        _SENSORS,
        _runs((1, 400), (0, 800)),
    ),
    Case(
        "Gaussian, with one reading 50 σ out",
        _EVEN,
        _STICKY,
        np.array([[0.0, 3.0], [1.0, 1.0]]),
        _runs((0.0, 10), (53.0, 1), (3.0, 10)),
        gaussian=True,
    ),
    Case(
        "A move of chance 1e-200 to a state that shows the symbol with chance 1e-200",
        _FIRST,
        np.array([[1, 1e-200], [0, 1]]),
        np.array([[1, 0], [1, 1e-200]]),
        _runs((0, 1), (1, 1)),
    ),
    Case(
        "A symbol that no state can show",
        _EVEN,
        _STICKY,
        np.array([[1.0, 0], [1, 0]]),
        _runs((0, 5), (1, 1), (0, 5)),
    ),
]


def report() -> None:
    print("Log-likelihoods. Wrong ones are in bold.\n")
    libraries = Lab, *PEERS
    print_headings(["Input", "True", *(library.name for library in libraries)])
    with np.errstate(all="ignore"):
        for case in TRAPS:
            truth = _truth(case)
            print_row([case.name, f"{truth:.2f}", *(_verdict(library(case), truth) for library in libraries)])


def _truth(case) -> float:
    exact = np.vectorize(Decimal, otypes=[object])
    with decimal.localcontext(prec=50):
        arriving, transition = exact(case.initial), exact(case.transition)
        for logs in exact(log_likelihoods(case, case.emission, case.observations[0])):
            weighed = arriving * [log.exp() for log in logs]
            arriving = weighed @ transition
        return float(weighed.sum().ln())


def _verdict(contestant, truth) -> str:
    try:
        [found], _ = contestant.filter()
    except ValueError:
        return "an error"
    return f"{found:.2f}" if np.isclose(found, truth, rtol=1e-9) else f"**{found:.2f}**"
