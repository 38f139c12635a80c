"""What a result depends on besides the project's files. It looks at programs and runs none."""

import hashlib
import os
import re
import shutil
from functools import lru_cache
from pathlib import Path

from axtui.verify.detection import VIRTUAL_ENVIRONMENTS
from axtui.verify.digests import digest
from axtui.verify.evidence import Environment
from axtui.verify.scripts import text_of

LOCK_FILES = (
    *("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock", "pylock.toml", "requirements.txt"),
    *("package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb", "go.sum", "Cargo.lock"),
)
# Ignored files that say what is installed, or that programs load unasked.
_INSTALLED = ("node_modules/.package-lock.json", "node_modules/.modules.yaml", "node_modules/.yarn-integrity", ".env")
_RUNTIMES = ("python3", "python", "node", "go", "rustc")
_VARIABLES = ("PYTHONPATH", "PYTEST_ADDOPTS", "NODE_OPTIONS", "NODE_ENV", "GOFLAGS", "RUSTFLAGS", "MAKEFLAGS", "TZ")


def environment(root: Path) -> Environment:
    system = os.uname()
    name = f"{system.sysname} {system.release} {system.machine}"
    runtimes = {runtime: found for runtime in _RUNTIMES if (found := program(root, runtime))}
    for folder in VIRTUAL_ENVIRONMENTS:
        if version := re.search(r"(?m)^version(?:_info)? *= *(.*)", text_of(root / folder / "pyvenv.cfg")):
            packages = sorted(path.name for path in (root / folder).glob("lib/*/site-packages/*.dist-info"))
            runtimes[folder] = f"Python {version[1]}, packages {digest(packages)[:8]}"
    locks = {name: found for name in LOCK_FILES if (found := _content(root / name))}
    others = [_content(root / name) for name in _INSTALLED], [os.environ.get(name) for name in _VARIABLES]
    return Environment(digest(name, runtimes, locks, others)[:12], name, runtimes, locks)


def program(root: Path, command: str) -> str:
    """The installed program that a command starts with, and a stamp that changes when it is replaced."""
    word = next((word for word in command.split() if "=" not in word), "")
    installed = word.startswith(("/", "node_modules/", *(f"{folder}/" for folder in VIRTUAL_ENVIRONMENTS)))
    found = root / word if installed else None if "/" in word else shutil.which(word)
    try:
        status = os.stat(found or "")
    except OSError:
        return ""
    return f"{os.path.realpath(found or '')} {digest(status.st_size, status.st_mtime_ns)[:8]}"


def _content(path: Path) -> str:
    try:
        status = path.stat()
        return _hashed(path, status.st_size, status.st_ctime_ns) if path.is_file() else ""
    except OSError:
        return ""


@lru_cache(64)
def _hashed(path: Path, *stamp: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:12]
