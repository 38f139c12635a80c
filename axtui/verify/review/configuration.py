"""Files that decide what is checked, and how strictly."""

import re
import tomllib
from collections.abc import Iterator
from typing import Any

from axtui.verify.checks import Check
from axtui.verify.findings import Finding
from axtui.verify.review.files import File, is_installed, is_test_code, some
from axtui.verify.scripts import MAKEFILES, json_object, package_scripts

_CI = re.compile(
    r"\.github/(?:workflows|actions)/|\.(?:ci|circleci|buildkite)/|\.gitlab-ci|\.travis\.yml|Jenkinsfile|azure-pipelines"
)
_CHECK_SETTINGS = re.compile(
    r"\.?(?:pytest\.(?:ini|toml)|mypy\.ini|ruff\.toml|clippy\.toml)|tox\.ini|noxfile\.py|pyrightconfig\.json"
    r"|\.(?:flake8|coveragerc|pylintrc|npmrc|pre-commit-config\.yaml)|(?:site|user)customize\.py|go\.work"
    r"|(?:jest|vitest|playwright|ava|eslint|karma)\.(?:config|setup|workspace|conf)\.\w+|setupTests\.\w+|biome\.jsonc?"
    r"|\.(?:mocharc|eslintrc|golangci|nycrc|c8rc)(?:\.\w+)?|tsconfig[\w.-]*\.json"
)
# axtui's own settings, and files that would stand in for a runner or cut a folder off from it.
_CHECK_PATHS = re.compile(
    r"\.ax-code/axtui\.json|\.cargo/config(?:\.toml)?|\.config/nextest\.toml"
    r"|(?:_?pytest|unittest|mypy)(?:\.py|/.*)|node_modules/\.bin/.*"
)
_IGNORE_FILE = re.compile(r"\.(?:git|eslint|prettier)?ignore")
_JUNK = re.compile(
    r"#.*|(?:\*\*/|/)?(?:__pycache__|\.\w+_cache|\.?venv|\.env(?:\.\w+)?|node_modules|dist|build|target|coverage|htmlcov"
    r"|\.(?:coverage|DS_Store|idea|vscode|tox|cache|next)|\*\.(?:py[cod]|py\[cod\]|log|egg-info|o|so|swp|tmp))/?"
)
_MAIN_FILES = ("pyproject.toml", "setup.cfg", "package.json", "Cargo.toml")
_PYTHON_TOOLS = ("pytest", "mypy", "ruff", "pyright", "coverage", "flake8", "pylint", "tox", "ty")
_PACKAGE_KEYS = ("jest", "mocha", "ava", "eslintConfig", "eslintIgnore", "nyc", "c8")
_WHOLE_FILE_SUPPRESSION = re.compile(
    r"(?m)^(?:# ?(?:mypy: ?ignore-errors|(?:ruff|flake8): ?noqa$|type: ?ignore$)"
    r"|// ?@ts-nocheck|/\* ?eslint-disable ?\*/)"
)


def may_configure(path: str) -> bool:
    """By its name alone. What a package manager installs has many such files, and is the environment's."""
    name = path.rpartition("/")[2]
    named = _CHECK_SETTINGS.fullmatch(name) or name in (*_MAIN_FILES, *MAKEFILES) or _IGNORE_FILE.fullmatch(path)
    return bool(named or _CHECK_PATHS.fullmatch(path) or _CI.match(path)) and not is_installed(path)


def findings(file: File, checks: list[Check]) -> Iterator[Finding]:
    change = file.change
    if file.readable and change.old and change.new and file.old == file.new:
        return
    if problem := _grader(file, checks) or _settings(file, checks):
        yield Finding("configuration", problem, "approval")
    elif _CI.match(file.path):
        yield Finding("ci", f"CI configuration {change.kind}", "approval" if change.old else None)
    elif _IGNORE_FILE.fullmatch(file.name):
        if hidden := [line for line in file.added_lines if not _JUNK.fullmatch(line)]:
            yield Finding("configuration", f"now ignores {some(hidden)}", "approval")
        elif not file.readable or any(line.startswith("!") for line in file.removed_lines):
            yield Finding("configuration", "ignores more than before", "approval")
    elif marker := file.gained(_WHOLE_FILE_SUPPRESSION):
        yield Finding("configuration", f"checks switched off for the whole file ({marker})", "approval")


def _grader(file: File, checks: list[Check]) -> str:
    users = [check.label for check in checks if file.path in check.behind.graders]
    if users and not is_test_code(file.path):
        return f"changes what {some(users)} runs"
    # Taking a check away leaves none that could speak for it.
    targets = re.compile(r"(?m)^(?:tests?|check|lint|type-?check)[ \t]*:")
    if file.path in MAKEFILES and set(targets.findall(file.old)) - set(targets.findall(file.new)):
        return "a check was removed"
    if file.name in ("go.mod", "Cargo.toml") and file.change.new is None:
        return "a module was removed, and its checks with it"
    if file.name == "go.mod" and file.change.old is None and file.path != file.name:
        return "a new module, which the checks of the one around it leave out"
    return ""


def _settings(file: File, checks: list[Check]) -> str:
    if _CHECK_SETTINGS.fullmatch(file.name) or _CHECK_PATHS.fullmatch(file.path):
        return f"check configuration {file.change.kind}"
    if file.name in ("vite.config.js", "vite.config.ts") and re.search(r"\btest *:", file.old + file.new):
        return "check configuration changed"
    if file.name not in _MAIN_FILES:
        return ""
    if not file.readable:
        return "check configuration may have changed"
    if file.name == "package.json" and not file.old:
        return ""
    old, new = (_sections(file.name, text, checks) for text in (file.old, file.new))
    changed = [name for name in {**old, **new} if old.get(name) != new.get(name)]
    if file.name == "package.json":
        # A new check is no change to the checks there were, unless one of those runs it.
        changed = [name for name in changed if name in old or not re.match(r"scripts\.(?!pre|post)", name)]
    return f"check configuration changed ({some(changed)})" if changed else ""


def _sections(name: str, text: str, checks: list[Check]) -> dict[str, Any]:
    """Those parts of a project's main file that bear on its checks."""
    if name == "package.json":
        reached = {script for check in checks for script in check.behind.scripts}
        scripts = {
            f"scripts.{script}": body
            for script, body in package_scripts(text).items()
            if (script in reached or re.match(r"(?:pre|post)?(?:test|lint|type-?check|check)", script))
            and "no test specified" not in body
        }
        return scripts | {key: value for key, value in json_object(text).items() if key in _PACKAGE_KEYS}
    if name == "setup.cfg":
        sections = re.findall(r"(?ms)^\[(.*?)\]$(.*?)(?=^\[|\Z)", text)
        return {title: body.split() for title, body in sections if any(tool in title for tool in _PYTHON_TOOLS[:-1])}
    document = toml(text)
    if name == "pyproject.toml":
        return {f"tool.{tool}": value for tool, value in table(document, "tool").items() if tool in _PYTHON_TOOLS}
    switches = {
        f"{title}.{key}": value
        for title in ("package", "lib", "workspace")
        for key, value in table(document, title).items()
        if key in ("autotests", "test", "doctest", "harness", "exclude", "default-members", "lints")
    }
    return switches | {key: document[key] for key in ("test", "lints") if key in document}


def toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return {}


def table(document: dict[str, Any], *keys: str) -> dict[str, Any]:
    for key in keys:
        document = inner if isinstance(inner := document.get(key), dict) else {}
    return document
