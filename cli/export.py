"""Write a figure, an animation, an interactive page, a worked solution or an exercise sheet."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from .. import resources
from ..engine.base import Message, Refusal
from ..engine.base.messages import ENGLISH, LANGUAGES, in_language, system_language
from ..engine.base.number_style import Form, NumberStyle
from ..engine.checking.exercise import Subject, usual_subject
from ..engine.editing.generators import load_example
from ..engine.explain.notation import NOTATIONS, Notation
from ..engine.explain.view_options import ViewOptions
from ..engine.exporting.handout import Handout
from ..engine.exporting.problem import TooLong, exercise_sheet
from ..engine.exporting.saving import (
    FIGURE_SUFFIXES,
    HANDOUT_SUFFIXES,
    figures_for,
    is_unedited_handout,
    save_handout,
)
from ..engine.exporting.solution import DIGITS, LEARN, PARTICLES, PARTS, USUAL_PARTS, worked_solution
from ..engine.files.replacing import EarlierOutput
from ..engine.model import Document
from ..engine.model.scenes import Bookmark
from ..engine.stepping.run import Run
from ..engine.stepping.timelines import StepSize
from ..gui.exporting.page.options import PAGE_FORM, PageOptions, chosen_views
from ..gui.launch import check_libraries
from .inputs import add_input_arguments, read_input, read_range, sequence_index
from .outputs import other_output
from .terminal import progress_bar

_SUFFIXES = (*FIGURE_SUFFIXES, ".gif", *HANDOUT_SUFFIXES)
# How an earlier figure begins. A PDF or an SVG may be anybody's document, so those have to be our own.
_FIGURE_FORMS: dict[str, EarlierOutput] = {
    ".png": re.compile(rb"\x89PNG"),
    ".gif": re.compile(rb"GIF8"),
    ".pdf": re.compile(rb"%PDF.{0,400}/Creator \((?:\xfe\xff\0)?H\0?M\0?M\0? \0?L\0?a\0?b\)", re.DOTALL),
    ".svg": re.compile(rb'<\?xml .*\n<svg .* viewBox="0 0 (\d+) (\d+)">\n<rect width="\1" height="\2" fill='),
}
_CONTENTS = {"overview": USUAL_PARTS, "all": PARTS} | {part: (part,) for part in (*PARTS, PARTICLES, LEARN)}
_PIXELS = range(400, 4001)
# An interactive page takes these from the view that the file was saved with.
_USUAL = {"view": "overview", "sequence": 1, "numbers": "decimal", "digits": DIGITS, "size": (1100, 720)}


def add_arguments(parser: ArgumentParser) -> None:
    add_input_arguments(parser)
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="OUT", help=", ".join(_SUFFIXES))
    add("--interactive", action="store_true", help="a web page that steps through the file's lesson or run")
    add(
        "--view",
        type=str.lower,
        metavar="NAME",
        help="a tab, such as forward, viterbi or particles; for an interactive page, one or several with "
        f"commas between; for a solution, one of {', '.join(_CONTENTS)}",
    )
    when = parser.add_mutually_exclusive_group().add_argument
    when("--tick", type=int, metavar="T", help="the tick of a figure, or the last of a solution or animation")
    when("--ticks", type=_tick_range, metavar="A-B", help="the ticks to export, if not all")
    add("--exercise", choices=[each.value for each in Subject], help="a blank table in place of the solution")
    add("--sequence", type=int, metavar="N", help="which of the file's sequences")
    add_wording_arguments(parser)
    add("--numbers", choices=[form.value for form in Form])
    add("--digits", type=int, choices=range(2, 13), metavar="N", help="significant digits")
    add = parser.add_argument_group("figures and animations").add_argument
    add("--page", type=int, metavar="N", help="one of the tab's pages, from 1")
    add("--card", type=int, metavar="N", help="one card in place of the whole tab, from 1 in reading order")
    add("--size", type=_size, metavar="WxH", help="of the whole tab, in pixels")
    add("--theme", choices=("light", "dark"), default="light")
    add("--step", choices=[size.name.lower() for size in StepSize], default="tick", help="of an animation")


def add_wording_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--notation", choices=NOTATIONS, help="by default, the one that the file was saved with"
    )
    parser.add_argument("--language", choices=LANGUAGES, default=system_language())


def chosen_notation(document: Document, options: Namespace) -> Notation:
    return NOTATIONS[options.notation or (document.view or Bookmark()).notation or "cs188"]


def run(options: Namespace) -> None:
    suffix = options.output.suffix.lower()
    if options.interactive:
        _export_page(options)
        return
    vars(options).update({name: usual for name, usual in _USUAL.items() if vars(options)[name] is None})
    output = other_output(options, _SUFFIXES, _FIGURE_FORMS.get(suffix, is_unedited_handout))
    if options.exercise and suffix not in HANDOUT_SUFFIXES:
        raise Refusal(Message("an exercise sheet is written as .md, .tex or .html")).at(options.output)
    export = _export_handout if suffix in HANDOUT_SUFFIXES else _export_view
    # The export is made aside, because the output may change while it is drawn.
    with progress_bar(Message("Exporting")), TemporaryDirectory() as folder:
        made = Path(folder, f"export{suffix}")
        document = read_input(options)
        sequence = sequence_index(document, options, may_be_empty=True)
        style = NumberStyle(Form(options.numbers), options.digits)
        view_options = ViewOptions(style=style, notation=chosen_notation(document, options))
        with _range_advised(options):
            export(document, sequence, view_options, options, made)
        output.write(made.read_bytes())


@contextmanager
def _range_advised(options: Namespace) -> Iterator[None]:
    try:
        yield
    except TooLong as refusal:
        advice = Message("{cause}, as in --ticks 1-{most}", cause=refusal.message, most=refusal.most)
        raise Refusal(advice).at(options.file) from None


def _export_page(options: Namespace) -> None:
    output = other_output(options, (".html", ".htm"), PAGE_FORM)
    if options.exercise or options.card is not None:
        raise Refusal(Message("an interactive page takes neither --exercise nor --card"))
    with progress_bar(Message("Exporting")), _range_advised(options):
        document = _translated(read_input(options), options.file, options.language)
        choices = {name: vars(options)[name] for name in ("notation", "numbers", "digits")}
        choices["sequence"] = None if options.sequence is None else sequence_index(document, options)
        choices["page"] = None if options.page is None else options.page - 1
        tabs, ticks = re.findall(r"[^,\s]+", options.view or ""), _ticks(options)
        is_lesson = document.scenes and all(each is None for each in (options.view, ticks, *choices.values()))
        views = () if is_lesson else chosen_views(document, tabs, **choices)
        page = PageOptions(views, ticks, options.language, options.theme, options.size or PageOptions.size)
        check_libraries()
        from ..gui.exporting.page.recording import interactive_page

        output.write(interactive_page(document, page).encode())


def _translated(document: Document, path: Path, language: str) -> Document:
    """The program's own lessons and examples are translated, as they are in the window's menus."""
    own = {each.name: each for each in (*resources.lesson_files(), *resources.example_files())}.get(path.name)
    return load_example(own, language) if own and document == load_example(own, ENGLISH) else document


def _export_handout(
    document: Document, sequence: int, view_options: ViewOptions, options: Namespace, path: Path
) -> None:
    handout, drawings = _handout(Run(document, sequence), view_options, options), None
    if frames := figures_for(handout, path):
        prepare_qt(options.language, options.theme)
        from ..gui.exporting.pictures import draw_figures

        drawings = draw_figures(document, frames)
    save_handout(handout, path, in_language(options.language), drawings)


def _handout(run: Run, view_options: ViewOptions, options: Namespace) -> Handout:
    if options.exercise or options.view == "check":
        subject = Subject(options.exercise or usual_subject(view_options.notation))
        return exercise_sheet(run, view_options, subject, _ticks(options))
    if options.view not in _CONTENTS:
        template = 'there is no worked solution of "{name}"; choose one of {names}'
        raise Refusal(Message(template, name=options.view, names=", ".join(_CONTENTS)))
    return worked_solution(run, view_options, _ticks(options), _CONTENTS[options.view])


def _export_view(
    document: Document, sequence: int, view_options: ViewOptions, options: Namespace, path: Path
) -> None:
    is_animated = path.suffix.lower() == ".gif"
    if options.ticks is not None and not is_animated:
        raise Refusal(Message("a figure shows one tick: give --tick in place of --ticks"))
    prepare_qt(options.language, options.theme)
    from ..gui.exporting.headless import open_renderer

    with open_renderer(document, sequence, view_options, options.size) as renderer:
        view = renderer.show(options.view, options.page, options.card, 0 if is_animated else options.tick)
        if is_animated:
            renderer.record(view, _ticks(options), StepSize[options.step.upper()], path)
        else:
            renderer.save_figure(view, path)


def prepare_qt(language: str, theme: str) -> None:
    """Load Qt. That is slow, so it is done only for what has to be drawn."""
    check_libraries()
    from ..gui.exporting.headless import prepare_application

    prepare_application(language, theme)


def _ticks(options: Namespace) -> range | None:
    ticks: range | None = options.ticks if options.tick is None else range(1, options.tick + 1)
    return ticks


def _tick_range(text: str) -> range:
    if not (ends := read_range(text)):
        raise ArgumentTypeError("give the first and last tick, as in 10-20")
    return range(ends[0], ends[1] + 1)


def _size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,4})[x×](\d{1,4})", text.lower())
    if not match or not all(int(side) in _PIXELS for side in match.groups()):
        raise ArgumentTypeError(
            f"give a width and a height from {_PIXELS[0]} to {_PIXELS[-1]}, as in 1100x720"
        )
    return int(match[1]), int(match[2])
