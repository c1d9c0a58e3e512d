"""The variables that a Python or MATLAB script, or a textbook's notation, spells out. Nothing is ever run."""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...base import Message
from ..listing import Listing
from ..reading import Reading
from ..source import Format, Found, Source, Variable
from ..tables.constants import Computed, Constants
from ..tables.literals import parse_literal, with_plain_signs, without_comments
from ..tables.part_names import meaning_of
from ..tables.variables import add_variables

SUFFIXES = (".py", ".m")

_NAME = r"([\w.]+)[ \t]*(?::[^=\n]{0,60})?"
_WORDS_BEFORE = (
    r"(?:(?!(?:for|if|elseif|while)\b)[\w.)]{1,20}[ \t]+){0,5}"  # As in "2. Emission matrix B = …".
)
_OPENS_A_LITERAL = r"\s*(?:[\w.]{0,20}\(\s*){0,2}[\[{(]"
_LITERAL_ASSIGNMENT = re.compile(
    rf"(?:^|;)[ \t]*({_WORDS_BEFORE}){_NAME}(?:={_OPENS_A_LITERAL}|:[ \t]*\[|=[ \t]*(['\"]))", re.MULTILINE
)
_ASSIGNMENT = re.compile(rf"({_WORDS_BEFORE}){_NAME}(?:=(?!=)|:(?=\s*\[))\s*(.*)", re.DOTALL)
_CELL_ASSIGNMENT = re.compile(r"([\w.]+)\s*[(\[{][^=]*[)\]}]\s*=(?!=)")
_BARE_LIST = re.compile(r"[\w./%?-]+(?:[ ,]+[\w./%?-]*[\w%?])+")
# A statement ends at a semicolon or a line's end outside brackets, or else where the next assignment begins.
_BOUNDARY = re.compile(
    r""""[^"\n]*"|(?<![\w\])}.'])'[^'\n]*'|[\[({\])};]|(?:\n|,)(?=[ \t]*\w+[ \t]*=[^=])|\n"""
)
_MUTATORS = frozenset({"append", "extend", "insert", "pop", "remove", "reverse", "sort", "update", "fill"})
_LONGEST = 2**23
_LONGEST_LIST = 2**18


@dataclass
class _Scope:
    """The variables of a module or function so far. Those of all its scopes are collected in `variables`."""

    listing: Listing
    variables: list[Variable] = field(default_factory=list)
    own: dict[str, Variable] = field(default_factory=dict)
    outer: dict[str, Variable] | None = None
    parameters: Sequence[str] = ()
    # The line on which a function changes a variable that the module has not yet assigned.
    changed_early: dict[str, int] = field(default_factory=dict)

    def inner(self, parameters: list[str]) -> "_Scope":
        visible = (self.outer or {}) | self.own
        outer = {name: variable for name, variable in visible.items() if name not in parameters}
        return _Scope(self.listing, self.variables, {}, outer, parameters, self.changed_early)

    def constants(self) -> Constants:
        """A reader for this scope. Outside functions, the words of O = (red, white) are names."""
        return Constants((self.outer or {}) | self.own, has_bare_words=self.outer is None)

    def assign(self, name: str, value: Any, lines: range, sources: list[Variable]) -> None:
        """Record an assignment. A `value` of None means that only running the script would tell it."""
        earlier = self.own.get(name)
        if value is None and earlier:
            self.change(name, lines.start)
            return
        variable = Variable(name.rpartition(".")[2], value, self.listing, lines, None, False, True, sources)
        if earlier and earlier in sources:  # A = np.array(A) takes the place of the first A.
            self.variables.remove(earlier)
        self.variables.append(variable)
        self.own[name] = variable
        if self.outer is None and name in self.changed_early:
            self.change(name, self.changed_early[name])

    def change(self, name: str, line: int) -> None:
        if variable := self.own.get(name) or (self.outer or {}).get(name):
            variable.changed_on = variable.changed_on or line
        elif self.outer is not None and name not in self.parameters:
            self.changed_early.setdefault(name, line)

    def evaluate(self, name: str, node: ast.expr, lines: range) -> None:
        constants = self.constants()
        try:
            self.assign(name, constants.value(node), lines, constants.sources)
        except Computed:
            self.assign(name, None, lines, [])


def _recognises(source: Source) -> bool:
    if len(source.data) >= _LONGEST or not source.text:
        return False
    if source.suffix in SUFFIXES:
        return True
    has_equals = "=" in source.text or "＝" in source.text
    text = without_comments(with_plain_signs(source.text if has_equals else source.text[:10_000])).lstrip()
    found = [
        match
        for match in _LITERAL_ASSIGNMENT.finditer(text)
        if (
            meaning_of(match[2]) == "observations"
            if match[3]
            else not match[1] or meaning_of(_name_in(match))
        )
    ]
    return len(found) > 1 or (len(source.text) < _LONGEST_LIST and any(match.start() == 0 for match in found))


def _read(source: Source, found: Found, reading: Reading) -> None:
    scope, is_matlab = _Scope(source.listing(reading)), source.suffix == ".m"
    text = with_plain_signs(source.text)
    module = None if is_matlab else _parsed(source.text) or _parsed(text)
    if module:
        _read_python(module.body, scope, 0)
    else:
        _read_statements(text, scope, is_matlab)
        found.first_number = 1 if is_matlab else 0 if source.suffix == ".py" else None
    if source.suffix in SUFFIXES:
        scope.listing.rest = Message("code")
    add_variables(scope.variables, source, found, reading)


def _parsed(text: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _read_python(statements: list[ast.stmt], scope: _Scope, offset: int) -> None:
    """Record what the statements assign or change. `offset` is the number of lines above their text."""
    for statement in statements:
        lines = range(offset + statement.lineno, offset + (statement.end_lineno or 0) + 1)
        match statement:
            case ast.FunctionDef() | ast.ClassDef():
                parameters = [node.arg for node in ast.walk(statement) if isinstance(node, ast.arg)]
                is_class = isinstance(statement, ast.ClassDef)
                _read_python(statement.body, scope.inner([] if is_class else parameters), offset)
            case ast.Assign(targets, value):
                for target in targets:
                    _read_target(target, value, scope, lines)
            case ast.AnnAssign(target, annotation, given):
                _read_target(target, given or annotation, scope, lines)
            case ast.Global(names):
                for name in _assigns(statements, names):
                    scope.change(name, lines.start)
            case ast.AugAssign(target):
                scope.change(_name_of(target), lines.start)
            case ast.Expr(ast.Call(ast.Attribute(owner, method), arguments)):
                changed = (
                    [owner]
                    if method in _MUTATORS
                    else arguments[:1] * (method in ("fill_diagonal", "shuffle"))
                )
                for node in changed:
                    scope.change(_name_of(node), lines.start)
            case _:
                for part in ("body", "orelse", "finalbody"):
                    _read_python(getattr(statement, part, []), scope, offset)
        if isinstance(call := getattr(statement, "value", None), ast.Call):
            _read_keywords(call, scope, offset)


def _assigns(statements: list[ast.stmt], names: list[str]) -> set[str]:
    """Those of `names` that the statements assign to."""
    nodes = (node for statement in statements for node in ast.walk(statement) if isinstance(node, ast.Name))
    return {node.id for node in nodes if isinstance(node.ctx, ast.Store)} & set(names)


def _read_target(target: ast.expr, value: ast.expr, scope: _Scope, lines: range) -> None:
    if isinstance(target, ast.Tuple | ast.List):
        is_paired = isinstance(value, ast.Tuple | ast.List) and len(value.elts) == len(target.elts)
        values = getattr(value, "elts", []) if is_paired else [ast.Await(value)] * len(target.elts)
        for each, own in zip(target.elts, values, strict=True):
            _read_target(each, own, scope, lines)
    elif isinstance(target, ast.Subscript):
        scope.change(_name_of(target), lines.start)
    else:
        scope.evaluate(_name_of(target), value, lines)


def _read_keywords(call: ast.Call, scope: _Scope, offset: int) -> None:
    """The arguments of a call such as HMM(A=[[…]], B=[[…]]) count as variables."""
    meanings = {meaning_of(keyword.arg or "") for keyword in call.keywords}
    if "transition" in meanings and meanings & {"emission", "means", "rates"}:
        for keyword in call.keywords:
            lines = range(offset + keyword.lineno, offset + (keyword.end_lineno or 0) + 1)
            scope.evaluate(f"{lines.start}.{keyword.arg}", keyword.value, lines)


def _name_of(node: ast.expr) -> str:
    """The variable that `node` is, or is a cell of."""
    while isinstance(node, ast.Subscript):
        node = node.value
    if isinstance(node, ast.Attribute):
        return f"{_name_of(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def _read_statements(text: str, module: _Scope, is_matlab: bool) -> None:
    """Read MATLAB, Python 2 or a textbook's notation, taking each statement in whichever way it parses."""
    scope = module
    for statement, lines, is_indented in _statements(without_comments(text)):
        if re.match(r"(?:def|function) ", statement):
            scope = module.inner(re.findall(r"\w+", statement))
            continue
        scope = scope if is_indented or is_matlab else module
        python, assignment = _parsed(statement), _ASSIGNMENT.fullmatch(statement)
        constants = scope.constants()
        value = _literal(assignment[3], constants) if assignment and (is_matlab or not python) else None
        if assignment and (value is not None or not python):
            scope.assign(_name_in(assignment), value, lines, constants.sources)
        elif python:
            _read_python(python.body, scope, lines.start - 1)
        elif cell := _CELL_ASSIGNMENT.match(statement):
            scope.change(cell[1], lines.start)
        elif several := re.match(r"\[(.*?)\]\s*=", statement):  # MATLAB's [A, B] = hmmtrain(…).
            for name in re.findall(r"\w+", several[1]):
                scope.change(name, lines.start)


def _name_in(assignment: re.Match[str]) -> str:
    """The last word before the sign or, as in "Transition matrix = …", all of the words."""
    before, name = assignment[1], assignment[2]
    return name if meaning_of(name) or not before else "_".join([*re.findall(r"[^\W\d]+", before), name])


def _literal(text: str, constants: Constants) -> Any:
    """The value of text that is a literal and nothing more, or None."""
    literal = parse_literal(
        f"[{text}]" if _BARE_LIST.fullmatch(text) else text, constants.cell, holds_words=True
    )
    return literal[0] if literal and not literal[1].strip(" \t\n,.。") else None


def _statements(text: str) -> Iterator[tuple[str, range, bool]]:
    """Each statement, with its lines and whether it is indented."""
    start, line, depth = 0, 1, 0
    for mark in _BOUNDARY.finditer(text + "\n;"):
        sign = mark[0]
        depth = max(0, depth + (sign in "[({") - (sign in "])}"))
        is_last = mark.end() > len(text) + 1
        begins_another = sign == "\n" and _ASSIGNMENT.match(
            text[mark.end() : mark.end() + 99].split("\n")[0].strip()
        )
        is_continued = sign == "\n" and text[max(start, mark.start() - 20) : mark.start()].rstrip().endswith(
            ("...", "\\", "=")
        )
        if sign == "," and "=" not in text[start : mark.start()]:
            continue
        if is_last or begins_another or (sign in (";", ",", "\n") and not depth and not is_continued):
            statement = text[start : mark.start()]
            if statement.strip():
                lines = range(line, line + statement.rstrip().count("\n") + 1)
                yield statement.strip(), lines, statement[0].isspace()
            start, line, depth = mark.end(), line + statement.count("\n") + (sign == "\n"), 0


SCRIPT = Format(Message("Python or MATLAB literals named pi, A and B"), _recognises, _read)
