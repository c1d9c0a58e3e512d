"""Mangled and oversized input, failed saves and crashes."""

import errno
import io
import os
import random
import subprocess
import sys
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from documents import PI, WEATHER, A, B, documents
from hypothesis import given
from scipy.io import savemat

import hmmlab
from hmmlab import Document, Model, Refusal
from hmmlab.engine.files import disk, examine, model_file
from hmmlab.engine.files.output import WRITERS
from hmmlab.engine.files.recovery import RecoveryFile, abandoned_files, read_work
from hmmlab.engine.model.document import DocumentParts

MANGLINGS = 100
DOCUMENT = Document(WEATHER, [["good", None, "bad"]])
LEVEL = Model.gaussian(PI, A, [0, 1], [1, 1])
SCRAPS = [
    b"",
    b",",
    b"\n",
    b'"',
    b";",
    b"0",
    b"-",
    b"[",
    b"]",
    b"{",
    b" ",
    b"\xff",
    b"1e999",
    b"A",
    b"null",
    b"\t",
]


def samples():
    yield ".json", model_file.write(DOCUMENT).encode()
    yield from ((suffix, WRITERS[suffix](DOCUMENT)) for suffix in (".csv", ".xlsx", ".npz"))
    yield ".json", f'{{"pi": {PI}, "A": {A}, "means": {B}, "covars": [1, 2], "X": [[1, 2]]}}'.encode()
    yield ".hmm", b"M= 2\nN= 1\nA:\n1\nB:\n0.5 0.5\npi:\n1\n"
    yield ".in", b"1 1 1.0\n1 2 0.5 0.5\n1 1 1.0\n2 0 1\n"
    yield ".txt", b"xy\n----\nx y\n----\nA\n----\n A\nA 1\n----\n x y\nA 0.5 0.5\n"
    yield ".csv", b"Log\nrun,day,seen,level\na,1,good,1.5\na,2,bad,\nb,1,,2\n"
    yield ".txt", b"good bad\n1.5 2\n"


@pytest.mark.parametrize(("suffix", "data"), list(samples()), ids=range(10))
def test_mangled_input_is_read_or_refused(file, suffix, data):
    chance = random.Random(0)
    for _ in range(MANGLINGS):
        mangled = bytearray(data)
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(mangled) + 1)
            mangled[at : at + chance.choice([0, 1, 1, 3, 12])] = chance.choice(SCRAPS)
        reading = examine(file("x" + suffix, bytes(mangled)), model=chance.choice([None, WEATHER, LEVEL]))
        assert [reading.document, reading.question, reading.problem].count(None) == 2


def test_a_matlab_file_that_would_crash_its_reader_is_refused(file):
    savemat(matlab := io.BytesIO(), {"A": A})
    doubles = b"\x09\0\0\0\x20\0\0\0"
    with pytest.raises(Refusal, match="damaged"):
        hmmlab.load(file("m.mat", matlab.getvalue().replace(doubles, b"\x0e" + doubles[1:])))


def archive(member, chunks):
    with (
        zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed,
        packed.open(member, "w") as part,
    ):
        part.writelines(chunks)
    return data.getvalue()


def oversized():
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    )
    yield "claims.npz", archive("A.npy", [header.getvalue()])
    yield "unpacks.xlsx", archive("xl/workbook.xml", [bytes(2**20)] * 257)
    savemat(matlab := io.BytesIO(), {"TRANS": np.zeros((17_000, 16_000), np.uint8)}, do_compression=True)
    yield "unpacks.mat", matlab.getvalue()
    yield "claims.hmm", b"M= 2\nN= 99999999\nA:\nB:\npi:\n"
    yield "claims.seq", b"T= 99999999999\n1"
    yield "long.txt", b"good " * 10_000_002
    yield "long.csv", b"1,a\n" * 10_200_000
    yield "nested.json", b'{"A": [' + b"[]," * 14_000_000 + b"[]]}"


CAPPED = """
import resource, sys, hmmlab, openpyxl, psutil, scipy.io
most = psutil.Process().memory_info().vms + 600 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (most, most))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
model = hmmlab.Model.categorical([1], [[1]], [[1]], symbols=["good"])
for path in sys.argv[1:]:
    print(hmmlab.engine.files.examine(path, model=model).problem)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on the address space")
def test_limits_hold_under_a_cap_on_memory_and_time(file):
    paths = [file(name, data) for name, data in oversized()]
    done = subprocess.run([sys.executable, "-c", CAPPED, *paths], capture_output=True, text=True, check=True)
    assert ["more than the limit" in line for line in done.stdout.splitlines()] == [True] * len(paths)


def test_a_full_disk_keeps_the_old_file(tmp_path, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    hmmlab.save(DOCUMENT, path := tmp_path / "m.hmm.json")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(Refusal, match=r"m\.hmm\.json: cannot be written: No space"):
        hmmlab.save(LEVEL, path)
    assert hmmlab.load(path) == DOCUMENT and list(tmp_path.iterdir()) == [path]


def killed_when_ready(script, *arguments):
    with subprocess.Popen(
        [sys.executable, "-c", script, *arguments], stdout=subprocess.PIPE, stdin=subprocess.PIPE
    ) as child:
        assert child.stdout.readline().strip() == b"ready"
        child.kill()
        child.stdout.read()  # In a venv on Windows that was a launcher, whose child ends later.


SAVING = """
import os, sys, hmmlab
os.fsync = lambda descriptor: (os.truncate(descriptor, 20), print("ready", flush=True), input())
hmmlab.save(hmmlab.Model.of([1], [[1]]), sys.argv[1])
"""


def test_a_kill_halfway_through_a_save_keeps_the_old_file(tmp_path):
    hmmlab.save(DOCUMENT, path := tmp_path / "m.hmm.json")
    killed_when_ready(SAVING, path)
    assert hmmlab.load(path) == DOCUMENT


def test_a_change_on_disk_is_noticed(tmp_path):
    hmmlab.save(DOCUMENT, path := tmp_path / "m.hmm.json")
    stamp = examine(path).stamp
    assert not disk.has_changed(path, stamp)
    path.write_bytes(path.read_bytes().replace(b"sun", b"fun"))
    assert disk.has_changed(path, stamp)


EDITING = """
import pathlib, sys, hmmlab
from hmmlab.engine.files.recovery import RecoveryFile
for title in ("first", "second"):
    RecoveryFile(pathlib.Path(sys.argv[1])).keep(hmmlab.Document(hmmlab.Model.of([1], [[1]]), title=title))
print("ready", flush=True)
input()
"""


def test_only_the_work_of_dead_windows_is_recovered_and_only_once(tmp_path):
    RecoveryFile(tmp_path).keep(DOCUMENT)
    killed_when_ready(EDITING, tmp_path)
    abandoned = abandoned_files(tmp_path)
    assert sorted(read_work(each).draft.title for each in abandoned) == ["first", "second"]
    for each in abandoned:
        RecoveryFile(tmp_path).adopt(each)
    assert abandoned_files(tmp_path) == []
    with pytest.raises(Refusal):
        RecoveryFile(tmp_path).adopt(abandoned[0])


@given(documents())
def test_half_typed_work_is_kept_exactly(tmp_path_factory, document):
    folder, model = tmp_path_factory.mktemp("drafts"), document.model.unchecked()
    model = replace(model, states=("",) * model.size, transition=model.transition.with_cells({(0, 0): "0.x"}))
    draft = DocumentParts(
        model, document.sequences, document.particles, document.title, document.notes, document.grid
    )
    RecoveryFile(folder).keep(draft, folder / "m.hmm.json", "stamp")
    keeper = RecoveryFile(folder)
    assert read_work(*folder.iterdir())[:3] == (draft, folder / "m.hmm.json", "stamp")
    keeper.adopt(*folder.iterdir())
    keeper.discard()
    assert not list(folder.iterdir())


def test_half_a_character_and_an_unreadable_sparse_cell_are_recovered(tmp_path):
    model = WEATHER.unchecked()
    model = replace(model, transition=model.transition.as_sparse().with_cells({(0, 1): "0.x"}))
    draft = DocumentParts(model, (hmmlab.Sequence(("good", "\ud83c", None)),))
    RecoveryFile(tmp_path).keep(draft)
    assert read_work(*tmp_path.iterdir()).draft == draft
