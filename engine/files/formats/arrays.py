"""Named arrays in NumPy's .npz, in JSON and in an hmmlearn estimator, and a single array in .npy or JSON."""

import io
import math
import re
import reprlib
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from ...base import Array, Message, Refusal
from .. import bounds, model_file
from ..listing import END, Listing
from ..model_file import json_text
from ..reading import Reading
from ..source import Format, Found, Source, Variable
from ..tables.variables import add_variables

HOLDS_A_PICKLE = Message(
    "this holds a pickle, which can run code, so it is never loaded. "
    "In Python, save an .npz instead: "
    'numpy.savez("model.npz", startprob_=model.startprob_, transmat_=model.transmat_, '
    "emissionprob_=model.emissionprob_)"
)

_NPY = b"\x93NUMPY"
_JSON_OPENING = re.compile(r'\s*\{\s*"')
_OWN_KEYS = re.compile(r"hmm_?lab", re.IGNORECASE)
_EMISSION_ATTRIBUTES = ("emissionprob_", "lambdas_", "means_")


def add_arrays(arrays: Mapping[str, Any], source: Source, found: Found, reading: Reading) -> None:
    """Add the variables of a file that has no lines. Its listing has a row for each."""
    rows = ([name, _summary(value)] for name, value in arrays.items())
    listing = source.listing(reading, rows=list(rows).__iter__, has_line_numbers=False)
    variables = [Variable(name, value, listing, [row]) for row, (name, value) in enumerate(arrays.items(), 1)]
    add_variables(variables, source, found, reading)


def estimator_variables(estimator: Any) -> list[Variable]:
    stored = vars(estimator) | {"covars_": getattr(estimator, "_covars_", None)}
    if "weights_" in stored or all(stored.get(name) is None for name in _EMISSION_ATTRIBUTES):
        template = "{kind} is not a fitted CategoricalHMM, GaussianHMM or PoissonHMM"
        raise Refusal(Message(template, kind=type(estimator).__name__))
    names = ("startprob_", "transmat_", *_EMISSION_ATTRIBUTES, "covars_", "covariance_type", "n_trials")
    listing = Listing("", list[list[str]]().__iter__)
    return [Variable(name, stored[name], listing, []) for name in names if stored.get(name) is not None]


def _summary(value: Any) -> str:
    if isinstance(value, np.ndarray):
        value = value[(slice(7),) * value.ndim].tolist() if value.ndim else value.item()
    return reprlib.repr(value)


def _is_numpy(source: Source) -> bool:
    if source.data.startswith(b"PK\x03\x04"):
        return any(name.endswith(".npy") for name in bounds.open_archive(source.data).namelist())
    return source.data.startswith(_NPY)


def _read_numpy(source: Source, found: Found, reading: Reading) -> None:
    with bounds.damage_refused():
        if source.data.startswith(_NPY):
            arrays = {"": _array(source.data)}
        else:
            archive = bounds.open_archive(source.data)
            names = (name for name in archive.namelist() if name.endswith(".npy"))
            arrays = {PurePosixPath(name).stem: _array(archive.read(name)) for name in names}
    bounds.check_values(sum(array.size for array in arrays.values()))
    add_arrays(arrays, source, found, reading)


def _array(data: bytes) -> Array:
    """Load one .npy. Its header is checked first, as NumPy would allocate whatever shape it claims."""
    file = io.BytesIO(data)
    is_first_version = np.lib.format.read_magic(file) == (1, 0)
    read_header = (
        np.lib.format.read_array_header_1_0 if is_first_version else np.lib.format.read_array_header_2_0
    )
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        raise Refusal(HOLDS_A_PICKLE)
    bounds.VALUES.check(math.prod(max(side, 1) for side in shape))
    bounds.UNPACKED_BYTES.check(math.prod(shape) * dtype.itemsize)
    return np.asarray(np.load(io.BytesIO(data), allow_pickle=False))


def _read_json(source: Source, found: Found, reading: Reading) -> None:
    content = json_text.parse(source.text)
    if isinstance(content, list):
        add_arrays({"": content}, source, found, reading)
    elif isinstance(content, dict) and not _is_a_model_file(content):
        add_arrays(content, source, found, reading)
    elif found.document:
        raise Refusal(Message("a model file holds the whole model, so only observations can go with it"))
    else:
        reading.format, reading.content = model_file.NAME, "model"
        reading.is_own = not source.is_one_of_several
        found.document = model_file.from_json(content, reading.corrections.rows)
        source.listing(reading).use(range(1, END), Message("model"))


def _is_a_model_file(content: dict[str, Any]) -> bool:
    emission = content.get("emission")
    return any(map(_OWN_KEYS.match, content)) or (isinstance(emission, dict) and "family" in emission)


NUMPY = Format(Message("NumPy arrays (.npz, .npy)"), _is_numpy, _read_numpy)
JSON = Format(
    Message("JSON with pi, A and B"),
    lambda source: source.suffix == ".json" or _JSON_OPENING.match(source.text),
    _read_json,
)
