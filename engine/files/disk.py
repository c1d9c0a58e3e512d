"""Bytes to and from the disk, with failures turned into refusals."""

import errno
import hashlib
import os
import shutil
import stat
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..base import Message, Refusal, limits
from ..base.messages import SpecificRefusal

# In place of a stamp: whatever the file holds may be replaced.
ANYTHING = "anything"

# Bytes, or for what may be large a function that gives them a piece at a time, afresh at each call.
Content = bytes | Callable[[], Iterable[bytes]]

MODEL_SUFFIX = ".hmm.json"

_REASONS: dict[int | None, Message] = {
    errno.ENOENT: Message("No such file or directory"),
    errno.EACCES: Message("Permission denied"),
    errno.EISDIR: Message("Is a directory"),
    errno.ENOSPC: Message("No space left on device"),
    errno.ELOOP: Message("Its symbolic links form a loop"),
    errno.ENAMETOOLONG: Message("The name is too long"),
}


class Changed(SpecificRefusal):
    """Another program has written the file since its stamp was taken."""


@contextmanager
def refusals_about(path: str | os.PathLike[str]) -> Iterator[None]:
    """Put the file's name in front of any refusal."""
    try:
        yield
    except Refusal as refusal:
        raise refusal.at(Path(path)) from None


def read_bytes(path: Path) -> bytes:
    with errors_refused():
        limits.FILE_BYTES.check(path.stat().st_size)
        with path.open("rb") as file:
            # A pipe or a device reports no size. Asking for the most reserves that much memory.
            data = file.read() if path.is_file() else file.read(limits.FILE_BYTES.most + 1)
    limits.FILE_BYTES.check(len(data))
    if not data or data.isspace():
        raise Refusal(Message("the file is empty"))
    return data


def read_start(path: Path, size: int) -> bytes:
    """The first bytes of a file of any size, or none if there is no file."""
    with errors_refused(), suppress(FileNotFoundError), path.open("rb") as file:
        return file.read(size)
    return b""


def exists(path: Path) -> bool:
    """Whether there is such a file. Unlike `Path.exists`, it raises nothing for a name that is invalid."""
    return os.path.exists(path)  # noqa: PTH110


def is_same_file(path: Path, other: Path | None) -> bool:
    """Whether two paths lead to one file, under any spelling and through any kind of link."""
    with suppress(OSError, ValueError):
        return other is not None and path.samefile(other)
    return False


def stamp_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def stamp(path: Path) -> str | None:
    """A checksum of what the file holds now, or None if nothing can be read there."""
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def has_changed(path: Path, earlier: str | None) -> bool:
    """Whether writing to `path` would overwrite something other than what the stamp was taken of."""
    return earlier != ANYTHING and exists(path) and stamp(path) != earlier


def writable_target(path: Path) -> Path:
    """The file that `path` leads to. Refuses one that plainly cannot be written."""
    with errors_refused(writing=True):
        target = Path(os.path.realpath(path))
        try:
            is_writable = stat.S_ISREG(path.stat().st_mode) and os.access(target, os.W_OK)
        except FileNotFoundError:
            is_writable = stat.S_ISDIR(target.parent.stat().st_mode)
    if not (is_writable and os.access(target.parent, os.W_OK)):
        raise Refusal(Message("cannot be written: it is read-only, or not an ordinary file"))
    return target


def check_room(path: Path, size: int) -> None:
    """Refuse a file of at least `size` bytes that its disk could not hold."""
    with errors_refused(writing=True):
        free = shutil.disk_usage(writable_target(path).parent).free
    if size > free:
        template = "the file needs at least {size:,.1f} GB, and {free:,.1f} GB is free on its disk"
        raise Refusal(Message(template, size=size / 1e9, free=free / 1e9))


def write_atomically(path: Path, data: Content, earlier: str | None = ANYTHING) -> None:
    """Write beside `path` and rename, so that it holds either all of the old bytes or all of the new.

    Raises Changed if, at the last moment, the file no longer has the stamp `earlier`.
    """
    target = writable_target(path)
    temporary = target.with_name(f".{uuid.uuid4().hex}.tmp")
    with errors_refused(writing=True):
        try:
            with temporary.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, temporary)
                file.writelines([data] if isinstance(data, bytes) else data())
                file.flush()
                os.fsync(file.fileno())
            if has_changed(target, earlier):
                raise Changed(Message("another program changed it meanwhile, so it is not written over"))
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)


@contextmanager
def errors_refused(*, writing: bool = False) -> Iterator[None]:
    try:
        yield
    except Refusal:
        raise
    except (OSError, ValueError) as error:  # A name with a null character gives a ValueError.
        reason = _REASONS.get(error.errno, error.strerror) if isinstance(error, OSError) else error
        template = "cannot be written: {reason}" if writing else "cannot be read: {reason}"
        raise Refusal(Message(template, reason=reason)) from None
