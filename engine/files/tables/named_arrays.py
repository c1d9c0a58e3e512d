"""The tables and names in variables, by the conventions of hmmlearn, MATLAB and our .npz."""

from typing import Any

import numpy as np

from ...base import Message, Refusal, limits
from ...base.names import as_name
from ...model import Table
from .. import bounds
from ..block import Block
from ..model_file import json_text
from ..reading import Reading
from ..source import Found
from .labelled import Labelled, Tables, as_array, as_labelled
from .named_sequences import add_sequences, known_symbols, pick_sequences
from .part_names import SETTINGS, TABLES
from .variables import account_for, names_in, open_assignments, sort_variables

_MATLAB_NAMES = ("TRANS", "ESTTR", "TRANS_EST", "TRANS_HAT")


def read_variables(found: Found, reading: Reading) -> Tables:
    """The tables among the variables that were found. Their settings and sequences are added to `found`."""
    parts, others = sort_variables(found, reading)
    given = {part: variables[0].value for part, variables in parts.items()}
    tables = _tables(given, found)
    if found.is_matlab or any(variable.name in _MATLAB_NAMES for variable in parts.get("transition", ())):
        _follow_matlab(tables, found)
    pick_sequences(parts, others, tables, reading)
    reading.understand(assigned=open_assignments(parts, others))
    account_for(parts, others, known_symbols(tables, reading), reading)
    if len(parts) == len(tables.by_part) == 1 and not (found.settings or found.has_observations):
        [(part, [variable])] = parts.items()
        reading.part = None if variable.is_unnamed and not variable.part else part
        reading.block = (
            variable.value if isinstance(variable.value, Block) else _as_block(*tables.by_part.values())
        )
    add_sequences(parts, tables, found, reading)
    return tables


def _as_block(labelled: Labelled) -> Block:
    cells = [list(map(as_name, row)) for row in labelled.table.written_rows()]
    return Block(cells, labelled.rows, labelled.columns)


def _tables(given: dict[str, Any], found: Found) -> Tables:
    if np.any(as_array("n_trials", given.get("n_trials") or 1) != 1):
        raise Refusal(Message("a multinomial with more than one trial is not an emission that we have"))
    found.settings |= {key: _setting(key, given[key]) for key in SETTINGS if key in given}
    by_part = {
        part: as_labelled(part, given[part]) for part in TABLES if part in given and part != "covariances"
    }
    size = by_part["transition"].table.shape[0] if "transition" in by_part else 0
    states, symbols, features = (
        names_in(given.get(key, [])) or None for key in ("states", "symbols", "features")
    )
    if size == 1 and isinstance(given.get("states"), str):
        states = [given["states"]]
    if "transition_cells" in given:
        by_part["transition"] = _sparse(given["transition_cells"], len(states or ()))
    if means := by_part.get("means"):
        by_part["means"] = means._replace(columns=features or means.columns)
    if means and "covariances" in given and not isinstance(given["covariances"], Block):
        by_part |= _covariances(given["covariances"], means.table, given.get("covariance_type"))
    elif "covariances" in given:
        by_part["covariances"] = as_labelled("covariances", given["covariances"])
    if "fractions" in given:
        _restore_fractions(by_part, _setting("fractions", given["fractions"]))
    return Tables(by_part, states, symbols)


def _setting(key: str, value: Any) -> Any:
    plain_value = value.item() if isinstance(value, np.ndarray) and value.size == 1 else value
    is_json = isinstance(plain_value, str) and key not in ("title", "notes")
    return json_text.parse(plain_value) if is_json else plain_value


def _sparse(cells: Any, size: int) -> Labelled:
    from scipy.sparse import coo_array

    limits.SPARSE_STATES.check(size)
    with bounds.damage_refused():
        sources, targets, values = np.asarray(cells, float).T
        return Labelled(
            Table.of(coo_array((values, (sources.astype(int), targets.astype(int))), (size, size)))
        )


def _covariances(value: Any, means: Table, kind: Any) -> dict[str, Labelled]:
    """hmmlearn has four shapes: a matrix, a diagonal or one variance for each state, or one shared matrix."""
    array, (size, width) = as_array("covariances", value), means.shape
    kind = None if kind is None else "".join(names_in(kind))
    if array.ndim == 3 and array.shape[0] == size * width and kind in (None, "spherical"):
        array = array[::width]  # What hmmlearn's covars_ gives after a spherical fit.
    is_shared = array.shape == (width, width) and (kind == "tied" or (kind is None and width > 1))
    if is_shared and size == width and kind is None:
        if np.array_equal(array, array.T):
            raise Refusal(Message('the covariances could be "diag" or "tied": add "covariance_type"'))
        is_shared = False
    if array.ndim == 3 or is_shared:
        matrices = np.tile(array, (size, 1)) if is_shared else array.reshape(-1, array.shape[2] or 1)
        return {"covariances": as_labelled("covariances", matrices)}
    if array.shape in ((size,), (size, 1)):
        array = np.repeat(array.reshape(size, 1), width, axis=1)
    return {"variances": as_labelled("covariances", array)}


def _restore_fractions(tables: dict[str, Labelled], fractions: Any) -> None:
    """Put back the fractions that our .npz lists, where its arrays still hold their values."""
    with bounds.damage_refused():
        for part, cells in fractions.items():
            table = tables[part].table
            exact = table.with_cells({(row, column): text for row, column, text in cells})
            if Table(exact.values) == table:
                tables[part] = tables[part]._replace(table=exact)


def _follow_matlab(named: Tables, found: Found) -> None:
    """MATLAB starts in state 1 at time 0. Its manual makes that state a silent one to hold another start."""
    found.first_number, tables = 1, named.by_part
    if "initial" in tables or "transition" not in tables:
        return
    found.start = "first"
    found.settings.setdefault("initial_time", 0)
    moves, size = tables["transition"].table, tables["transition"].table.shape[0]
    emission = tables["emission"].table if "emission" in tables else None
    if emission is None or moves.shape != (size, size) or emission.shape[0] != size or size < 2:
        return
    if not emission.row(0).any() and not moves.transposed().row(0).any():
        rest = range(1, size)
        tables["initial"] = Labelled(moves.with_rows([0]).with_columns(rest))
        tables["transition"] = Labelled(moves.with_rows(rest).with_columns(rest))
        tables["emission"] = Labelled(emission.with_rows(rest))
        named.states = named.states[1:] if named.states else [str(state + 1) for state in rest]
        found.settings["initial_time"] = 1
