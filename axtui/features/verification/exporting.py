"""Saves a session's audit bundle."""

import time
from pathlib import Path

from axtui.errors import Conflict, Invalid
from axtui.features.verification.desk import Desk
from axtui.files import write_atomically
from axtui.verify.bundle import bundle


async def export_bundle(desk: Desk, target: str = "") -> Path:
    """By default outside the project, where it would change the candidate that it describes."""
    session, assessment = desk.session, await desk.assess()
    usual = session.folder / f"evidence-{time.strftime('%Y%m%d-%H%M%S')}.json"
    path = session.workspace.resolve(target) if target else usual
    if target and path.exists():
        raise Conflict(f"{target} exists. Choose another name.")
    if path.is_relative_to(session.directory) and any(state.check.hidden for state in assessment.facts.checks):
        raise Invalid("The bundle shows the hidden checks, so it cannot go into the project, where the model reads.")
    data = bundle(assessment, desk.bench.ledger, sessionID=session.id, results=desk.references.all())
    try:
        write_atomically(path, data, 0o600)
    except OSError as error:
        raise Invalid(f"{path}: {error.strerror}") from error
    return path
