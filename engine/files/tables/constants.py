"""The values of Python expressions that only spell constants out. They are parsed, and never run."""

import ast
import math
import operator
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from ...base.names import as_name
from ...base.typed_number import as_written, read_cell, read_number
from ..source import Variable
from .labelled import as_lists

_OPERATORS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}
_ARRAYS = frozenset({"array", "asarray", "matrix", "mat", "tensor", "Tensor", "atleast_2d"})
_NUMBERS = frozenset({"float", "float32", "float64", "Decimal", "Fraction", "Rational", "F"})
_MOST_VALUES = 4_000_000


class Computed(Exception):
    """Only running the script would tell the value."""


class Constants:
    """Reads one expression, in which the `known` variables may occur. `sources` are those that did.

    Lists and dictionaries keep their types, arrays hold objects, and a fraction is text such as "1/3".
    With `has_bare_words`, an unknown name inside brackets stands for itself.
    """

    def __init__(self, known: Mapping[str, Variable], *, has_bare_words: bool) -> None:
        self.sources: list[Variable] = []
        self._known = known
        self._has_bare_words = has_bare_words
        self._count = 0

    def value(self, node: ast.expr) -> Any:
        try:
            return self._value(node)
        except (ArithmeticError, LookupError, RecursionError, TypeError, ValueError):
            raise Computed from None

    def cell(self, word: str) -> Any:
        """An unquoted cell of a MATLAB matrix: a number, arithmetic such as 1-p, or else the word."""
        if isinstance(number := read_cell(word), float):
            return int(word) if word.isdecimal() else number
        try:
            return self.value(ast.parse(word[:200], mode="eval").body) if word[0].isalnum() else word
        except (Computed, SyntaxError, ValueError):
            return word

    def _value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(None | bool() | int() | float() | str() as constant):
                return constant
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return list(map(self._item, items))
            case ast.Dict(keys, values):
                return _dictionary([self._item(key or node) for key in keys], list(map(self._value, values)))
            case ast.Name(name) | ast.Attribute(_, name) if name in ("nan", "NaN"):
                return None
            case ast.Attribute(table, "T") | ast.BinOp(table, ast.BitXor(), ast.Name("T")):
                value = self._value(table)
                if isinstance(node, ast.Attribute) and not isinstance(value, np.ndarray):
                    raise Computed
                return _array(value).T
            case ast.Name() | ast.Attribute():
                return self._variable(ast.unparse(node))
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                return _arithmetic(
                    _OPERATORS[ast.Sub if isinstance(sign, ast.USub) else ast.Add], 0, self._value(operand)
                )
            case ast.BinOp(left, sign, right):
                return self._combined(type(sign), self._value(left), self._value(right))
            case ast.Call(ast.Name(name) | ast.Attribute(ast.Name("np" | "numpy" | "pd" | "torch"), name)):
                named = {each.arg: self._value(each.value) for each in node.keywords if each.arg != "dtype"}
                return self._function(
                    name, list(map(self._value, node.args[:1] if name in _ARRAYS else node.args)), named
                )
            case ast.Call(ast.Attribute(owner, name), arguments, []):
                return _method(self._value(owner), name, list(map(self._value, arguments)))
        raise Computed

    def _item(self, node: ast.expr) -> Any:
        is_word = isinstance(node, ast.Name) and node.id not in self._known and self._has_bare_words
        return as_lists(ast.unparse(node) if is_word else self._value(node))

    def _variable(self, name: str) -> Any:
        variable = self._known[name]
        if variable.value is None or variable.changed_on:
            raise Computed
        self._spend(variable.value)
        self.sources.append(variable)
        return variable.value

    def _spend(self, value: Any, times: int = 1) -> None:
        """Count the cells that are copied, so that a few lines cannot multiply into billions of them."""
        parts = list(value.values()) if isinstance(value, dict) else value
        self._count += times * (value.size if isinstance(value, np.ndarray) else 1)
        if self._count > _MOST_VALUES:
            raise Computed
        for part in parts if isinstance(parts, list) else ():
            self._spend(part, times)

    def _combined(self, sign: type[ast.operator], left: Any, right: Any) -> Any:
        if isinstance(left, np.ndarray) != isinstance(right, np.ndarray):
            return np.frompyfunc(_arithmetic, 3, 1)(_OPERATORS[sign], left, right)
        if isinstance(left, list) and sign is ast.Mult:
            self._spend(left, max(operator.index(right), 1))
            return left * right
        if isinstance(left, list) and isinstance(right, list) and sign is ast.Add:
            return left + right
        if isinstance(left, list) and sign is ast.Div:  # A textbook's (1, 2, 3)/6.
            return self._combined(sign, _array(left), right)
        return _arithmetic(_OPERATORS[sign], left, right)

    def _function(self, name: str, arguments: list[Any], named: dict[Any, Any]) -> Any:
        match name, arguments:
            case _, [value] if name in _ARRAYS:
                return _array(value)
            case "list" | "tuple", [value]:
                return list(as_lists(value))
            case _, [top, *bottom] if name in _NUMBERS:
                return _arithmetic(operator.truediv, top, bottom[0] if bottom else 1)
            case "len", [value]:
                return len(value)
            case "dict", []:
                return _dictionary(list(named), list(named.values()))
            case "ones", [shape, *more]:  # MATLAB gives the sides one by one.
                return self._function("full", [[shape, *more] if more else shape, 1], named)
            case "full", [shape, fill]:
                self._spend(0, abs(math.prod(map(operator.index, np.ravel(shape).tolist()))))
                return np.full(shape, fill, dtype=object)
            case "Series", [list(values)]:
                return _dictionary(named["index"], values)
            case "DataFrame", [list() | np.ndarray() as rows]:
                return _dictionary(
                    named["index"], [_dictionary(named["columns"], row) for row in as_lists(rows)]
                )
        raise Computed


def _method(owner: Any, name: str, arguments: list[Any]) -> Any:
    if isinstance(owner, str) and name == "split":
        return owner.split(*arguments)
    if isinstance(owner, np.ndarray) and name in ("reshape", "transpose", "ravel", "flatten", "tolist"):
        return getattr(owner, name)(*arguments)
    if name == "copy":
        return owner
    raise Computed


def _array(value: Any) -> Any:
    if not isinstance(value, list | np.ndarray):
        raise Computed
    return np.array(value, dtype=object)


def _dictionary(keys: list[Any], values: list[Any]) -> dict[str, Any]:
    """Keys that are pairs, as in {("sun", "rain"): 0.4}, make a dictionary of dictionaries."""
    table: dict[str, Any] = {}
    for key, value in zip(keys, map(as_lists, values), strict=True):
        *outer, inner = map(as_name, key if isinstance(key, list) and len(key) == 2 else [key])
        (table.setdefault(outer[0], {}) if outer else table)[inner] = value
    return table


def _arithmetic(combine: Any, left: Any, right: Any) -> int | float | str:
    """Combine two numbers exactly, so that 1 - 0.7 is 0.3 and 1/3 stays a fraction."""
    result = combine(_exact(left), _exact(right))
    if result.denominator == 1 and abs(result) < 2**53:
        return int(result)
    return float(result) if as_written(float(result)) == result else str(result)


def _exact(value: Any) -> Fraction:
    number = read_number(as_name(value)) if isinstance(value, int | float | str) else None
    if number is None:
        raise Computed
    return number
