"""One project's snapshots on disk, shared by every client that works in it.

blobs/  a file's bytes, by blob id        lists/  bases and manifests, by their hash
live/   what each open client has taken   kept/   what sessions still need, by owner
"""

import fcntl
import hashlib
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

import msgspec
from msgspec import Struct

from axtui.worktree.values import Entry, Unavailable, is_blob

MAX_FILE_BYTES = 10 * 2**20
MAX_TOTAL_BYTES = 2**30
RECOUNT_SECONDS = 600
"""Other clients add and reclaim too."""

T = TypeVar("T")


class Base(Struct):
    """The files of a large folder that had come to rest, which many manifests share."""

    files: dict[bytes, Entry] = {}
    weight: str = "0"
    stamps: str = ""
    """The name of the index that has their stamps."""


class Manifest(Struct):
    base: str | None
    overlay: dict[bytes, Entry | None]
    """Where the snapshot differs from the base. None is a file that it doesn't have."""


class Known(Struct, frozen=True, array_like=True, gc=False):
    stamp: bytes
    entry: Entry


class Memory(Struct):
    """What the last scan learned, so that the next need not read those files."""

    base: str | None = None
    known: dict[bytes, Known] = {}


def snapshots_dir(data_folder: Path) -> Path:
    return data_folder / "snapshots"


def owner_only(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


class Storage:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.data_folder = folder.parent.parent
        self._lease: BinaryIO | None = None
        self._used: int | None = None
        self._counted = 0.0

    @classmethod
    def of_project(cls, root: Path, data_folder: Path) -> "Storage":
        return cls(snapshots_dir(data_folder) / hashlib.sha256(os.fsencode(root)).hexdigest()[:24])

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Holds off reclaiming."""
        if not (self.folder / "git/HEAD").exists():
            self._create()
        with open(self.folder / "lock", "ab", opener=owner_only) as lock:
            fcntl.flock(lock, fcntl.LOCK_SH)
            yield

    def _create(self) -> None:
        self.close()
        self.data_folder.mkdir(0o700, parents=True, exist_ok=True)
        self.folder.parent.mkdir(0o700, exist_ok=True)
        for name in ("", "blobs", "lists", "live", "kept", "git", "git/objects", "git/refs"):
            (self.folder / name).mkdir(0o700, exist_ok=True)
        self._write("git/HEAD", b"ref: refs/heads/none\n")

    def _write(self, name: str, data: bytes) -> None:
        """Atomic, but not synced, which would cost more than the rest of a snapshot. Readers check the hash."""
        temporary = self.folder / f"blobs/{os.urandom(8).hex()}.tmp"
        try:
            with open(temporary, "wb", opener=owner_only) as file:
                file.write(data)
            temporary.replace(self.folder / name)
        except OSError:
            temporary.unlink(missing_ok=True)
            raise

    def has_blob(self, blob: str) -> bool:
        return os.path.exists(f"{self.folder}/blobs/{blob}")

    def put_blob(self, blob: str, data: bytes) -> None:
        """Does nothing past the limits."""
        if len(data) > MAX_FILE_BYTES or self.has_blob(blob):
            return
        if self._used is None or time.monotonic() > self._counted + RECOUNT_SECONDS:
            self._used, self._counted = 0, time.monotonic()
            for item in os.scandir(self.folder / "blobs"):
                with suppress(FileNotFoundError):
                    self._used += item.stat().st_size
        if self._used + len(data) <= MAX_TOTAL_BYTES:
            self._write(f"blobs/{blob}", data)
            self._used += len(data)

    def blob(self, blob: str) -> bytes | None:
        path = self.folder / "blobs" / blob
        with suppress(FileNotFoundError):
            if is_blob(data := path.read_bytes(), blob):
                return data
            path.unlink()
        return None

    def list_path(self, name: str) -> Path:
        return self.folder / "lists" / name

    def put_list(self, data: bytes) -> str:
        name = hashlib.sha256(data).hexdigest()[:32]
        self._write(f"lists/{name}", data)
        return name

    def load(self, name: str, kind: type[T]) -> T:
        try:
            return msgspec.msgpack.decode(self.list_path(name).read_bytes(), type=kind)
        except (FileNotFoundError, msgspec.DecodeError):
            raise Unavailable(f"The snapshot is no longer in {self.folder}.") from None

    def put_manifest(self, manifest: Manifest) -> str:
        name = self.put_list(msgspec.msgpack.encode(manifest))
        self.lease(f"lists/{name}")
        return name

    def lease(self, name: str) -> None:
        """Keeps a manifest or a blob from being reclaimed until `close`."""
        if self._lease is None:
            self._lease = open(self.folder / "live" / os.urandom(8).hex(), "ab", 0, opener=owner_only)  # noqa: SIM115
            fcntl.flock(self._lease, fcntl.LOCK_EX)
        self._lease.write(f"{name}\n".encode())

    def keep(self, owner: str, purpose: str, names: Sequence[str]) -> None:
        if names:
            self._write(f"kept/{owner}.{purpose}", "\n".join(names).encode())
        else:
            (self.folder / f"kept/{owner}.{purpose}").unlink(missing_ok=True)

    def memory(self) -> Memory:
        try:
            return msgspec.msgpack.decode((self.folder / "memory").read_bytes(), type=Memory)
        except (FileNotFoundError, msgspec.DecodeError):
            return Memory()

    def remember(self, memory: Memory) -> None:
        self._write("memory", msgspec.msgpack.encode(memory))

    def close(self) -> None:
        if self._lease:
            self._lease.close()
        self._lease = self._used = None
