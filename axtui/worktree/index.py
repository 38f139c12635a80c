"""Git's index files: learning from the user's, and writing one of our own."""

import hashlib
import os
import re
import struct
from collections.abc import Mapping
from typing import NamedTuple

from axtui.worktree.repository import Repository
from axtui.worktree.values import blob_id, mode_of

_ASSUME_UNCHANGED, _INTENT_TO_ADD, _SKIP_WORKTREE, _STAGE = 0x8000, 1 << 29, 1 << 30, 0x3000
_LOW = 0xFFFFFFFF
_SECOND = 1_000_000_000
_RECORD = re.compile(
    rb"\d+ (\w+) \d\t([^\0]+)\0  ctime: (\d+):(\d+)\n  mtime: (\d+):(\d+)\n.*\n.*\n  size: (\d+)\tflags: (\w+)\n"
)
_STAMP = struct.Struct(">10I")

UNFILTERED = ":(attr:!filter !working-tree-encoding)"


def stamp_of(status: os.stat_result) -> bytes:
    """What changes whenever a file does, laid out as an index entry begins."""
    changed, modified = status.st_ctime_ns, status.st_mtime_ns
    return _STAMP.pack(
        changed // _SECOND & _LOW,
        changed % _SECOND,
        modified // _SECOND & _LOW,
        modified % _SECOND,
        status.st_dev & _LOW,
        status.st_ino & _LOW,
        mode_of(status.st_mode) or 0,
        status.st_uid,
        status.st_gid,
        status.st_size & _LOW,
    )


def private_index(stamps: Mapping[bytes, bytes]) -> bytes:
    """An index with which `git diff-files` names the files whose stamps have changed."""
    # Git compares only the stamps, but it distrusts a size of 0 with any blob but the empty one.
    blob = bytes.fromhex(blob_id(b"", "sha1"))
    entries = (
        b"".join((stamps[path], blob, min(len(path), 0xFFF).to_bytes(2), path, bytes(8 - (62 + len(path)) % 8)))
        for path in sorted(stamps)
    )
    body = b"DIRC" + struct.pack(">II", 2, len(stamps)) + b"".join(entries)
    return body + hashlib.sha1(body).digest()


def stamps_in(index: bytes) -> dict[bytes, bytes]:
    """The reverse of `private_index`."""
    stamps, position = {}, 12
    for _ in range(int.from_bytes(index[8:12])):
        end = index.index(b"\0", position + 62)
        stamps[index[position + 62 : end]] = index[position : position + _STAMP.size]
        position = end + 8 - (end - position) % 8
    return stamps


class Staged(NamedTuple):
    blob: str
    changed_ns: int
    modified_ns: int
    size: int

    def describes(self, status: os.stat_result) -> bool:
        return self[1:] == (status.st_ctime_ns, status.st_mtime_ns, status.st_size)


def staged_files(repository: Repository, *pathspecs: str) -> dict[bytes, Staged]:
    """The entries of the user's index that would show any later edit in their file's times."""
    try:
        written_ns = (repository.git_dir / "index").stat().st_mtime_ns
    except FileNotFoundError:
        return {}
    output = repository.git("ls-files", "-z", "--stage", "--debug", "--", *pathspecs).output()
    staged = {}
    for record in _RECORD.finditer(output):
        blob, path, changed, changed_part, modified, modified_part, size, flags = record.groups()
        changed_ns = int(changed) * _SECOND + int(changed_part)
        doubtful = int(flags, 16) & (_ASSUME_UNCHANGED | _INTENT_TO_ADD | _SKIP_WORKTREE | _STAGE)
        if changed_ns < written_ns and not doubtful:
            staged[path] = Staged(blob.decode(), changed_ns, int(modified) * _SECOND + int(modified_part), int(size))
    return staged
