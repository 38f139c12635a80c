"""How a client finds a listener: two owner-only files in the data folder, named after the port.

`PORT.token` holds the generated token. `PORT.folders` names the listener's projects, and the listener holds a lock
on it for as long as it lives. So the files of a killed one are never taken for a live one's, and no token goes to
whatever program has its port by now.
"""

import fcntl
import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from io import FileIO
from pathlib import Path

from axtui.errors import NotFound
from axtui.files import write_atomically

LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Listener:
    url: str
    directory: Path
    token: str = field(repr=False)


def url_of(port: int) -> str:
    return f"http://{LOOPBACK}:{port}"


def token_file(data_folder: Path, port: int) -> Path:
    return data_folder / "listeners" / f"{port}.token"


class Announcement:
    """By the process that holds the port."""

    def __init__(self, data_folder: Path, port: int) -> None:
        self.token = secrets.token_hex(32)
        self._token_file = token_file(data_folder, port)
        self._folders_file = self._token_file.with_suffix(".folders")
        self._token_file.parent.mkdir(mode=0o700, exist_ok=True)
        with _alone_in(self._token_file.parent):
            for other in self._token_file.parent.glob("*.folders"):
                if not _is_held(other):
                    _remove(other)
            write_atomically(self._token_file, self.token.encode(), 0o600)
            self._held = FileIO(os.open(self._folders_file, os.O_CREAT | os.O_TRUNC | os.O_WRONLY, 0o600), "w")
            fcntl.flock(self._held, fcntl.LOCK_SH)

    def add(self, directory: Path) -> None:
        if not self._held.closed:  # a request may arrive while the listener stops
            self._held.write(json.dumps(str(directory)).encode() + b"\n")

    def close(self) -> None:
        _remove(self._folders_file)
        self._held.close()


def find_listeners(data_folder: Path, directory: Path) -> list[Listener]:
    """Those for that folder, or else for the nearest folder above it that has any."""
    live = _live(data_folder)
    for candidate in (directory, *directory.parents):
        if found := [listener for listener in live if listener.directory == candidate]:
            return found
    raise NotFound(f"No axtui is listening in {directory}. Start one with `axtui --listen` or `axtui serve`.")


def token_at(data_folder: Path, url: str) -> str | None:
    return next((listener.token for listener in _live(data_folder) if listener.url == url.rstrip("/")), None)


def _live(data_folder: Path) -> list[Listener]:
    folder, live = data_folder / "listeners", []
    with suppress(FileNotFoundError), _alone_in(folder):
        for file in filter(_is_held, sorted(folder.glob("*.folders"))):
            with suppress(FileNotFoundError):  # it has just stopped
                url, token = url_of(int(file.stem)), file.with_suffix(".token").read_text()
                live += [Listener(url, Path(json.loads(line)), token) for line in file.read_text().splitlines()]
    return live


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _is_held(file: Path) -> bool:
    try:
        with file.open("rb") as opened:
            fcntl.flock(opened, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


def _remove(folders_file: Path) -> None:
    folders_file.with_suffix(".token").unlink(missing_ok=True)
    folders_file.unlink(missing_ok=True)
