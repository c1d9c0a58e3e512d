import base64
import os
import re
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from driver import example
from PIL import Image

import hmmlab
from hmmlab import Document, Model, Sequence, resources
from hmmlab.cli import run_command
from hmmlab.engine.base import progress
from hmmlab.engine.explain.view_options import ViewOptions
from hmmlab.engine.exporting.handout import Tabular
from hmmlab.engine.exporting.latex import LatexWriter
from hmmlab.engine.exporting.markdown import MarkdownWriter
from hmmlab.engine.exporting.solution import PARTS, worked_solution
from hmmlab.engine.exporting.web_page import HtmlWriter
from hmmlab.engine.stepping.run import Run
from hmmlab.gui.tabs import TABS

AWKWARD = "<i>&_%\\雨"
BOXES, MAZE = example("boxes"), example("maze")


@pytest.fixture
def export(tmp_path, qapp):
    def run(source, name, *options, status=0):
        output = tmp_path / name
        assert run_command(["export", str(source), "-o", str(output), "--language", "en", *options]) == status
        assert output.exists() == (status == 0)
        return output

    return run


def saved(folder, model, seen, title=""):
    hmmlab.save(Document(model, (Sequence(tuple(seen)),), title=title), folder / "model.hmm.json")
    return folder / "model.hmm.json"


@pytest.fixture
def awkward(tmp_path):
    model = Model.categorical(
        [0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.1, 0.9], [0.8, 0.2]], states=["晴", AWKWARD], symbols="$|"
    )
    return saved(tmp_path, model, "$|", AWKWARD)


def read(path):
    return path.read_text(encoding="utf-8")


def words_in(svg):
    return "".join(map(str.strip, ElementTree.fromstring(svg).itertext()))


def test_the_solution_has_li_hangs_numbers_to_four_digits(export):
    text = read(export(BOXES, "out.md", "--notation", "rabiner"))
    assert "0.1 × 0.5 + 0.16 × 0.3 + 0.28 × 0.2 = **0.154**" in text
    for line in ("**P(O) ≈ 0.1302**", "**P(best path) = 0.0147**", "**Best path: 3 → 3 → 3**"):
        assert line in text


def test_the_solution_follows_the_number_style(export):
    assert "P(O) = 65109/500000" in read(export(BOXES, "a.md", "--numbers", "fraction"))
    assert "P(O) = 0.130218" in read(export(BOXES, "b.md", "--digits", "6"))
    assert "logsumexp" in read(export(BOXES, "c.md", "--numbers", "log"))


def test_names_stay_text_in_markdown_and_latex(export, awkward):
    markdown, latex = read(export(awkward, "out.md")), read(export(awkward, "out.tex"))
    assert r"\<i\>\&\_%\\雨" in markdown
    assert r"\textless{}i\textgreater{}\&\_\%\textbackslash{}雨" in latex
    assert AWKWARD not in markdown + latex
    assert "{ctex}" in latex


def test_the_page_is_self_contained_with_its_figures_and_names_stay_text(export, awkward):
    class Page(HTMLParser):
        def __init__(self):
            super().__init__()
            self.links, self.words = [], []

        def handle_starttag(self, tag, attributes):
            self.links += [value for name, value in attributes if name in ("src", "href")]

        def handle_data(self, data):
            self.words.append(data)

    page = Page()
    page.feed(read(export(awkward, "out.html")))
    assert AWKWARD in page.words
    figures = [base64.b64decode(link.removeprefix("data:image/svg+xml;base64,")) for link in page.links]
    assert [AWKWARD in words_in(figure) for figure in figures] == [True, True]
    assert "0.1152" in words_in(figures[1])


@pytest.mark.parametrize("path", resources.example_files(), ids=lambda path: path.name[:2])
def test_every_example_gives_latex_that_is_balanced_and_needs_no_special_font(path):
    run = Run(hmmlab.load(path))
    latex = LatexWriter(
        worked_solution(run, ViewOptions(), range(1, 3) if run.length > 1 else None, PARTS)
    ).write()
    bare = re.sub(r"\\[\\{}$]", "", latex)
    assert bare.count("{") == bare.count("}")
    assert bare.count("$") % 2 == 0
    assert latex.startswith("% !TeX program = pdflatex")


def latex_about(*states):
    model = hmmlab.Model.categorical([1, 0], [[1, 0], [0, 1]], [[1], [1]], states=states, symbols=["x"])
    return LatexWriter(
        worked_solution(Run(hmmlab.Document(model, [["x"]]), 0), ViewOptions(), None, PARTS)
    ).write()


@pytest.mark.parametrize("states", [("Солнце", "b"), ("ήλιος", "ζεστη"), ("晴", "Дождь")])
def test_latex_chooses_a_font_for_cyrillic_and_greek_and_keeps_their_words_whole(states):
    preamble, body = latex_about(*states).split(r"\begin{document}")
    assert preamble.startswith("% !TeX program = xelatex") and r"\setmainfont{cmunrm.otf}" in preamble
    assert all(name in body for name in states) and r"\zeta" not in body


@pytest.mark.parametrize("name", ["a", "晴", "맑음", "שמש", "🌧"])
def test_latex_makes_a_letter_that_its_font_lacks_an_error(name):
    assert "\n\\tracinglostchars=3\n" in latex_about(name, "b").split(r"\begin{document}")[0]


@pytest.mark.parametrize("writer", [MarkdownWriter, LatexWriter, HtmlWriter])
def test_every_sentence_goes_through_the_translation(writer):
    handout = worked_solution(Run(hmmlab.load(BOXES)), ViewOptions(), parts=PARTS)
    text = writer(handout, lambda message: "译").write()
    assert "译" in text
    assert not re.search(r"\b(the|The|seen)\b", text)


def test_an_exercise_sheet_hides_every_value(export, awkward):
    text = read(export(awkward, "sheet.md", "--exercise", "forward"))
    assert "| 2 | \\| |  |  |" in text
    assert not re.search(r"0\.06|0\.32|0\.153|0\.195", text)
    assert "| 1 | \\$ | 0.06 | 0.32 |" in read(
        export(awkward, "b.md", "--exercise", "forward", "--ticks", "2")
    )


def test_impossible_evidence_is_explained(export, tmp_path):
    source = saved(tmp_path, Model.categorical([1], [[1]], [[1, 0]]), "010")
    assert "impossible at t = 2" in read(export(source, "out.html", "--view", "all"))


@pytest.mark.parametrize("name", ["out.md", "out.gif"])
def test_a_long_run_asks_for_a_range_of_ticks(export, tmp_path, capsys, name):
    source = saved(tmp_path, Model.categorical([1], [[1]], [[0.5, 0.5]]), "01" * 2000)
    export(source, name, status=2)
    assert "--ticks 1-" in capsys.readouterr().err
    export(source, name, "--ticks", "3000-3001")


def test_a_range_covers_only_its_ticks():
    handout = worked_solution(Run(hmmlab.load(example("casino"))), ViewOptions(), range(7, 9))
    last = [block for block in handout.blocks if isinstance(block, Tabular)][-1]
    assert [row[0] for row in last.rows] == ["t", "7", "8"]


def test_a_solution_can_be_abandoned():
    def watch(done, total):
        if total == 3 and done == 2:
            raise progress.Abandoned

    with pytest.raises(progress.Abandoned), progress.watched_by(watch):
        worked_solution(Run(hmmlab.load(BOXES)), ViewOptions())


@pytest.mark.parametrize("view", [tab.key for tab in TABS])
def test_every_view_is_true_vector(export, view):
    svg = export(MAZE if view == "map" else BOXES, "out.svg", "--view", view).read_bytes()
    assert b"<text" in svg
    icon_widths = re.findall(rb'<image [^>]*?width="([\d.]+)"', svg)
    assert max(map(float, icon_widths), default=0) < 16


def test_a_figure_shows_the_tick_and_the_card_asked_for(export, awkward):
    words = words_in(
        export(awkward, "out.svg", "--view", "viterbi", "--tick", "1", "--card", "1").read_bytes()
    )
    assert "0.32" in words and AWKWARD in words
    assert "0.1152" not in words and "argmax" not in words


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("out.png", b"my notes"),
        ("out.gif", b"my notes"),
        ("out.pdf", b"%PDF-1.5\n1 0 obj\n<< /Creator (LaTeX) >>"),
        ("out.svg", b'<?xml version="1.0"?>\n<svg xmlns="http://www.w3.org/2000/svg"><circle r="1"/></svg>'),
    ],
)
def test_a_figure_replaces_only_a_figure(export, capsys, name, other):
    for _ in range(2):
        output = export(BOXES, name, "--view", "viterbi", "--card", "1", "--tick", "1")
    output.write_bytes(other)
    assert run_command(["export", str(BOXES), "-o", str(output)]) == 2
    assert output.read_bytes() == other and "holds something else" in capsys.readouterr().err


def test_a_figure_does_not_replace_printed_sheets(tmp_path, capsys):
    assert (
        run_command(["sheets", str(BOXES), "--exercise", "viterbi", "--count", "2", "-o", str(tmp_path)]) == 0
    )
    printed = min(tmp_path.glob("*.pdf"))
    held = printed.read_bytes()
    assert run_command(["export", str(BOXES), "-o", str(printed)]) == 2
    assert printed.read_bytes() == held and "holds something else" in capsys.readouterr().err


def test_png_pdf_and_gif(export):
    with Image.open(export(BOXES, "out.PNG", "--size", "1000x600")) as image:
        assert image.width == 2000 and len(image.getcolors(2**20)) > 100
    pdf = export(BOXES, "out.pdf").read_bytes()
    assert pdf.startswith(b"%PDF") and b"/FontFile" in pdf and b"/Subtype /Image" not in pdf
    with Image.open(export(BOXES, "out.gif", "--view", "viterbi", "--card", "1")) as image:
        assert image.n_frames == 1 + 3 + 3


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("out.docx", [], "must end in"),
        ("out.svg", ["--view", "nothing"], "the views are model, overview"),
        ("out.svg", ["--tick", "4"], "no tick 4"),
        ("out.svg", ["--card", "9"], "no card 9"),
        ("out.md", ["--view", "accuracy"], "no worked solution"),
        ("out.md", ["--ticks", "2-9"], "within 1 to 3"),
        ("out.md", ["--sequence", "2"], "no sequence 2"),
        ("missing/out.md", [], "cannot be written"),
    ],
)
def test_refusals_name_their_cause(export, capsys, name, options, cause):
    export(BOXES, name, *options, status=2)
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(("name", "needs_qt"), [("out.tex", False), ("out.png", True)])
def test_no_display_is_needed_and_text_needs_no_qt(tmp_path, name, needs_qt):
    code = "import sys; from hmmlab.main import main; print(main(), 'PySide6' in sys.modules)"
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    result = subprocess.run(
        [sys.executable, "-c", code, "export", BOXES, "-o", tmp_path / name],
        env={key: value for key, value in os.environ.items() if key not in hidden},
        capture_output=True,
        text=True,
    )
    assert result.stdout == f"0 {needs_qt}\n"


@pytest.mark.parametrize("scheme", ["multinomial", "systematic", "stratified", "residual", "none"])
@pytest.mark.parametrize("draw_over", ["states", "particles"])
def test_each_listed_draw_lies_in_its_interval_and_gives_the_runs_particles(tmp_path, scheme, draw_over):
    boxes, settings = hmmlab.load(BOXES), hmmlab.ParticleSettings(7, 1, scheme, draw_over=draw_over)
    hmmlab.save(replace(boxes, particles=settings), source := tmp_path / "m.hmm.json")
    words = ["export", str(source), "--view", "particles", "--language", "en", "-o", str(tmp_path / "p.md")]
    assert run_command(words) == 0
    text = (tmp_path / "p.md").read_text(encoding="utf-8").replace("\\", "")
    draws = re.findall(r"\| ([\d.e-]+) \| \[([\d.e-]+), ([\d.e-]+)\)", text)
    assert len(draws) >= 21 and all(float(low) <= float(at) < float(high) for at, low, high in draws)
    moved = Run(hmmlab.load(source)).particles.at(3).moved
    listed = re.findall(r"\) \| ([^|]+) \| [\d.e-]+ \|$", text, re.MULTILINE)
    assert listed[-7:] == [boxes.model.states[state] for state in moved]


def test_a_figure_of_a_page_with_charts_has_their_axes(export):
    drawing = export(example("earthquakes"), "fit.svg", "--view", "learn", "--page", "3")
    assert "autocorrelation" in words_in(read(drawing))


def test_a_figure_of_learning_shows_the_iteration_asked_for_or_else_the_last(export):
    quakes = example("earthquakes")
    assert "−328.5275" in export(quakes, "last.svg", "--view", "learn").read_text(encoding="utf-8")
    first = export(quakes, "first.svg", "--view", "learn", "--tick", "1").read_text(encoding="utf-8")
    log_likelihood = hmmlab.baum_welch(*model_and_data(quakes), iterations=1).log_likelihood
    assert f"{-log_likelihood:.4f}" in first


def model_and_data(path):
    document = hmmlab.load(path)
    return document.model, document.sequences


def test_a_worked_solution_with_nothing_to_work_is_refused(export, tmp_path):
    hmmlab.save(Document(hmmlab.load(BOXES).model), tmp_path / "bare.hmm.json")
    export(tmp_path / "bare.hmm.json", "bare.md", status=2)


def results_under(name, text):
    """The numbers in bold in the working for `name`."""
    working = text.split(f"**{name}**\n\n")[1].split("\n\n")[0]
    return [float(each) for each in re.findall(r"\*\*([\d.]+)\*\*", working)]


@pytest.mark.parametrize("ticks", [3, 2])
def test_an_iteration_of_baum_welch_is_worked_to_the_tables_that_learning_gives(export, ticks):
    text = export(BOXES, "learn.md", "--view", "learn", "--tick", str(ticks)).read_text(encoding="utf-8")
    document = hmmlab.load(BOXES)
    seen = document.sequences[0].observations[:ticks]
    learnt = hmmlab.baum_welch(document.model, [seen], iterations=1).model.tables["transition"]
    worked = [results_under(f"new A(1 → {state})", text)[0] for state in "123"]
    assert worked == pytest.approx(learnt.row(0), abs=1e-4)
    assert "$$" not in export(BOXES, "learn.tex", "--view", "learn").read_text(encoding="utf-8")


@pytest.mark.parametrize("path", [("sun", "rain", "rain"), ()])
def test_a_plain_chain_is_worked_with_no_word_of_observations(export, tmp_path, path):
    chain = hmmlab.load(example("weather-chain")).model
    hmmlab.save(
        Document(chain, (Sequence((None,) * len(path), states=path or None),)), tmp_path / "c.hmm.json"
    )
    text = export(tmp_path / "c.hmm.json", "chain.md").read_text(encoding="utf-8")
    assert results_under("P<sub>2</sub>(sun)", text) == [0.35] and "observation" not in text
    assert results_under("P<sub>∞</sub>", text) == [0.2, 0.8, 1]
    assert results_under("The path", text)[0] == 0.18 if path else "The path" not in text
