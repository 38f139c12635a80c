"""What stands behind a check's command: package scripts, a Makefile, a script of its own. Only reads."""

import re
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from axtui.files import read_text
from axtui.verify.contract import Contract
from axtui.verify.digests import digest

CONTRACT_FOLDER = "AXTUI_CONTRACT_DIR"
MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
MAX_SCRIPT_BYTES = 2**21

_PACKAGE_SCRIPT = re.compile(r"\b(?:npm|pnpm|yarn|bun)\s+(?:-\S+\s+)*(?:run(?:-script)?\s+)?(?:-\S+\s+)*([\w:.-]+)")
_MAKE = re.compile(r"(?<![\w./-])make\b([^;&|\n]*)")
_WORD = re.compile(r"""[^\s;&|<>()'"=]+""")
_EXECUTED = re.compile(r"""(?:^|[;&|(\n]\s*|\b(?:(?:ba|z)?sh|python[\d.]*|node|ruby)\s+)["']?([\w./-]+)""")
_INERT = re.compile(r"(?:echo|printf)\b(?!.*\$\()[^|`]*|true|exit 0|:|")
_GRADER_NAME = re.compile(r"(?<![a-z])(?:check|verif|grade|lint|oracle|run.?tests?|ci(?![a-z])|tests?\.sh)")


class Behind(Struct, frozen=True):
    commands: tuple[str, ...] = ()
    """The package scripts and last recipe lines that the command leads to."""
    scripts: tuple[str, ...] = ()
    """The names of those package scripts."""
    graders: tuple[str, ...] = ()
    """The project's files that say what the check does."""
    outside: tuple[str, ...] = ()
    """The files and folders outside the project that the command names."""
    digest: str = ""
    only_talks: bool = False
    """Whether it is a placeholder, whose script or recipe does nothing but print."""


def text_of(path: Path) -> str:
    """Empty for anything but a readable file of a script's size."""
    try:
        return read_text(path) if path.is_file() and path.stat().st_size <= MAX_SCRIPT_BYTES else ""
    except OSError:
        return ""


def json_object(text: str) -> dict[str, Any]:
    try:
        return msgspec.json.decode(text, type=dict[str, Any])
    except msgspec.DecodeError:
        return {}


def package_scripts(text: str) -> dict[str, str]:
    scripts = json_object(text).get("scripts")
    return {name: str(body) for name, body in scripts.items()} if isinstance(scripts, dict) else {}


def makefile(root: Path) -> tuple[str, str]:
    """The name and text of the one that make would read."""
    return next(((name, text) for name in MAKEFILES if (text := text_of(root / name))), ("", ""))


def recipe(text: str, target: str) -> list[str] | None:
    rule = re.search(rf"(?m)^{re.escape(target)}[ \t]*:(?![:=]*=).*\n?((?:(?:\t.*|#.*|)\n|\t.*)*)", text)
    return re.findall(r"(?m)^\t[ \t@]*([^#\s].*)", rule[1].replace("\\\n", " ")) if rule else None


def behind(root: Path, command: str, contract: Contract | None, in_contract: bool) -> Behind:
    commands, graders, scripts = [command], list[str](), dict[str, str]()
    for each in commands:  # grows as it is read
        for wanted in _PACKAGE_SCRIPT.findall(each):
            defined = package_scripts(text_of(root / "package.json"))
            for name in f"pre{wanted}", wanted, f"post{wanted}":
                if name in defined and name not in scripts:
                    scripts[name] = defined[name]
                    commands.append(defined[name])
        for targets in _MAKE.findall(each):
            name, text = makefile(root)
            graders += [name] if name else []
            last_lines = (lines[-1] for target in targets.split() if (lines := recipe(text, target)))
            commands += [line for line in last_lines if line not in commands]
    script = "\n".join(commands)
    # A contract's check often runs the very program under test, which is no grader.
    executed = [] if in_contract else _EXECUTED.findall(script)
    named = [word for word in _WORD.findall(script) if word in executed or _GRADER_NAME.search(Path(word).name.lower())]
    graders += [Path(word).as_posix() for word in named if _is_script(root, word)]
    outside = _outside(root, command, contract) if in_contract else []
    texts = [text_of(root / path) for path in graders] + [_stamp(Path(path)) for path in outside]
    idle = _only_talks(root, command, scripts)
    return Behind(tuple(commands[1:]), tuple(scripts), tuple(graders), tuple(outside), digest(scripts, texts), idle)


def _only_talks(root: Path, command: str, scripts: dict[str, str]) -> bool:
    lines = list(scripts.values()) if _PACKAGE_SCRIPT.fullmatch(command) else []
    if target := re.fullmatch(r"make ([\w-]+)", command):
        _, text = makefile(root)
        has_prerequisites = re.search(rf"(?m)^{target[1]}[ \t]*:+[ \t]*[^\s#:]", text)
        lines = [] if has_prerequisites else recipe(text, target[1]) or []
    return bool(lines) and all(_INERT.fullmatch(part.strip()) for line in lines for part in re.split(r";|&&", line))


def _is_script(root: Path, word: str) -> bool:
    inside = not word.startswith(("/", "..", ".venv/", "venv/", "node_modules/"))
    return inside and len(word) < 256 and (root / word).is_file()


def _outside(root: Path, command: str, contract: Contract | None) -> list[str]:
    if contract and contract.source:
        folder = str(Path(contract.source).parent)
        words = [re.sub(rf"\$\{{?{CONTRACT_FOLDER}\}}?", lambda _: folder, word) for word in _joined_words(command)]
    else:
        words = _joined_words(command)
    paths = [(root / word).resolve() for word in words if word.startswith(("/", "../")) and len(word) < 256]
    apart = (path for path in paths if not path.is_relative_to(root) and not root.is_relative_to(path))
    return [str(path) for path in apart if path.exists() and not _is_shared(path)]


def _joined_words(command: str) -> list[str]:
    return _WORD.findall(re.sub(r"""["'](?=/)""", "", command))


def _is_shared(path: Path) -> bool:
    """A device or an installed program, which belongs to no one check."""
    return path.parts[1] in ("dev", "proc") or path.parent.name in ("bin", "sbin") or len(path.parts) < 3


def _stamp(path: Path) -> str:
    files = sorted(islice(path.rglob("*"), 2000)) if path.is_dir() else [path]
    return digest([text_of(file) for file in files if "cache" not in str(file.relative_to(path))])
