"""What json and msgspec say about a file, said again as messages, which can be translated."""

import json
import re

import msgspec

from ...base import Message, Refusal

_SYNTAX = {
    "Expecting value": Message("a value is missing, or text has no double quotes"),
    "Expecting ',' delimiter": Message("a comma or a closing bracket is missing"),
    "Expecting ':' delimiter": Message("a colon is missing"),
    "Expecting property name": Message("a key in double quotes is missing, or a comma is left over"),
    "Illegal trailing comma": Message("a comma is left over"),
    "Unterminated string": Message("a double quote is never closed"),
    "Invalid control character": Message("a line break or a control character is inside double quotes"),
    "Invalid \\": Message("a backslash must be written twice"),
    "Extra data": Message("there is more after the closing bracket"),
}
_TYPES = {
    "str": Message("text"),
    "int": Message("a whole number"),
    "float": Message("a number"),
    "bool": Message("true or false"),
    "array": Message("a list"),
    "object": Message("an object"),
}


def syntax_refusal(error: json.JSONDecodeError) -> Refusal:
    cause = next((words for start, words in _SYNTAX.items() if error.msg.startswith(start)), error.msg)
    template = "line {line}, column {column}: this is not valid JSON ({cause})"
    return Refusal(Message(template, line=error.lineno, column=error.colno, cause=cause))


def schema_refusal(error: msgspec.ValidationError) -> Refusal:
    """Reword msgspec's error, with the path of keys, such as sequences[0].name, as its place."""
    cause, _, place = str(error).partition(" - at `$.")
    refusal = Refusal(_schema_cause(cause))
    return refusal.at(place.removesuffix("`")) if place else refusal


def _schema_cause(text: str) -> Message:
    if found := re.fullmatch(r"Object contains unknown field `(.*)`", text, re.DOTALL):
        return Message('the key "{key}" is unknown', key=found[1])
    if found := re.fullmatch(r"Object missing required field `(.*)`", text):
        return Message('the key "{key}" is missing', key=found[1])
    if found := re.fullmatch(r"Expected `(.*)`, got `(.*)`", text):
        return Message("expected {wanted}, but found {found}", wanted=_type(found[1]), found=_type(found[2]))
    if found := re.fullmatch(r"Invalid (?:enum )?value (.*)", text):
        return Message("{value} is not one of the choices", value=found[1])
    return Message("{cause}", cause=text[0].lower() + text[1:].replace("`", '"'))


def _type(union: str) -> object:
    """Name a union of types in words. `null` is named only alone, as it means leaving the key out."""
    first, *others = [_TYPES.get(name, name) for name in union.split(" | ") if name != "null"] or ["null"]
    for other in others:
        first = Message("{one} or {other}", one=first, other=other)
    return first
