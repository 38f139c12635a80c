"""What a task must achieve, and how each part of that is judged."""

from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from axtui.config.datafile import Strict, load, quick_dataclass
from axtui.config.verify import CheckSettings, require_relative
from axtui.errors import Invalid
from axtui.verify.digests import digest

Notable = Literal["api", "dependency", "migration", "generated", "permissions", "suppression"]
"""The kinds of finding that block only where a criterion forbids them."""


@quick_dataclass
class ContractCheck(CheckSettings):
    hidden: bool = False
    passes_on_base: bool = False
    """It guards what already works, so validation does not expect it to fail on the base."""


@dataclass(frozen=True)
class Criterion(Strict):
    text: str
    id: str = ""
    checks: list[str] = field(default_factory=list)
    forbid: list[Notable] = field(default_factory=list)
    review: bool = False
    sign_off: bool = False
    required: bool = True

    def __post_init__(self) -> None:
        if not self.text.strip():
            raise ValueError("a criterion needs a text")


@dataclass(frozen=True)
class Budget(Strict):
    """For one turn."""

    attempts: int = 3
    """How often failures go back to the model."""
    seconds: float | None = None
    cost: float | None = None
    """US dollars."""

    def __post_init__(self) -> None:
        if self.attempts < 0 or any(limit is not None and not limit > 0 for limit in (self.seconds, self.cost)):
            raise ValueError("attempts is 0 or more, and seconds and cost are above 0")


@dataclass(frozen=True)
class Contract(Strict):
    task: str
    criteria: list[Criterion]
    version: int = 1
    checks: dict[str, ContractCheck] = field(default_factory=dict)
    project_checks: bool = True
    """Whether the project's own checks must pass too, where no criterion names them."""
    allowed_paths: list[str] = field(default_factory=list)
    protected_paths: list[str] = field(default_factory=list)
    budget: Budget = field(default_factory=Budget)
    reference: str | None = None
    """A solution, for validation: a git revision, or a folder or patch named from the contract's folder."""
    source: str | None = None
    """The file that it was read from."""

    def __post_init__(self) -> None:
        if not any(criterion.required for criterion in self.criteria):
            raise ValueError("a contract needs at least one required criterion")
        require_relative(self.allowed_paths + self.protected_paths)
        numbered = [replace(each, id=each.id or f"c{number}") for number, each in enumerate(self.criteria, 1)]
        if twice := [name for name, count in Counter(each.id for each in numbered).items() if count > 1]:
            raise ValueError(f'two criteria have the id "{twice[0]}"')
        object.__setattr__(self, "criteria", numbered)

    @property
    def digest(self) -> str:
        return digest(self)

    def with_criterion(self, criterion: Criterion) -> "Contract":
        taken, number = {each.id for each in self.criteria}, len(self.criteria) + 1
        while f"c{number}" in taken:
            number += 1
        return replace(self, version=self.version + 1, criteria=[*self.criteria, replace(criterion, id=f"c{number}")])

    def path_in(self, root: Path) -> str | None:
        """Its file's path, if that lies in the project."""
        inside = self.source is not None and Path(self.source).is_relative_to(root)
        return Path(self.source or "").relative_to(root).as_posix() if inside else None

    def require_secrecy(self, root: Path) -> None:
        if self.path_in(root) and any(check.hidden for check in self.checks.values()):
            raise Invalid(f"{self.source} has hidden checks, which the model could read there. Move it out of {root}.")


def load_contract(path: Path | str) -> Contract:
    path = Path(path).expanduser()
    return replace(load(path, Contract), source=str(path.resolve()))
