"""Finds every template that the source gives to Message or tr."""

import ast
import re
from pathlib import Path

import hmmlab

ROOT = Path(hmmlab.__file__).parent
SPEAKERS = ("Message", "tr")


def source_files():
    return sorted(path for folder in ("engine", "gui", "cli") for path in (ROOT / folder).rglob("*.py"))


def templates():
    """Each template that has words or punctuation in it, with the first file that uses it."""
    found = {}
    for path in source_files():
        for call, tree in calls(path):
            for text in literals(call.args[0], tree):
                if re.search(r"[A-Za-z]{2}|[.,:;]| \($", re.sub(r"\{[^}]*\}\)?", "", text)):
                    found.setdefault(text, path.relative_to(ROOT).as_posix())
    return found


def unreadable_calls():
    """Calls whose template is not a literal, which no catalogue could hold."""
    return [
        f"{path.relative_to(ROOT).as_posix()}:{call.lineno}"
        for path in source_files()
        for call, tree in calls(path)
        if not literals(call.args[0], tree) and path.name != "language.py"
    ]


def calls(path):
    tree = ast.parse(path.read_text(encoding="utf-8"))
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) in SPEAKERS and node.args:
            yield node, tree


def literals(node, tree):
    if isinstance(node, ast.Constant):
        return [node.value]
    if isinstance(node, ast.IfExp):
        return literals(node.body, tree) + literals(node.orelse, tree)
    if not isinstance(node, ast.Name):
        return []
    assignments = (each for each in ast.walk(tree) if isinstance(each, ast.Assign))
    pairs = (pair for each in assignments for pair in assigned(each.targets[0], each.value))
    values = (value for target, value in pairs if getattr(target, "id", None) == node.id)
    return [text for value in values if not isinstance(value, ast.Name) for text in literals(value, tree)]


def assigned(target, value):
    if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
        return zip(target.elts, value.elts, strict=False)
    return [(target, value)]
