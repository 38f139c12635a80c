"""The list of files in each snapshot."""

import os
from collections.abc import Callable, Mapping

import msgspec

from axtui.worktree.globs import path_matcher
from axtui.worktree.storage import Base, Manifest, Storage
from axtui.worktree.values import Change, Entry, Snapshot, Unavailable, digest_of, weight

CACHED_BASES = 2


class Manifests:
    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._bases: dict[str, Base] = {}
        self._matched_weights: dict[tuple[str, tuple[str, ...]], int] = {}

    def base(self, name: str | None) -> Base:
        if name is None:
            return Base()
        if not self._storage.list_path(name).exists():
            raise Unavailable(f"The snapshot is no longer in {self._storage.folder}.")
        return self._cache(name, self._bases.pop(name) if name in self._bases else self._storage.load(name, Base))

    def _cache(self, name: str, base: Base) -> Base:
        self._bases = dict([*self._bases.items(), (name, base)][-CACHED_BASES:])
        return base

    def save_base(self, base: Base) -> str:
        name = self._storage.put_list(msgspec.msgpack.encode(base))
        self._cache(name, base)
        return name

    def save(self, base_name: str | None, overlay: Mapping[bytes, Entry | None], head: str | None) -> Snapshot:
        base = self.base(base_name)
        overlay = dict(sorted(item for item in overlay.items() if item[1] != base.files.get(item[0])))
        digest = digest_of(int(base.weight, 16) + _added_weight(base, overlay))
        return Snapshot(digest, head, self._storage.put_manifest(Manifest(base_name, overlay)))

    def amend(self, snapshot: Snapshot, files: Mapping[bytes, Entry | None], head: str | None) -> Snapshot:
        manifest = self._storage.load(snapshot.manifest, Manifest)
        return self.save(manifest.base, {**manifest.overlay, **files}, head)

    def _open(self, snapshot: Snapshot) -> tuple[Base, dict[bytes, Entry | None]]:
        manifest = self._storage.load(snapshot.manifest, Manifest)
        return self.base(manifest.base), manifest.overlay

    def files(self, snapshot: Snapshot) -> dict[bytes, Entry]:
        base, overlay = self._open(snapshot)
        return {path: entry for path, entry in {**base.files, **overlay}.items() if entry}

    def lookup(self, snapshot: Snapshot) -> Callable[[bytes], Entry | None]:
        base, overlay = self._open(snapshot)
        return lambda path: overlay.get(path, base.files.get(path))

    def digest(self, snapshot: Snapshot, globs: tuple[str, ...], without: list[bytes]) -> str:
        base, overlay = self._open(snapshot)
        overlay |= dict.fromkeys(without)
        if not globs:
            return digest_of(int(base.weight, 16) + _added_weight(base, overlay))
        matches = path_matcher(globs)
        if (key := (base.weight, globs)) not in self._matched_weights:
            self._matched_weights[key] = weight(item for item in base.files.items() if matches(os.fsdecode(item[0])))
        overlay = {path: entry for path, entry in overlay.items() if matches(os.fsdecode(path))}
        return digest_of(self._matched_weights[key] + _added_weight(base, overlay))

    def changes(self, old: Snapshot, new: Snapshot) -> list[Change]:
        (old_base, old_overlay), (new_base, new_overlay) = self._open(old), self._open(new)
        paths = old_overlay.keys() | new_overlay.keys()
        if old_base is not new_base:
            paths |= old_base.files.keys() | new_base.files.keys()
        pairs = (
            (path, old_overlay.get(path, old_base.files.get(path)), new_overlay.get(path, new_base.files.get(path)))
            for path in paths
        )
        changes = [Change(os.fsdecode(path), before, after) for path, before, after in pairs if before != after]
        return sorted(changes, key=lambda change: change.path)


def _added_weight(base: Base, overlay: Mapping[bytes, Entry | None]) -> int:
    replaced = weight((path, base.files[path]) for path in overlay if path in base.files)
    return weight((path, entry) for path, entry in overlay.items() if entry) - replaced
