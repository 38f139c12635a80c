"""The records that a verdict rests on. Field names here are the storage and export format."""

from typing import Literal

from msgspec import Struct

from axtui.config.verify import Kind, Tier

Result = Literal["pass", "fail", "inconclusive", "blocked"]
"""`inconclusive` ran and proves nothing, as when no test executed. `blocked` could not run."""

Answer = Literal["pass", "fail", "unknown"]


class Tree(Struct, frozen=True):
    commit: str | None
    digest: str


class Environment(Struct, frozen=True):
    fingerprint: str
    os: str
    runtimes: dict[str, str]
    lock_files: dict[str, str]


class Verifier(Struct, frozen=True):
    name: str
    version: str
    """A digest of the check's definition, with the scripts or Makefile behind its command."""
    command: str
    program: str
    """The installed program that the command starts, with a stamp."""


class Failure(Struct, frozen=True):
    name: str
    """A test, or a file. Without a line number, so that it survives edits above it."""
    message: str = ""


class Envelope(Struct, kw_only=True):
    """One run of one check."""

    id: str
    verifier: Verifier
    kind: Kind
    tier: Tier
    hidden: bool
    base: Tree
    candidate: Tree
    clean: bool
    """Whether the candidate was exactly its commit."""
    inputs: str
    """The digest of the files that the check depends on."""
    undisturbed: bool
    """False if those changed during the run, which then is never fresh."""
    rewritten: str = ""
    """A digest of the paths that were written during the run and ended with the content they had."""
    contract_version: int | None
    contract_digest: str | None
    environment: Environment
    started: int
    ended: int
    exit_code: int | None
    result: Result
    summary: str
    tests_executed: int | None
    """None where the output does not say."""
    failures: list[Failure]
    symptoms: list[str]
    """A digest of each failure, to tell new ones from old."""
    signature: str
    """A digest of all that a failed run says, less what differs on every run."""
    session_id: str | None
    """Whose records hold the output, under this envelope's id."""


class Review(Struct, kw_only=True):
    """A model's opinion on one criterion. It is probabilistic."""

    criterion: str
    answer: Answer
    reason: str
    model: str
    instructions: str
    configuration: str
    """A digest of the model and of all that it was told besides the diff."""
    base: Tree
    candidate: Tree
    contract_digest: str | None
    at: int
    probabilistic: bool = True


class Grant(Struct):
    """The user's word on one exact content: a changed test, a sign-off, or a breach of policy."""

    key: str
    what: str
    at: int
