"""The window's words, and the engine's, in the user's language."""

from typing import ClassVar

from PySide6.QtCore import QCoreApplication, QLibraryInfo, QTranslator

from ..engine.base import Message
from ..engine.base.messages import ENGLISH, LANGUAGES, catalogue, translator


class Locale:
    """The language in use. Widgets that have been built keep the words that they were built with."""

    language = ENGLISH
    translate = staticmethod(translator(ENGLISH))
    _qt_words: ClassVar[QTranslator | None] = None

    @classmethod
    def switch_to(cls, language: str) -> None:
        cls.language, cls.translate = language, staticmethod(translator(language))
        if cls._qt_words:
            QCoreApplication.removeTranslator(cls._qt_words)
        cls._qt_words = QTranslator()  # For Qt's own dialogs and buttons.
        folder = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
        if cls._qt_words.load(f"qtbase_{language}", folder):
            QCoreApplication.installTranslator(cls._qt_words)


def say(message: Message) -> str:
    return message.render(Locale.translate)


def tr(template: str, /, **arguments: object) -> str:
    return say(Message(template, **arguments))


def retranslated(text: str) -> str:
    """A phrase with no arguments, which was said in any language, in the present one."""
    known = (pair for language in LANGUAGES for pair in catalogue(language).get("messages", {}).items())
    return Locale.translate(next((english for english, said in known if said == text), text))


def sentence(message: Message) -> str:
    """Translate a refusal, which is a clause, and give it a capital and a full stop."""
    text = say(message)
    text = text[:1].upper() + text[1:] if text[:1].isascii() else text  # π must not become Π.
    return text if text.endswith((".", "。", "?", "？")) else tr("{clause}.", clause=text)
