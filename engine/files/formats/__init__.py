"""The formats that are read, and which of them a file is in."""

import re

from ...base import Message, Refusal
from .. import model_file
from ..reading import Reading
from ..source import Found, Source
from ..tables.literals import check_is_read
from . import arrays, courses, matlab, script, text, workbook

# The first that recognises a file reads it, and the last recognises any text.
FORMATS = (
    workbook.WORKBOOK,
    arrays.NUMPY,
    matlab.MAT,
    arrays.JSON,
    courses.UMDHMM,
    courses.KTH,
    courses.ROSALIND,
    text.FASTA,
    script.SCRIPT,
    text.TEXT,
)

_PICKLE_SUFFIXES = (".pkl", ".pickle", ".joblib", ".pt", ".pth")
_PICKLE = re.compile(rb"\x80[\x02-\x05]|ccopy_?reg\n|\(dp\d+\n|\(lp\d+\n")
_CHARACTERS_LOOKED_AT = 20_000


def read_format(source: Source, found: Found, reading: Reading) -> None:
    """Add what the source holds to `found`, whatever its format."""
    if source.suffix in _PICKLE_SUFFIXES or _PICKLE.match(source.data):
        raise Refusal(arrays.HOLDS_A_PICKLE)
    for each in FORMATS:
        if each is text.FASTA and source.suffix not in script.SUFFIXES:
            check_is_read(source.text[:_CHARACTERS_LOOKED_AT])
        if each.recognises(source):
            reading.format = reading.format or each.name
            return each.read(source, found, reading)
    if source.encodings and not source.text:
        template = (
            'it is not text in the encoding "{name}"; try utf-8, gbk, big5, shift_jis, cp1251 or cp1252'
        )
        raise Refusal(Message(template, name=source.encodings[-1]))
    if (
        not source.text
        and not re.search(rb"[\0-\x08]", source.data[:_CHARACTERS_LOOKED_AT])
        and source.data.strip(b"\xef\xbb\xbf")
    ):
        reading.format = reading.format or text.TEXT.name
        reading.understand(encoding="")
        raise Refusal(Message("its text is not Unicode, GBK or Windows-1252; give its encoding"))
    raise Refusal(with_formats(Message("this kind of file cannot be read")))


def with_formats(cause: Message) -> Message:
    """The cause of a refusal, followed by the list of formats."""
    names = model_file.NAME
    for each in FORMATS:
        names = Message("{list}; {item}", list=names, item=each.name)
    return Message("{cause}. The formats that HMM Lab reads are: {names}", cause=cause, names=names)
