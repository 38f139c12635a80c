"""The checks of a project whose settings name none. It reads files and runs nothing."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

from axtui.config.verify import CheckSettings, Kind
from axtui.verify.scripts import makefile, package_scripts, recipe, text_of

Found = Iterator[tuple[Kind, str]]

VIRTUAL_ENVIRONMENTS = (".venv", "venv")
_SCRIPT_NAMES: dict[Kind, tuple[str, ...]] = {
    "tests": ("test", "tests"),
    "types": ("typecheck", "type-check", "check-types"),
    "lint": ("lint",),
}
_PACKAGE_MANAGERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
# A check that nobody asked for by name must leave the files alone, and must end.
_UNFIT = re.compile(r"--fix\b|--write\b|--watch(?:All)?(?![\w=])|no test specified")
_PYTHON_TEST = re.compile(r"test_.*\.py|.*_test\.py")


def detect(root: Path) -> dict[str, CheckSettings]:
    """Named by kind, or as `go-tests` where two languages have one kind. Make fills the kinds that are left."""
    sources = {"python": _python, "node": _node, "go": _go, "rust": _rust}
    found = [(language, kind, command) for language, source in sources.items() for kind, command in source(root)]
    kinds = [kind for _, kind, _ in found]
    found += [("make", kind, command) for kind, command in _make(root) if kind not in kinds]
    return {
        f"{language}-{kind}" if kinds.count(kind) > 1 else kind: CheckSettings(command, kind=kind)
        for language, kind, command in found
    }


def _python(root: Path) -> Found:
    names = ("pyproject.toml", "setup.cfg", "tox.ini")
    configuration = "\n".join(text_of(root / name) for name in names)

    def configured(section: str, *files: str) -> bool:
        return bool(re.search(rf"(?m)^\[(?:tool[.:])?{section}\b", configuration)) or _any_exists(root, *files)

    folder, tests = _python_tests(root)
    if tests or configured("pytest", "pytest.ini", "conftest.py"):
        pytest = _python_tool(root, "pytest")
        if pytest or not all("unittest" in text_of(test) for test in tests[:5]) or not tests:
            yield "tests", _pytest_command(root, pytest)
        else:
            start = "" if (root / folder / "__init__.py").exists() or not folder else f" discover -s {folder}"
            yield "tests", f"{_python_tool(root, 'python') or 'python3'} -m unittest{start}"
    if configured("mypy", "mypy.ini", ".mypy.ini") and (mypy := _python_tool(root, "mypy")):
        targets = re.search(r"(?m)^(?:files|packages|modules) *=", configuration + text_of(root / "mypy.ini"))
        yield "types", mypy if targets else f"{mypy} ."
    if configured("ruff", "ruff.toml", ".ruff.toml") and (ruff := _python_tool(root, "ruff")):
        yield "lint", f"{ruff} check --no-fix --output-format concise"


def _python_tests(root: Path) -> tuple[str, list[Path]]:
    for folder in "tests", "test", "":
        for depth, (parent, _, names) in enumerate(os.walk(root / folder)):
            if tests := [Path(parent, name) for name in names if _PYTHON_TEST.fullmatch(name)]:
                return folder, tests
            if not folder or depth > 50:
                break
    return "", []


def _python_tool(root: Path, name: str) -> str | None:
    for folder in VIRTUAL_ENVIRONMENTS:
        if (root / folder / "bin" / name).exists():
            return f"{folder}/bin/{name}"
    return name if shutil.which(name) else None


def _pytest_command(root: Path, pytest: str | None) -> str:
    """As a module, which puts the project on the import path, and by the Python that has it."""
    if pytest is None or pytest == "pytest":
        installed = shutil.which("pytest")
        for name in "python", "python3":
            if (python := shutil.which(name)) and (not installed or Path(python).parent == Path(installed).parent):
                return f"{name} -m pytest"
        return "pytest"
    return f"{shlex.quote(str(Path(pytest).with_name('python')))} -m pytest"


def _node(root: Path) -> Found:
    scripts = package_scripts(text_of(root / "package.json"))
    manager = next((name for lock, name in _PACKAGE_MANAGERS.items() if (root / lock).exists()), "npm")
    for kind, names in _SCRIPT_NAMES.items():
        if name := next((name for name in names if name in scripts and not _UNFIT.search(scripts[name])), None):
            yield kind, "npm test" if (manager, name) == ("npm", "test") else f"{manager} run {name}"
        elif kind == "types" and (root / "tsconfig.json").exists() and (root / "node_modules/.bin/tsc").exists():
            yield kind, "node_modules/.bin/tsc --noEmit"


def _go(root: Path) -> Found:
    if (root / "go.mod").exists():
        yield "tests", "go test -v ./..."
        yield "lint", "go vet ./..."


def _rust(root: Path) -> Found:
    if manifest := text_of(root / "Cargo.toml"):
        yield "tests", "cargo test --workspace" if "[workspace]" in manifest else "cargo test"


def _make(root: Path) -> Found:
    _, text = makefile(root)
    for kind, names in _SCRIPT_NAMES.items():
        for name in (*names, "check") if kind == "tests" else names:
            if (lines := recipe(text, name)) is not None and not _UNFIT.search("\n".join(lines)):
                yield kind, f"make {name}"
                break


def _any_exists(root: Path, *names: str) -> bool:
    return any((root / name).exists() for name in names)
