"""A model in hmmlearn: as an estimator, and as a script in which names appear only as string literals."""

import re
from collections.abc import Iterable
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from ...base import Floats, Message, Refusal, limits
from ...model import Document, Emission, Model, checks
from .losses import cannot_hold, check_complete

# What hmmlearn calls a model's tables and its emission's named arrays.
ATTRIBUTES = {"initial": "startprob_", "transition": "transmat_", "emission": "emissionprob_"}
ATTRIBUTES |= {"rates": "lambdas_", "means": "means_", "covariances": "covars_"}
_ESTIMATORS = {"emission": "CategoricalHMM", "rates": "PoissonHMM", "means": "GaussianHMM"}
_MOVED_START = "# hmmlearn starts at the first observation: this is the start at time 0, moved one step on."
_RUN = """
for sequence in sequences:
    X = {encoded}
    print("log likelihood:", model.score(X))
    print("Viterbi path:", [states[state] for state in model.predict(X)])"""

# A script of ours, to which nobody has added a line.
FORM = re.compile(
    rb"""import\ numpy\ as\ np\r?\nfrom\ hmmlearn\ import\ hmm\r?\n
    (?:(?: (?:title|notes|states|symbols|features|transforms|model|model\.\w+_|sequences|\ {4}X)\ =\ .*
    | \ {4}\[.* | \]\)? | \#\ hmmlearn\ starts\ .* | for\ sequence\ in\ sequences:
    | \ {4}print\("(?:log\ likelihood|Viterbi\ path):.*
    )?\r?\n)*+\Z""",
    re.VERBOSE,
)


def write(document: Document) -> str:
    model, emission = document.model, document.model.emission
    form = as_estimator(model)
    check_complete(document, "hmmlearn")
    lines = ["import numpy as np", "from hmmlearn import hmm", ""]
    lines += [f"{key} = {text!r}" for key in ("title", "notes") if (text := getattr(document, key))]
    lines.append(f"states = {list(model.states)!r}")
    if emission.symbols:
        lines.append(f"symbols = {list(emission.symbols)!r}")
        encoded = "np.array([[symbols.index(symbol)] for symbol in sequence])"
    else:
        lines.append(f"features = {list(emission.features)!r}")
        lines += [f"transforms = {list(emission.transforms)!r}"] * bool(emission.transforms)
        encoded = "np.array(sequence).reshape(len(sequence), -1)"
    arguments = ", ".join(f"{name}={value!r}" for name, value in form.arguments.items())
    lines += ["", f"model = hmm.{form.kind}({arguments})"]
    if model.initial_time == 0:
        lines.append(_MOVED_START)
    lines += [f"model.{name} = np.array({_rows(array.tolist())})" for name, array in form.attributes.items()]
    if sequences := [list(sequence) for sequence in document.sequences if len(sequence)]:
        lines += ["", f"sequences = {_rows(sequences)}", _RUN.format(encoded=encoded)]
    return "\n".join(lines) + "\n"


def _rows(values: list[Any]) -> str:
    if not isinstance(values[0], list):
        return repr(values)
    return "[\n" + "".join(f"    {row!r},\n" for row in values) + "]"


class Estimator(NamedTuple):
    kind: str
    arguments: dict[str, Any]
    attributes: dict[str, Floats]


def build_estimator(model: Model) -> Any:
    hmm = import_module("hmmlearn.hmm")  # It is the user's own, and no dependency of ours.
    form = as_estimator(model)
    estimator = getattr(hmm, form.kind)(**form.arguments)
    for name, values in form.attributes.items():
        setattr(estimator, name, np.array(values))
    if "means_" in form.attributes:
        estimator.n_features = len(model.emission.features)  # Its covars_ cannot be read without this.
    return estimator


def as_estimator(model: Model) -> Estimator:
    check_complete(Document(model), "hmmlearn")
    limits.check_memory(8 * model.size**2)
    for name, *_ in model.distributions:
        _check_sums(name, model.row_sums(name), model.headings(name)[0])
    emitted = emission_arrays(model.emission)
    if not (kind := _ESTIMATORS.get(next(iter(emitted), ""))):
        raise Refusal(cannot_hold("hmmlearn", Message("a chain with no emissions")))
    arguments: dict[str, Any] = {"n_components": model.size, "init_params": ""}
    if model.emission.symbols:
        arguments["n_features"] = len(model.emission.symbols)
    if "covariances" in emitted:
        arguments["covariance_type"] = "full"
    elif "sds" in emitted:
        arguments["covariance_type"], emitted["covariances"] = "diag", emitted.pop("sds") ** 2
    arrays = {"initial": first_distribution(model), "transition": model.only_transition.dense(), **emitted}
    return Estimator(kind, arguments, {ATTRIBUTES[name]: values for name, values in arrays.items()})


def emission_arrays(emission: Emission) -> dict[str, Floats]:
    return {
        name: emission.table.dense().take(each.columns, 1) for name, each in emission.named_arrays.items()
    }


def first_distribution(model: Model) -> Floats:
    """P(x₁), whichever time the model's own `initial` describes."""
    initial = model.initial.row(0)
    return initial if model.initial_time == 1 else np.asarray(initial @ model.only_transition.values)


def _check_sums(part: str, sums: Floats, rows: Iterable[str]) -> None:
    """Refuse a rounded row, because hmmlearn rejects it and scaling it would change the answers."""
    for name, total in zip(rows, sums.tolist(), strict=True):
        if not np.isclose(total, 1):
            what = Message("{place}, which sums to {sum:.12g}", place=checks.place(part, name), sum=total)
            raise Refusal(cannot_hold("hmmlearn", what))
