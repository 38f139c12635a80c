"""The checks in force: the contract's, and the project's from its settings or by detection."""

import re
from pathlib import Path
from typing import get_args

from msgspec import Struct
from msgspec.structs import replace

from axtui.config.datafile import did_you_mean
from axtui.config.verify import CheckSettings, Kind, Tier, VerifySettings
from axtui.errors import Invalid
from axtui.verify.contract import Contract, ContractCheck
from axtui.verify.detection import detect
from axtui.verify.digests import digest
from axtui.verify.scripts import Behind, behind

TIERS: tuple[Tier, ...] = get_args(Tier)
TEST_RUNNERS = re.compile(
    r"(?<![\w./-])(?:\S*/)?(?:pytest|py\.test|jest|vitest|mocha|go test|cargo (?:test|nextest))(?![\w./-])"
    r"|-m unittest\b|\bnode\b[^;&|\n]* --test(?![\w-])"
)
_KINDS: dict[Kind, str] = {
    "tests": r"tests?",
    "types": r"types?|type-?check|mypy|pyright|tsc",
    "lint": r"lint|ruff|flake8|eslint|clippy|vet",
    "build": r"build|compile",
}


class Check(Struct, frozen=True):
    name: str
    command: str
    kind: Kind
    tier: Tier
    paths: tuple[str, ...]
    timeout: float
    behind: Behind
    version: str
    required: bool
    hidden: bool = False
    in_contract: bool = False
    optional: bool = False
    """Only optional criteria rest on it, so that even its failure leaves the verdict alone."""

    @property
    def label(self) -> str:
        """What it is called wherever the model may be reading."""
        return "a hidden check" if self.hidden else self.name

    @property
    def script(self) -> str:
        return "\n".join([self.command, *self.behind.commands])


def checks_in_force(
    root: Path, settings: VerifySettings | None, contract: Contract | None, tier: Tier = "close"
) -> list[Check]:
    """Cheapest first. Those up to `tier` are required, and any that a required criterion names.

    Without `settings` the project has none of its own. Runs nothing.
    """
    project = (settings.checks or detect(root)) if settings else {}
    criteria = contract.criteria if contract else []
    named = {name for criterion in criteria for name in criterion.checks}
    needed = {name for criterion in criteria if criterion.required for name in criterion.checks}
    if contract and not contract.project_checks:
        project = {name: each for name, each in project.items() if name in named}
    checks = []
    for name, defined in {**project, **(contract.checks if contract else {})}.items():
        reached = behind(root, defined.command, contract, isinstance(defined, ContractCheck))
        kind = defined.kind or _kind_of(name, "\n".join([defined.command, *reached.commands]))
        own_tier = defined.tier or ("iteration" if kind in ("types", "lint") else "close")
        due = TIERS.index(own_tier) <= TIERS.index(tier)
        optional = name in named - needed and name not in project
        check = _check(name, defined, kind, own_tier, reached, name in needed or (due and not optional))
        checks.append(replace(check, optional=optional))
    return sorted(checks, key=lambda check: TIERS.index(check.tier))


def _check(name: str, defined: CheckSettings, kind: Kind, tier: Tier, reached: Behind, required: bool) -> Check:
    version = digest(defined.command, defined.paths, kind, reached.digest)[:12]
    own = isinstance(defined, ContractCheck)
    hidden = isinstance(defined, ContractCheck) and defined.hidden
    paths = tuple(defined.paths)
    return Check(name, defined.command, kind, tier, paths, defined.timeout, reached, version, required, hidden, own)


def _kind_of(name: str, script: str) -> Kind:
    if TEST_RUNNERS.search(script):
        return "tests"
    for kind, words in _KINDS.items():
        # In a command, `test` is the shell's.
        if re.search(rf"(?<![a-z])(?:{words})(?![a-z])", name.lower() if kind == "tests" else f"{name} {script}"):
            return kind
    return "other"


def require_known(names: list[str], checks: list[Check], source: str = "") -> None:
    known = [check.name for check in checks if not check.hidden]
    for name in names:
        if all(name != check.name for check in checks):
            listing = f"The checks are: {', '.join(known)}." if known else "This project has no checks."
            raise Invalid(f'{source}There is no check "{name}"{did_you_mean(name, known)}. {listing}')


def require_usable(contract: Contract, root: Path, checks: list[Check]) -> None:
    contract.require_secrecy(root)
    named = [name for criterion in contract.criteria for name in criterion.checks]
    require_known(named, checks, f"{contract.source}: " if contract.source else "")
