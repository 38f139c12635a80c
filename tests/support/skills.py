"""Skill files, and a repository whose verifications can be cited."""

import json
import sys

from axtui.events import Notice
from axtui.features.skills.proposals import Citation, Proposal
from axtui.messages import ToolResult
from tests.support.model_server import Call, Say
from tests.worktree.repos import write

CHECKS = {
    "tests": {"command": f"{sys.executable} -B -m unittest", "kind": "tests"},
    "types": {"command": "bash -n run.sh", "kind": "types"},
    "lint": {"command": "test -s run.sh", "kind": "lint"},
}
FILES = {
    "run.sh": "true\n",
    "test_sum.py": "import unittest\nclass T(unittest.TestCase):\n    def test(self): self.assertEqual(1 + 1, 2)\n",
}
TEXTS = {
    "name": "add-sum",
    "description": "Adds a sum: with its test",
    "applicability": "A new total is needed.",
    "procedure": "1. Write the test.\n2. Make it pass.",
}


def skill(base, name, body="The body.", head=None, place=".claude/skills"):
    head = f"name: {name}\ndescription: About {name}" if head is None else head
    write(base, {f"{place}/{name}/SKILL.md": f"---\n{head}\n---\n\n{body}\n"})
    return base / place / name


def warnings(run):
    return [event.text for event in run.seen(Notice) if event.level == "warning"]


async def called(run, tool, /, **arguments):
    await run.ask("work", Say(Call(tool, **arguments)))
    return next(result for result in reversed(run.results) if result.name == tool)


def citation(session, wanted="verify_project"):
    """Of the session's latest result of that tool."""
    for message in session.history.log.backwards():
        for part in message.parts:
            if isinstance(part, ToolResult) and part.name == wanted:
                return Citation(session.id, message.id, part.id)
    raise AssertionError(f"no result of {wanted}")


async def verified(run, check="types"):
    await called(run, "verify_project", checks=[check])
    return citation(run.session)


def proposal(evidence, **changes):
    return Proposal(**TEXTS | changes, evidence=evidence)


def json_file(folder, **fields):
    (folder / "given.json").write_text(json.dumps(fields))
    return folder / "given.json"
