"""Sessions under a contract: rounds, stop conditions, what the model may know, and how one is made."""

import json
from dataclasses import replace

import pytest

from axtui.events import Notice
from axtui.verify.contract import load_contract
from tests.features.test_isolation import needs_bubblewrap
from tests.support.model_server import Call, Hold, Say
from tests.verify.kit import (
    EXAMPLE,
    contract,
    creates,
    edit,
    notes,
    puts,
    reason,
    runs,
    unpack_example,
    use_this_python,
    verification,
)

HEALTHY = {"text": "It is healthy", "checks": ["health"]}
DONE = Say("Done.")
SOLUTION = (EXAMPLE / "solution/acme/__main__.py").read_text()


def bound(run, *criteria, **rest):
    verification(run).set_contract(contract(*(criteria or [HEALTHY]), **rest), consent=True)
    return run


def sent_back(run):
    return [text for text in run.server.requests[-1].user_texts if text.startswith("Verification failed")]


@pytest.fixture
def example(project, monkeypatch):
    use_this_python(monkeypatch)
    return unpack_example(project)


async def test_the_example_is_repaired_accepted_stale_after_one_line_and_accepted_again(start, example, project):
    run = start()
    verification(run).set_contract(load_contract(example), consent=True)
    half = SOLUTION.replace(", choices=ROLES", "")
    await run.ask("go", puts("acme/__main__.py", half), DONE, puts("acme/__main__.py", SOLUTION), DONE)
    assert notes(run)[0].startswith("Rework required: bad-role: exit 1")
    assert notes(run)[1] == "Accepted: 4 criteria met; checks pass (tests: 2 run, a hidden check, bad-role)"
    edit(project, {"acme/__main__.py": ("import json", "import json  # for --json")})
    assert (await verification(run).verdict()).cause == "stale: files have changed since the run"
    await run.ask("/verify")
    assert await reason(run) == "ACCEPTED"
    edit(project, {"acme/__init__.py": ("(role=None)", "(role=None, limit=None)")})
    assert "public API changed: list_users" in (await verification(run).verdict()).cause


async def test_the_model_learns_only_the_criterion_and_result_of_a_hidden_check(start, example, server):
    run = start()
    verification(run).set_contract(load_contract(example), consent=True)
    looks = [
        Call("read", filePath=str(example)),
        Call("grep", pattern="ada", path=str(example.parent)),
        Call("bash", command="cat ../task/hidden/*"),
        Call("bash", command="cat ../task/solution/acme/__main__.py"),
    ]
    wrong = SOLUTION.replace("dumps(users)", "dumps([])")
    await run.ask("go", puts("acme/__main__.py", wrong), Say(*looks, Call("verify_project")), DONE)
    assert [result.status for result in run.results[1:5]] == ["refused"] * 4
    assert 'A hidden check of "--json prints the users as JSON": fail' in sent_back(run)[0]
    stored = "".join(map(repr, run.messages)).encode()
    for secret in b"json_output", b"unexpected users", b"AXTUI_CONTRACT_DIR":
        assert all(secret not in seen for seen in [stored, *(request.raw for request in server.requests)])


@needs_bubblewrap
async def test_under_isolation_a_hidden_check_can_read_its_files(start, project):
    (outside := project.parent / "task").mkdir()
    checks = {"mark": {"command": 'sh "$AXTUI_CONTRACT_DIR/grade.sh"', "hidden": True}}
    text = json.dumps({"task": "t", "criteria": [{"text": "Made", "checks": ["mark"]}], "checks": checks})
    edit(outside, {"c.json": text, "grade.sh": 'cmp made "$AXTUI_CONTRACT_DIR/wanted"', "wanted": "new"})
    run = start(isolation="workspace-write")
    verification(run).set_contract(load_contract(outside / "c.json"), consent=True)
    await run.ask("go", creates("made"))
    assert (runs(run, "mark"), await reason(run)) == (["pass"], "ACCEPTED")


async def test_failures_go_back_three_times_and_then_the_queue_pauses(checked):
    run, hold = bound(checked()), Hold()
    run.server.script(*(step for word in "abc" for step in (puts("state.txt", f"broken {word}"), DONE)))
    run.server.script(puts("state.txt", "broken d"), Say("Done.", hold))
    await run.session.submit("go")
    await run.session.submit("next")
    hold.release()
    await run.idle()
    assert (len(sent_back(run)), runs(run), run.line) == (3, ["fail"] * 4, [("next", "paused")])
    assert notes(run)[-2:] == [
        "Budget exhausted: after 3 repair rounds, health: exit 1",
        "The queue is paused: the contract is not accepted.",
    ]


async def test_the_same_failure_again_is_no_progress(checked):
    run = bound(checked())
    await run.ask("go", puts("state.txt", "broken"), DONE, creates("unrelated"), DONE)
    assert (len(sent_back(run)), await reason(run)) == (1, "NO_PROGRESS")


async def test_a_spent_budget_of_time_stops_the_model(checked, server):
    run = bound(checked(), budget={"seconds": 1e-9})
    await run.ask("go")
    assert (server.requests, await reason(run)) == ([], "BUDGET_EXHAUSTED")


async def test_a_spent_budget_of_cost_stops_the_model(checked, server):
    run = bound(checked(models={"*": {"prices": {"input": 1.0, "output": 1.0}}}), budget={"cost": 0.001})
    await run.ask("go", Say(Call("write", filePath="a", content=""), tokens=5000))
    assert (len(server.requests), await reason(run)) == (1, "BUDGET_EXHAUSTED")


async def test_a_budget_of_cost_that_cannot_be_measured_says_so(checked):
    run = bound(checked(), budget={"cost": 0.001})
    await run.session.model.describe_soon()
    await run.ask("go", creates("a"), creates("b"))
    assert ["price is unknown" in notice.text for notice in run.seen(Notice)] == [True]


async def test_a_check_that_cannot_run_is_not_the_models_to_repair(checked):
    run = bound(checked(), checks={"health": {"command": "no-such-program"}})
    await run.ask("go", creates("a"))
    assert (sent_back(run), notes(run)) == ([], ["Environment failure: health: no-such-program is not installed"])


async def test_a_question_hands_the_task_back_until_the_next_turn(checked):
    run = bound(checked())
    await run.ask("go", Say("HAND_BACK: Which of the two?"))
    assert (notes(run), runs(run)) == (["Handed back to you: the model asks: Which of the two?"], [])
    await run.ask("the first", creates("a"))
    assert await reason(run) == "ACCEPTED"


async def test_a_protected_path_is_refused_and_a_way_round_is_sent_back(checked):
    run = bound(checked(), protected_paths=["locked"])
    await run.ask("go", creates("locked"), puts("locked", "x"), DONE, Say(Call("bash", command="rm locked")))
    assert run.results[0].output == "Not allowed: the contract protects that path."
    assert "locked: a protected path changed" in sent_back(run)[0] and await reason(run) == "ACCEPTED"


async def test_a_contract_and_its_base_outlast_the_session(checked):
    run = bound(checked(), allowed_paths=["src/**"], budget={"attempts": 0})
    await run.ask("go", creates("stray"))
    await run.session.runtime.aclose()
    again = checked(resume=run.session.id)
    assert "stray: outside the allowed paths" in (await verification(again).verdict()).cause


async def test_a_correction_becomes_a_criterion_that_a_green_suite_does_not_fill(checked, server):
    run = bound(checked())
    hold = await run.start_answer()
    server.script(creates("a"), DONE)
    await run.steer("keep it short")
    assert verification(run).add_criterion().version == 2
    hold.release()
    await run.idle()
    assert any("(version 2)" in text and "c2. keep it short" in text for text in server.requests[-1].user_texts)
    assert notes(run)[-1].startswith('Handed back to you: "keep it short": it needs your sign-off')


async def test_a_revised_contract_gets_a_higher_version_and_needs_new_evidence(checked):
    run = bound(checked())
    await run.ask("go", creates("a"))
    verification(run).set_contract(replace(verification(run).contract, allowed_paths=["a"]), consent=True)
    verdict = await verification(run).verdict()
    assert (verdict.contract_version, verdict.cause) == (2, "stale: the contract has changed")


def draft(command, **rest):
    criteria = [{"text": "It exists", "checks": ["made"]}]
    return Say(json.dumps({"criteria": criteria, "checks": {"made": {"command": command}}, **rest}))


async def test_task_is_drafted_redrafted_and_approved_before_any_work(checked, server, project):
    run = checked(permission_mode="accept-edits")
    overreach = {"project_checks": False, "budget": {"attempts": 99}, "task": "nothing"}
    server.script(Say("Sure!"), draft("touch early"), draft("sh -c 'test -e made'", **overreach), creates("made"))
    await run.session.submit("/task make the file")
    run.session.approvals.answer((await run.approval()).id, "refuse", "look for the file")
    approval = await run.approval(2)
    assert "look for the file" in server.requests[-1].user_texts[0] and "test -e made" in approval.subject
    assert verification(run).contract is None
    run.session.approvals.answer(approval.id, "once")
    await run.idle()
    made = verification(run).contract
    assert (made.task, made.project_checks, made.budget.attempts) == ("make the file", True, 3)
    assert (await reason(run), (project / "early").exists()) == ("ACCEPTED", False)
    await run.ask("/task clear")
    assert verification(run).contract is None


async def test_a_contract_with_hidden_checks_may_not_lie_in_the_project(checked, project):
    checks = {"health": {"command": "true", "hidden": True}}
    edit(project, {"c.json": json.dumps({"task": "t", "criteria": [HEALTHY], "checks": checks})})
    run = checked()
    await run.ask("/task c.json")
    assert "Move it out of" in notes(run)[-1] and verification(run).contract is None
