"""`axtui skill`: the skills and commands that this folder has, and its skill candidates."""

import argparse
import asyncio
import json
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import msgspec

from axtui.cli import SUBCOMMANDS
from axtui.cli.options import current_folder
from axtui.cli.output import printable, report
from axtui.features.skills.candidates import Candidate, SkillCandidates
from axtui.features.skills.catalogue import Catalogue
from axtui.features.skills.entry import shortened
from axtui.features.skills.places import places
from axtui.features.skills.proposals import read_proposal, read_validation
from axtui.features.skills.publishing import skill_path
from axtui.runtime.runtime import Runtime

SHOWN_DESCRIPTION = 100
_VERBS = {
    "propose": "store a candidate, which cites a successful verification",
    "list": "this folder's candidates",
    "show": "a candidate's texts and evidence",
    "validate": "cite another session's verification of the same revision",
    "promote": "write a validated candidate to .ax-code/skill/NAME/SKILL.md",
    "retire": "withdraw a candidate, and remove its file if that is unchanged",
}


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="axtui skill", description=SUBCOMMANDS["skill"])
    subjects = parser.add_subparsers(dest="subject", required=True)
    listing = subjects.add_parser("list", help="the skills and Markdown commands that a session here would find")
    listing.add_argument("--json", action="store_true")
    candidate = subjects.add_parser("candidate", help="make a skill from verified work")
    verbs = candidate.add_subparsers(dest="verb", required=True)
    for name, summary in _VERBS.items():
        verb = verbs.add_parser(name, help=summary, description=summary)
        if name not in ("propose", "list"):
            verb.add_argument("name", metavar="NAME")
        if name in ("propose", "validate"):
            verb.add_argument("--proposal", type=Path, required=True, metavar="FILE", help="a JSON file")
        verb.add_argument("--json", action="store_true", help="print the stored record")
    return parser


def main(arguments: list[str]) -> int:
    options = parser().parse_args(arguments)
    runtime = Runtime(current_folder())
    with closing(runtime.database):
        if options.subject == "list":
            _list_skills(runtime, options.json)
        elif options.verb == "list":
            _list_candidates(runtime, options.json)
        else:
            candidate = asyncio.run(_carry_out(SkillCandidates(runtime), options))
            text = candidate.account() if options.verb == "show" else _outcome(candidate)
            print(json.dumps(msgspec.to_builtins(candidate)) if options.json else printable(text))
    return 0


async def _carry_out(candidates: SkillCandidates, options: argparse.Namespace) -> Candidate:
    match options.verb:
        case "propose":
            return await candidates.propose(read_proposal(options.proposal))
        case "validate":
            citation = read_validation(options.proposal, candidates.get(options.name).proposal)
            return await candidates.validate(options.name, citation)
        case "promote":
            return await candidates.promote(options.name)
        case "retire":
            return candidates.retire(options.name)
    return candidates.get(options.name)


def _outcome(candidate: Candidate) -> str:
    name, command = candidate.name, "axtui skill candidate"
    return {
        "proposed": f"Proposed {name}. Verify in another session, then: {command} validate {name} --proposal FILE",
        "validated": f"Validated {name}. Read it with `{command} show {name}`, then: {command} promote {name}",
        "promoted": f"Promoted {name} to {skill_path(name)}.",
        "retired": f"Retired {name}.",
    }[candidate.status]


def _list_candidates(runtime: Runtime, as_json: bool) -> None:
    candidates = SkillCandidates(runtime).all()
    if as_json:
        print(json.dumps(msgspec.to_builtins(candidates)))
    else:
        rows = [(each.name, each.status, each.proposal.description) for each in candidates]
        _print_rows(rows, f"There are no skill candidates in {runtime.directory}.")


def _list_skills(runtime: Runtime, as_json: bool) -> None:
    entries, problems = Catalogue().scan(places(runtime.directory, runtime.trusted))
    for problem in problems:
        report(str(problem))
    if as_json:
        listed = [
            {"name": each.name, "kind": each.place.kind, "description": each.description, "path": str(each.path)}
            for each in entries
        ]
        print(json.dumps(listed))
    else:
        rows = [(each.name, each.place.kind, each.description) for each in entries]
        _print_rows(rows, f"There are no skills or commands for {runtime.directory}.")


def _print_rows(rows: Sequence[tuple[str, str, str]], if_none: str) -> None:
    if not rows:
        report(if_none)
    width = max((len(name) for name, _, _ in rows), default=0)
    for name, word, description in rows:
        print(printable(f"{name:<{width}}  {word:<9}  {shortened(description, SHOWN_DESCRIPTION)}"))
