"""What the engine says: templates with their arguments, and the catalogues that translate them."""

import json
import locale
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Self

from ... import resources

ENGLISH = "en"
# Each is named in itself, so that it can be found from any other.
LANGUAGES = {ENGLISH: "English", "zh_CN": "简体中文"}


class Message:
    """A `str.format` template with its arguments, which may be messages themselves."""

    def __init__(self, template: str, /, **arguments: object) -> None:
        self.template = template
        self.arguments = arguments

    def render(self, translate: Callable[[str], str] = str) -> str:
        rendered = {
            name: value.render(translate) if isinstance(value, Message) else value
            for name, value in self.arguments.items()
        }
        return translate(self.template).format(**rendered)

    def __str__(self) -> str:
        return self.render()

    def __repr__(self) -> str:
        return f"Message({self.render()!r})"


def listed(items: Iterable[object]) -> Message:
    """A few items, with the language's own commas between them."""
    *earlier, last = list(items) or [""]
    if not earlier:
        return Message("{item}", item=last)
    return Message("{list}, {item}", list=listed(earlier), item=last)


class Refusal(ValueError):
    """Input that cannot be used. It is a ValueError, and every function raises it for bad input.

    Args:
        message: names the place and the cause.

    >>> import hmmlab
    >>> try:
    ...     hmmlab.Model.of([1], [[0.5]])
    ... except hmmlab.Refusal as refusal:
    ...     print(refusal)
    transition, row "0" sums to 0.5, not 1
    """

    def __init__(self, message: Message) -> None:
        super().__init__(message)
        self.message = message

    def __reduce__(self) -> tuple[type["Refusal"], tuple[Message]]:
        """Subclasses take other arguments, and a pool of processes breaks on an error it cannot unpickle."""
        return Refusal, (self.message,)

    def at(self, place: object) -> "Refusal":
        """The same refusal, with an enclosing place such as a file put in front."""
        return Refusal(Message("{place}: {cause}", place=place, cause=self.message))


class SpecificRefusal(Refusal):
    """A refusal that callers catch by its class, which it therefore keeps when it is given a place."""

    def at(self, place: object) -> Self:
        return type(self)(super().at(place).message)


@dataclass(frozen=True)
class Problem:
    """One thing wrong with a document, and where: `part` is a key of the model file."""

    message: Message
    part: str
    row: int | None = None
    column: int | None = None


_NAMES = {
    name.template: name
    for name in (
        Message("states"),
        Message("symbols"),
        Message("features"),
        Message("initial"),
        Message("transition"),
        Message("end"),
        Message("emission"),
        Message("means"),
        Message("sds"),
        Message("variances"),
        Message("covariances"),
        Message("rates"),
        Message("sequences"),
        Message("observations"),
        Message("labels"),
        Message("actions"),
        Message("sensors"),
        Message("parameters"),
        Message("the sequence"),
    )
}


def table_name(kind: str, own: str) -> str:
    """The name of one action's or one sensor's table, such as "transition.push"."""
    return f"{kind}.{own}"


def part_name(*parts: str) -> Message:
    """The name of one part of a model, of several, or of one inside another, as in "emission, means"."""
    return listed(name for part in parts for name in _names_in(part))


def sequence_name(name: str, index: int) -> Message:
    """What messages call a sequence: its own name if it has one, and otherwise its number from 1."""
    return Message("sequence {name}", name=f'"{name}"' if name else index + 1)


def _names_in(part: str) -> list[object]:
    kind, dot, own = part.partition(".")
    if dot and kind in _NAMES:
        template = 'action "{name}"' if kind == "transition" else 'sensor "{name}"'
        return [_NAMES[kind], Message(template, name=own)]
    return [_NAMES.get(key, key) for key in part.split(", ")]


def system_language() -> str:
    """The language named by the variables that gettext reads or, on Windows, by the user's locale."""
    asked = (os.environ.get(name) for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))
    return nearest_language(next(filter(None, asked), None) or locale.getlocale()[0] or "")


def nearest_language(name: str) -> str:
    spoken = name.lower().replace("chinese", "zh")[:2]
    return next((language for language in LANGUAGES if language[:2] == spoken), ENGLISH)


def translator(language: str) -> Callable[[str], str]:
    """The function that `Message.render` takes, to put a template into this language."""
    templates = catalogue(language).get("messages", {})
    return lambda template: templates.get(template, template)


def in_language(language: str) -> Callable[[Message], str]:
    """The function that puts a whole message into this language."""
    return partial(Message.render, translate=translator(language))


@cache
def catalogue(language: str) -> dict[str, Any]:
    if language == ENGLISH:
        return {}
    content: dict[str, Any] = json.loads(
        (resources.FOLDER / "translations" / f"{language}.json").read_bytes()
    )
    return content
