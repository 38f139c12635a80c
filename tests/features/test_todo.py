from axtui.features.toolkit.todo import Todo
from tests.support.model_server import Call, Say


def todo(**statuses):
    return Say(Call("todo", todos=[{"content": text, "status": status} for text, status in statuses.items()]))


def checklist(run):
    return {item.content: item.status for item in run.session.feature(Todo).items}


async def test_the_latest_valid_list_stands_also_after_a_restart(start):
    run = start(permission_mode="plan")
    latest = {"read": "completed", "fix": "in_progress", "drop": "cancelled"}
    await run.ask("work", todo(read="in_progress"), todo(**latest), todo(fix="nearly"))
    assert [result.status for result in run.results] == ["ok", "ok", "error"]
    assert run.results[1].summary == "1 of 2 done"
    await run.session.runtime.close_session(run.session)
    assert checklist(start(resume=run.session.id)) == latest


async def test_it_goes_back_and_forth_with_undo_and_redo(start):
    run = start()
    await run.ask("one", todo(fix="pending"))
    await run.ask("two", todo(fix="in_progress"), todo(fix="completed"))
    await run.ask("/undo")
    assert checklist(run) == {"fix": "pending"}
    await run.ask("/redo")
    assert checklist(run) == {"fix": "completed"}


async def test_the_model_is_reminded_of_open_items_once_after_a_compaction(start, server):
    run = start()
    await run.ask("one", todo(fix="pending"), Say("Long. " * 2000))
    await run.ask("/compact", Say("A summary."))
    await run.ask("two", Say(Call("glob", pattern="*")))
    assert sum("- (pending) fix" in text for text in server.requests[-1].user_texts) == 1
