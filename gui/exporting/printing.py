"""Prints handouts of headings, paragraphs and tables as PDF. Every word is drawn as plain text.

It uses no widget, so it may run on any thread.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPageLayout, QPageSize, QPainter, QPdfWriter, QPen
from shiboken6 import delete

from ...engine.base import Message, progress
from ...engine.exporting.handout import Handout, Heading, Paragraph, Say, Tabular, Text
from ..theme import font

# Lengths are in dots, of which a point is about 4.
_DOTS_AN_INCH = 300
_MARGIN_MILLIMETRES = 16
_TITLE_SIZE, _HEADING_SIZE, _TEXT_SIZE, _FOOTER_SIZE = 66, 48, 39, 32
_GAP, _GAP_BESIDE, _PADDING, _FOOTER = 28, 90, 22, 90
_BLANK_WIDTH, _BLANK_HEIGHT, _LEAST_WIDTH, _CAPTION_WIDTH = 290, 92, 110, 560
_TALLEST_TABLE = 2200
_SHORT_CAPTION, _LONGEST_TEXT, _LONGEST_CELL = 8, 600, 120
# In a PDF, some fonts put the hat of α̂ on the line above, so it is set beside the letter.
_GREEK_HAT = re.compile("(?<=[α-ω])\N{COMBINING CIRCUMFLEX ACCENT}")
_WRAPS = Qt.TextFlag.TextWordWrap.value
_INK, _MUTED, _RULE, _SHADE = map(QColor, ("#000000", "#555555", "#888888", "#f0f0f0"))


class _Piece(NamedTuple):
    """What is never split between pages. `paint` draws it at the origin."""

    width: float
    height: float
    paint: Callable[[], object]


def pdf_bytes(say: Say, handouts: Sequence[Handout], each_on_a_new_page: bool) -> bytes:
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    try:
        writer.setCreator("HMM Lab sheets")  # Not as a figure is marked, since a figure may replace a figure.
        writer.setResolution(_DOTS_AN_INCH)
        writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
        writer.setPageMargins(QMarginsF(*[_MARGIN_MILLIMETRES] * 4), QPageLayout.Unit.Millimeter)
        with QPainter(writer) as painter:
            pages = _Pages(writer, painter, say)
            for handout in progress.Reporting(handouts):
                pages.add(handout, each_on_a_new_page)
        return bytes(buffer.data().data())
    finally:  # Or the collector would free them on another thread.
        delete(writer)
        delete(buffer)


class _Pages:
    """Lays pieces from left to right, and then down the page."""

    def __init__(self, writer: QPdfWriter, painter: QPainter, say: Say) -> None:
        self._writer, self._painter, self._say = writer, painter, say
        self._width, self._height = writer.width(), writer.height() - _FOOTER
        self._top = 0.0

    def add(self, handout: Handout, on_a_new_page: bool) -> None:
        lines, page = list(self._lines(handout)), 1
        if self._top and (on_a_new_page or self._top + sum(map(_height_of, lines)) > self._height):
            self._turn()
        for line in lines:
            if self._top and self._top + _height_of(line) > self._height:
                self._turn()
                page += 1
            if on_a_new_page and not self._top:  # Printed pages get parted.
                footer = Message("{title}, page {number}", title=handout.title, number=page)
                self._put(self._words(footer, _FOOTER_SIZE, ink=_MUTED), 0, self._height + _GAP)
            left = 0.0
            for piece in line:
                self._put(piece, left, self._top)
                left += piece.width + _GAP_BESIDE
            self._top += _height_of(line)
        self._top += 2 * _GAP

    def _turn(self) -> None:
        self._writer.newPage()
        self._top = 0

    def _put(self, piece: _Piece, left: float, top: float) -> None:
        self._painter.save()
        self._painter.translate(left, top)
        piece.paint()
        self._painter.restore()

    def _lines(self, handout: Handout) -> Iterator[list[_Piece]]:
        """A heading stays with what follows it."""
        title_size = (
            _TITLE_SIZE if any(isinstance(each, Heading) for each in handout.blocks) else _HEADING_SIZE
        )
        yield [self._words(handout.title, title_size, bold=True)]
        heading, line = None, list[_Piece]()
        for piece in (*self._pieces(handout), None):
            room = self._width - sum(each.width + _GAP_BESIDE for each in line)
            if line and not (isinstance(piece, _Piece) and piece.width <= room):
                yield [self._stacked(heading, line)] if heading else line
                heading, line = None, []
            if isinstance(piece, Heading):
                heading = self._words(piece.text, _HEADING_SIZE, bold=True, above=_GAP / 2)
            elif piece:
                line.append(piece)

    def _pieces(self, handout: Handout) -> Iterator[_Piece | Heading]:
        """A paragraph before a table is its caption."""
        blocks = handout.blocks
        for before, block, after in zip([None, *blocks], blocks, [*blocks[1:], None], strict=False):
            if isinstance(block, Heading):
                yield block
            elif isinstance(block, Paragraph) and not (isinstance(after, Tabular) and block.is_caption):
                yield self._words(block.text, _TEXT_SIZE, bold=block.is_strong, above=_GAP)
            elif isinstance(block, Tabular):
                first, *rest = self._tables(block.rows, block.to_fill_in)
                if isinstance(before, Paragraph) and before.is_caption:
                    is_a_letter = len(self._said(before.text)) < _SHORT_CAPTION
                    width = first.width if is_a_letter else max(first.width, _CAPTION_WIDTH)
                    first = self._stacked(self._words(before.text, _TEXT_SIZE, width=width), [first])
                yield from (first, *rest)

    def _tables(self, rows: Sequence[Sequence[Text]], to_fill_in: bool) -> list[_Piece]:
        """A table that is too tall is halved, and each half has the headings."""
        table, middle = self._table(rows, to_fill_in), 1 + len(rows) // 2
        if table.height <= _TALLEST_TABLE or len(rows) <= 2:
            return [table]
        return self._tables(rows[:middle], to_fill_in) + self._tables([rows[0], *rows[middle:]], to_fill_in)

    def _stacked(self, above: _Piece, line: list[_Piece]) -> _Piece:
        def paint() -> None:
            above.paint()
            left = 0.0
            for piece in line:
                self._put(piece, left, above.height + _GAP / 2)
                left += piece.width + _GAP_BESIDE

        return _Piece(above.width, above.height + _height_of(line) - _GAP / 2, paint)

    def _said(self, text: Text, longest: int = _LONGEST_TEXT) -> str:
        said = self._say(text) if isinstance(text, Message) else text
        said = said if len(said) <= longest else f"{said[:longest]}…"
        said = _GREEK_HAT.sub("ˆ", said)
        return "".join(letter if letter.isprintable() else " " for letter in said)

    def _use(self, size: int, bold: bool, ink: QColor = _INK) -> None:
        unhinted = QFont(font(size, bold))
        unhinted.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        self._painter.setFont(unhinted)
        self._painter.setPen(ink)

    def _measured(self, said: str, width: float, flags: int = 0) -> tuple[QRectF, int]:
        """The room that it takes, and the flags to draw it with. A word is broken only if it must be."""
        for wraps in (_WRAPS, Qt.TextFlag.TextWrapAnywhere.value):
            box = self._painter.boundingRect(QRectF(0, 0, width, 0), flags | wraps, said)
            if box.width() <= width:
                break
        return box, flags | wraps

    def _words(
        self,
        text: Text,
        size: int,
        bold: bool = False,
        ink: QColor = _INK,
        width: float = 0,
        above: float = 0,
    ) -> _Piece:
        said, width = self._said(text), width or self._width
        self._use(size, bold)
        box, flags = self._measured(said, width)

        def paint() -> None:
            self._use(size, bold, ink)
            self._painter.drawText(QRectF(0, above, width, box.height()), flags, said)

        return _Piece(width, above + box.height(), paint)

    def _table(self, rows: Sequence[Sequence[Text]], to_fill_in: bool) -> _Piece:
        said = [[self._said(text, _LONGEST_CELL) for text in row] for row in rows]
        self._use(_TEXT_SIZE, bold=False)
        metrics = self._painter.fontMetrics()
        widths = [
            max(
                max(map(metrics.horizontalAdvance, column)) + 2 * _PADDING + 2,
                _BLANK_WIDTH if to_fill_in and not all(column[1:]) else _LEAST_WIDTH,
            )
            for column in zip(*said, strict=True)
        ]
        while sum(widths) > self._width:  # The widest columns wrap.
            widths = [min(width, max(widths) - _PADDING) for width in widths]
        centred = Qt.AlignmentFlag.AlignCenter.value
        measured = [
            [
                self._measured(text, width - 2 * _PADDING, centred)
                for text, width in zip(row, widths, strict=True)
            ]
            for row in said
        ]
        heights = [
            max(_BLANK_HEIGHT * (to_fill_in and at > 0), *(box.height() + _PADDING / 2 for box, _ in row))
            for at, row in enumerate(measured)
        ]

        def paint() -> None:
            painter, top = self._painter, 0.0
            self._use(_TEXT_SIZE, bold=False)
            for at, (row, height) in enumerate(zip(said, heights, strict=True)):
                left = 0
                for text, width, (_, flags) in zip(row, widths, measured[at], strict=True):
                    box = QRectF(left, top, width, height)
                    painter.setPen(QPen(_RULE, 2))
                    painter.setBrush(_SHADE if not at else Qt.BrushStyle.NoBrush)
                    painter.drawRect(box)
                    painter.setPen(_INK)
                    painter.drawText(box.adjusted(_PADDING, 0, -_PADDING, 0), flags, text)
                    left += width
                top += height

        return _Piece(sum(widths), sum(heights), paint)


def _height_of(line: list[_Piece]) -> float:
    return max(piece.height for piece in line) + _GAP
