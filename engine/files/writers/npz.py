"""A document as NumPy arrays under hmmlearn's names, with no pickle among them."""

import io
import json
from typing import Any

import numpy as np

from ...model import Document, Model
from .. import model_file
from .hmmlearn_code import ATTRIBUTES, emission_arrays
from .losses import verified


def write(document: Document) -> bytes:
    settings = model_file.write_settings(document)
    arrays: dict[str, Any] = {
        key: json.dumps(value) if isinstance(value, dict | list) else value for key, value in settings.items()
    }
    arrays |= _model_arrays(document.model) | _sequence_arrays(document)
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    return verified(file.getvalue(), ".npz", document)


def _model_arrays(model: Model) -> dict[str, Any]:
    emission, emitted = model.emission, emission_arrays(model.emission)
    tables = {name: table for name, table in model.tables.items() if model.kind_of(name) != "emission"}
    tables["initial"] = model.initial.transposed()
    arrays: dict[str, Any] = {"states": model.states}
    for name, table in tables.items():
        if table.is_sparse:
            arrays[f"{name}_cells"] = np.column_stack(table.entries)
        else:
            arrays[name] = table.dense() if model.kind_of(name) == "transition" else table.dense()[:, 0]
    if emission.symbols:
        arrays["symbols"] = emission.symbols
    if "means" in emitted:
        arrays["features"] = emission.features
    if len(emitted) == 1:  # The format keeps fractions only for an array that is a whole table.
        tables |= dict.fromkeys(emitted, emission.table)
    arrays = {ATTRIBUTES.get(name, name): array for name, array in (arrays | emitted).items()}
    spelt = {name: [[*cell, text] for cell, text in t.spelt.items()] for name, t in tables.items() if t.spelt}
    return arrays | ({"fractions": json.dumps(spelt)} if spelt else {})


def _sequence_arrays(document: Document) -> dict[str, Any]:
    """The sequences end to end, with their `lengths`. A missing symbol is "", and a missing number NaN."""
    sequences, emission = document.sequences, document.model.emission
    if not sequences:
        return {}
    encoded = np.concatenate([sequence.encoded(emission) for sequence in sequences])
    arrays: dict[str, Any] = {
        "observations": encoded if emission.features else np.array([*emission.columns, ""])[encoded],
        "lengths": [len(sequence) for sequence in sequences],
    }
    if any(sequence.states is not None for sequence in sequences):
        arrays["true_states"] = [state or "" for s in sequences for state in s.states or [""] * len(s)]
    if any(sequence.labels is not None for sequence in sequences):
        arrays["tick_labels"] = [label for s in sequences for label in s.labels or [""] * len(s)]
    details = [
        {"name": s.name, "states": s.states is not None, "labels": s.labels is not None} for s in sequences
    ]
    return arrays | {"sequence_details": json.dumps(details)}
