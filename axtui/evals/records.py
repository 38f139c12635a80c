"""One line of a runs file for each attempt. No field can hold a prompt, a process's output or a credential."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from axtui.config.jsonc import plain_json
from axtui.errors import Invalid
from axtui.files import read_text

Outcome = Literal["completed", "failed", "timeout", "cancelled"]
MetricsStatus = Literal["observed", "partial", "unavailable"]
Count = Annotated[int, Meta(ge=0, le=2**53)]
Positive = Annotated[int, Meta(gt=0, le=2**53)]


class Metrics(Struct, rename="camel", frozen=True, gc=False):
    """None is a value that was not observed."""

    input_tokens: Count | None = None
    output_tokens: Count | None = None
    reasoning_tokens: Count | None = None
    cache_read_tokens: Count | None = None
    completed_tool_calls: Count | None = None
    tool_errors: Count | None = None


class Plan(Struct, frozen=True, gc=False):
    """The size of the whole cohort, so that the records alone show what is missing."""

    tasks: Positive
    repetitions: Positive
    arms: tuple[str, str]


class Environment(Struct, frozen=True, gc=False):
    system: str
    machine: str
    cpus: int | None
    axtui: str
    """The version that ran the evaluation, which need not be the one under test."""
    python: str
    node: str | None
    git: str


class Record(Struct, rename="camel", frozen=True, gc=False, kw_only=True):
    task_id: str = msgspec.field(name="taskID")
    arm: str
    repetition: Positive
    outcome: Outcome
    verified: bool
    elapsed_ms: Positive
    verification_ms: Count | None = None
    exit_code: int | None = None
    oracle_exit_code: int | None = None
    metrics_status: MetricsStatus
    metrics: Metrics = Metrics()
    started_at: int
    model: str
    runtime_revision: str
    cohort: str
    plan: Plan
    environment: Environment

    def __post_init__(self) -> None:
        if self.verified and self.outcome != "completed":
            raise ValueError(f'An attempt with the outcome "{self.outcome}" cannot be verified')


def read_records(path: Path) -> list[Record]:
    decoder, records = msgspec.json.Decoder(Record, strict=False), []
    # Not splitlines: JSON leaves other line separators unescaped.
    for number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            records.append(decoder.decode(line))
        except (msgspec.DecodeError, RecursionError):
            try:
                # Files that were joined with `cat` may each begin with a byte-order mark.
                if line := plain_json(line.removeprefix("\ufeff")).strip().removesuffix(","):
                    records.append(decoder.decode(line))
            except (msgspec.DecodeError, RecursionError) as error:
                wanted = "not a record from `axtui eval run`, which prints one JSON object a line"
                raise Invalid(f"{path}, line {number}: {wanted}. {error}.") from error
    if not records:
        raise Invalid(f"{path} holds no records.")
    return records
