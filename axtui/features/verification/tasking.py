"""/task: the model drafts a contract, the user approves it, and the work starts."""

from dataclasses import replace

from axtui.config.datafile import check
from axtui.errors import Invalid
from axtui.events import Approval, Notice
from axtui.features.verification.desk import Desk
from axtui.features.verification.feature import GO_AHEAD, Verification
from axtui.ids import new_id
from axtui.verify import report
from axtui.verify.checks import require_usable
from axtui.verify.contract import Contract, load_contract

MAX_DRAFT_CHARACTERS = 20_000
LISTED_FILES = 300

_SYSTEM = """\
You draft the acceptance contract for a coding task. Answer with one JSON object and nothing else:
{"criteria": [{"text": "...", "checks": ["NAME"]}], "checks": {"NAME": {"command": "..."}}, "allowed_paths": []}
Write one criterion for each thing that the task asks for or forbids, and no others. Map each to what can show it:
- "checks": names of the project's checks, or of checks that you define. A check is a bash command, run in the \
project folder, that exits with 0 only if the criterion holds. It must not change files. Name a project check only \
for what it tests today.
- "forbid": ["api"] if the public Python API must not change; also "dependency" or "migration".
- "review": true for what must be judged by reading the diff.
- "sign_off": true for what only a person can judge.
"allowed_paths" holds globs of all that may change, tests and docs included. Leave it empty if you cannot tell."""


async def task(verification: Verification, argument: str, from_plan: bool) -> str | None:
    desk, session = verification.desk, verification.session
    current = desk.state.contract
    if argument == "clear":
        if current is None:
            return "There is no contract to clear."
        desk.clear_contract()
        return "The contract is cleared."
    if not argument and not from_plan:
        if current is None:
            raise Invalid("Say what is to be done: /task add --json to the list command")
        return _shown(desk, current)
    prompt = next(session.history.log.backwards(kind="typed"), None)
    wanted, remarks = argument or (prompt.text if prompt else ""), list[str]()
    from_file = argument.endswith((".json", ".json5", ".jsonc")) and (
        " " not in argument or session.workspace.resolve(argument).is_file()
    )
    while True:
        if from_file:
            contract = _usable(desk, load_contract(session.workspace.resolve(argument)))
        else:
            contract = await _draft(desk, wanted, remarks)
        hint = "" if from_file else " Refuse with a reason to have it redrafted."
        reason = f"Its checks will run without asking.{hint}"
        answer = await session.approvals.ask(
            Approval(new_id("apr"), "", "this contract", _shown(desk, contract), reason, None, [])
        )
        if answer.choice != "refuse":
            break
        if from_file or not answer.reason:
            session.queue.pause_all()
            return "No contract was set."
        remarks += [f"An earlier draft:\n{_shown(desk, contract)}", f"The user's answer to it: {answer.reason}"]
    desk.set_contract(contract, consent=True)
    if session.policy.mode == "plan":
        verification.leave_plan_mode()
    await session.turns.ask(contract.task if argument else GO_AHEAD)
    return None


def _shown(desk: Desk, contract: Contract) -> str:
    return report.terms(contract, desk.bench.checks(replace(desk.subject(), contract=contract)), for_user=True)


def _usable(desk: Desk, contract: Contract) -> Contract:
    require_usable(contract, desk.bench.root, desk.bench.checks(replace(desk.subject(), contract=contract)))
    return contract


async def _draft(desk: Desk, wanted: str, remarks: list[str]) -> Contract:
    session, worktree = desk.session, desk.bench.worktree
    session.emit(Notice("Drafting a contract…"))
    paths = sorted(await worktree.paths(await worktree.snapshot()), key=lambda path: path.count("/"))[:LISTED_FILES]
    checks = desk.bench.checks(replace(desk.subject(), contract=None))
    answer = next((each.text for each in session.history.log.backwards(kind="assistant") if each.text), "")
    sections = [
        f"The task:\n{wanted}",
        "The project's checks:\n" + ("\n".join(f"{each.name}: {each.command}" for each in checks) or "none"),
        "Its files:\n" + "\n".join(sorted(paths)).encode(errors="replace").decode(),
        *([f"Your last answer in this conversation:\n{answer[:MAX_DRAFT_CHARACTERS]}"] if answer else []),
        *remarks,
    ]
    try:
        return await _ask(desk, wanted, sections)
    except Invalid as mistake:
        return await _ask(desk, wanted, [*sections, f"Your first try was refused. {mistake}"])


async def _ask(desk: Desk, wanted: str, sections: list[str]) -> Contract:
    import json5

    text = await desk.session.model.complete(_SYSTEM, "\n\n".join(sections), MAX_DRAFT_CHARACTERS)
    try:
        draft = json5.loads(text[text.index("{") : text.rindex("}") + 1])
    except (ValueError, RecursionError) as error:
        raise Invalid("The model's draft is not a JSON object. Try again, or write a contract file.") from error
    # The task is the user's own words, and budgets and the project's checks are not the model's to set.
    offered = {key: draft[key] for key in ("criteria", "checks", "allowed_paths", "protected_paths") if key in draft}
    contract = check({**offered, "task": wanted}, Contract, "The model's draft")
    project = {each.name for each in desk.bench.checks(replace(desk.subject(), contract=None))}
    own = {name: replace(each, hidden=False, paths=[]) for name, each in contract.checks.items() if name not in project}
    return _usable(desk, replace(contract, checks=own))
