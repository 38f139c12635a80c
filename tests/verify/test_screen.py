"""The verdict, its evidence and their keys in the real client."""

import json

import pytest

from axtui.ui.dialogs import evidence
from axtui.ui.panels import verdict
from tests.support.model_server import Say
from tests.support.terminal import CTRL_S, ENTER, ESCAPE
from tests.verify.kit import WEAKER, contract, creates, notes, puts, reason, verification
from tests.worktree.repos import write

F4, F5, F6, F7, DOWN = "\x1bOS", "\x1b[15~", "\x1b[17~", "\x1b[18~", "\x1b[B"


async def open_item(app, text):
    await app.press(F4)
    await app.shows("Save the audit bundle")
    rows = ["".join(segment.text for segment in item.row) for item in app.dialog.items]
    await app.press(DOWN * next(number for number, row in enumerate(rows) if text in row) + ENTER)


@pytest.mark.parametrize("size", [(80, 24), (160, 48)])
async def test_the_answer_keeps_its_line_and_the_live_verdict_follows_an_editor(
    checked, client, project, monkeypatch, size
):
    monkeypatch.setattr(verdict, "LOOK_SECONDS", 0.01)
    monkeypatch.setattr(verdict, "REST_PER_LOOK", 0)
    app = await client(run := checked(), size)
    await run.ask("work", creates("new.txt"), Say("My answer."))
    await app.shows("My answer.", "Checks pass (health); no criteria were set", "✓ Checks pass", "f4 evidence")
    assert "verify_project" not in app.text
    write(project, {"new.txt": "edited"})
    await app.shows("◌ Unverified", "stale: files have changed")
    write(project, {"new.txt": "new"})
    await app.shows("✓ Checks pass")


async def test_one_key_sends_the_failures_back(checked, client, server):
    app = await client(run := checked())
    await app.press(F5)
    await app.shows("There is no fresh failure to send")
    await run.ask("work", puts("state.txt", "broken [bold]"))
    await app.shows("✗ Rework required", "f5 sends it back")
    server.script(puts("state.txt", "mended"))
    await app.press(F5)
    await app.shows("✓ Checks pass")
    assert "<output>\nbroken [bold]\n</output>" in server.requests[-1].user_texts[-1]


async def test_evidence_shows_a_checks_output_and_exports_the_bundle(checked, client):
    app = await client(run := checked())
    await run.ask("work", puts("state.txt", "broken [bold]"))
    await open_item(app, "health")
    await app.shows("$ ! grep broken state.txt", "Exit code 1", "broken [bold]")
    await app.press(ESCAPE)
    await app.press(DOWN + ENTER)
    await app.shows("The audit bundle is in")
    bundle = json.loads(next(run.session.folder.glob("evidence-*.json")).read_text())
    assert (bundle["stop_reason"], bundle["task"], bundle["changed_paths"]) == (
        "REWORK_REQUIRED",
        "work",
        ["state.txt"],
    )
    await app.press("/evidence export state.txt" + ENTER)
    await app.shows("Choose another name")


async def test_a_run_shows_its_three_ids_and_offers_what_can_be_done_with_it(checked, client, monkeypatch):
    taken = []
    monkeypatch.setattr(evidence, "OFFERS", [evidence.Offer("Keep it", lambda app, each: taken.append(each))])
    app = await client(run := checked())
    await run.ask("work", creates("new.txt"))
    message = run.messages[-1]
    await open_item(app, "1 of 1 passed")
    await app.shows(f"sessionID  {run.session.id}", f"messageID  {message.id}", f"partID     {message.parts[1].id}")
    await app.press(ENTER)
    assert [each.part_id for each in taken] == [message.parts[1].id]


async def test_a_changed_test_is_approved_beside_its_diff_and_for_that_content_only(checked, client, project):
    app = await client(run := checked())
    await run.ask("work", puts("tests/test_a.py", WEAKER))
    await open_item(app, "tests/test_a.py")
    await app.shows("assert True", "approve this content")
    await app.press(ENTER)
    await app.shows("(approved)", "✓ Checks pass")
    write(project, {"tests/test_a.py": "def test_a():\n    pass\n"})
    assert await reason(run) == "HAND_BACK_TO_HUMAN"


async def test_one_key_makes_a_correction_a_criterion_which_a_sign_off_meets(checked, client, server):
    app = await client(run := checked())
    verification(run).set_contract(contract({"text": "Healthy", "checks": ["health"]}), consent=True)
    hold = await run.start_answer()
    server.script(creates("new.txt"))
    await app.press("keep it short" + CTRL_S)
    await run.until(lambda: "keep it short" in run.said)
    await app.press(F6)
    hold.release()
    await run.idle()
    await run.ask("/verify")
    await app.shows('Contract v2 adds "keep it short"', "! Handed back to you")
    await open_item(app, "keep it short")
    await app.shows("sign off for this content")
    await app.press(ENTER)
    await app.shows("✓ Accepted")


@pytest.mark.parametrize("size", [(80, 24), (160, 48)])
async def test_one_key_approves_a_plan(checked, client, server, project, size):
    app = await client(run := checked(permission_mode="accept-edits", permissions={"allow": ["bash(grep *)"]}), size)
    run.session.set_permission_mode("plan")
    await run.ask("plan it", Say("1. Add the file."))
    await app.shows("f7 approves the plan", "as a contract")
    server.script(creates("new.txt"))
    await app.press(F7)
    await app.shows("✓ Checks pass")
    assert run.session.policy.mode == "accept-edits" and "approves the plan" not in app.text


async def test_a_plan_can_be_approved_as_a_contract(checked, client, server):
    app = await client(run := checked())
    run.session.set_permission_mode("plan")
    await run.ask("plan it", Say("1. Add the file."))
    server.script(Say(json.dumps({"criteria": [{"text": "Still healthy", "checks": ["health"]}]})), creates("new.txt"))
    await app.press("/task" + ENTER)
    await app.shows("c1. Still healthy")
    run.session.approvals.answer((await run.approval()).id, "once")
    await app.shows("✓ Accepted")
    assert "1. Add the file." in server.requests[1].user_texts[0] and verification(run).contract.task == "plan it"
    assert notes(run)[-1].startswith("Accepted: 1 criterion met")
