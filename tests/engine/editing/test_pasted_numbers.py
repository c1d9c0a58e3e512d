"""Numbers as a spreadsheet shows them are read right, or else are refused or marked."""

from itertools import product
from random import Random

import numpy as np
import pytest

from hmmlab import Corrections, Document, Model, Refusal, Sequence, load_observations
from hmmlab.engine.editing.draft import Draft
from hmmlab.engine.editing.ticks import TickSheet
from hmmlab.engine.files.observation_text import read_observations
from hmmlab.engine.files.pasted_observations import as_typed

MODELS = {
    "counts": Model.poisson([1], [[1]], [1000]),
    "prices": Model.gaussian([1], [[1]], [0], [1e8]),
    "pairs": Model.gaussian([1], [[1]], [[0, 0]], [[1e8, 1e8]]),
}
# The separator of thousands, and the decimal mark.
LOCALES = [
    ("", "."),
    (",", "."),
    ("", ","),
    (".", ","),
    (" ", ","),
    ("\u00a0", ","),
    ("\u202f", ","),
    ("'", "."),
]


def in_the_box(model, text, folder):
    sequence = Sequence(read_observations(as_typed(text, model.emission), model.emission))
    return Draft.of(Document(model)).with_sequence(0, sequence)


def in_a_file(model, text, folder):
    heading = "\t".join(model.emission.features)
    text = text.replace("\n\r", '\n""\r')  # A blank line could part two sequences.
    (folder / "cells.txt").write_bytes(f"{heading}\r\n{text}".encode())
    return Draft.of(
        Document(model, load_observations(folder / "cells.txt", model, Corrections(transform="none")))
    )


def in_the_table(model, text, folder):
    return TickSheet(Draft.of(Document(model)), 0).pasted(text, range(1), range(1))


@pytest.mark.parametrize(("paste", "name"), list(product([in_the_box, in_the_table, in_a_file], MODELS)))
def test_cells_in_any_locale(paste, name, tmp_path):
    random, model, right = Random(1), MODELS[name], 0
    for _ in range(400):
        (thousands, mark), width = random.choice(LOCALES), len(model.emission.features)
        decimals = 0 if name == "counts" else random.choice([0, 1, 2, 4])
        size, sign = 10 ** random.randint(1, 8), random.choice(["", "", "", "$"])
        count, low = random.choice([2, 3, 10, 80]), 0 if name == "counts" else random.choice([0, -size])
        rows = [[round(random.uniform(low, size), decimals) for _ in range(width)] for _ in range(count)]
        marks = str.maketrans({",": thousands, ".": mark})
        cells = [[sign + f"{value:,.{decimals}f}".translate(marks) for value in row] for row in rows]
        if count > 3:
            cells[1][0], rows[1][0] = "", np.nan
        text = "".join("\t".join(row) + "\r\n" for row in cells)
        if thousands == "." and not decimals and all(cell.count(".") < 2 for row in cells for cell in row):
            continue  # Where nothing says otherwise, 1.234 has decimals.
        try:
            draft = paste(model, text, tmp_path)
        except Refusal:
            continue
        if not draft.problems:
            np.testing.assert_array_equal(
                draft.sequences[0].encoded(model.emission), rows, err_msg=repr(text)
            )
            right += 1
    assert right > 200
