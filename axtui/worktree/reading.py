"""Finding out what a file on disk holds."""

import hashlib
import os
import stat
from threading import Event

from axtui.worktree import storage as limits
from axtui.worktree.index import stamp_of
from axtui.worktree.values import LINK, Entry, SnapshotError, blob_id, mode_of

_CHUNK_BYTES = 2**20

Content = tuple[Entry, bytes | None]
"""A file's entry, with its bytes unless they are too many or unreadable."""


def read_file(path: bytes, algorithm: str, stop: Event | None = None) -> Content | None:
    """None if no file or link is there."""
    try:
        status = os.lstat(path)
        if (mode := mode_of(status.st_mode)) is None:
            return None
        try:
            if mode == LINK:
                data = os.readlink(path)
            else:
                with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb", 0) as file:
                    if status.st_size > limits.MAX_FILE_BYTES:
                        hashed = hashlib.new(algorithm, b"blob %d\0" % status.st_size)
                        while chunk := file.read(_CHUNK_BYTES):
                            check_running(stop)
                            hashed.update(chunk)
                        return Entry(hashed.hexdigest(), mode, status.st_size), None
                    data = file.readall()
        except PermissionError:
            # Its stamp stands in for its bytes, so that an edit still shows.
            return Entry(blob_id(stamp_of(status), algorithm), mode, status.st_size), None
    except (FileNotFoundError, NotADirectoryError):
        return None
    return Entry(blob_id(data, algorithm), mode, len(data)), data


def check_running(stop: Event | None) -> None:
    if stop and stop.is_set():
        raise SnapshotError("The snapshot was cancelled.")


class Statuses:
    """`lstat` below a folder, to which nothing lies beyond a symbolic link."""

    def __init__(self, root: bytes) -> None:
        self._root = root + b"/"
        self._is_folder = {b"": True}

    def of(self, path: bytes) -> os.stat_result | None:
        parent = path.rpartition(b"/")[0]
        if parent not in self._is_folder:
            above = self.of(parent)
            self._is_folder[parent] = above is not None and stat.S_ISDIR(above.st_mode)
        try:
            return os.lstat(self._root + path) if self._is_folder[parent] else None
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            return None
