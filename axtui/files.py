"""Reading and writing whole files."""

import codecs
import os
from pathlib import Path


def decode(data: bytes, errors: str = "replace") -> str:
    """Text of a file that a person saved: UTF-8, or UTF-16 where a byte-order mark says so."""
    utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if utf16 else "utf-8-sig", errors)


def read_text(path: Path) -> str:
    return decode(path.read_bytes()).replace("\r\n", "\n")


def write_atomically(path: Path, data: bytes, mode: int | None = None) -> None:
    """Leave either the old content or the new, whenever the process dies.

    Writes through a symlink, and keeps an existing file's mode and owner unless `mode` is given.
    """
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    old = path.stat() if path.exists() else None
    if mode is None and old:
        mode = old.st_mode & 0o7777
    temporary = path.with_name(f".axtui-{os.urandom(6).hex()}.tmp")
    try:
        descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666 if mode is None else 0o600)
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            if old and os.geteuid() == 0:
                os.fchown(descriptor, old.st_uid, old.st_gid)
            if mode is not None:
                os.fchmod(descriptor, mode)
            os.fsync(descriptor)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
