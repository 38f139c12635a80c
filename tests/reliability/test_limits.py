"""Input far past what anyone brings is refused or cut, and the session goes on."""

import pytest

from axtui.runtime.export import export
from tests.support.model_server import Call, Say
from tests.support.terminal import ENTER

DEEP = 20_000


async def test_calls_that_are_nested_or_sized_past_all_reason_get_results(start, project):
    run = start(permission_mode="ask", permissions={"allow": ["bash(echo *)"], "deny": ["read(*.pem)"]}, attended=False)
    (project / "a.ipynb").write_text("[" * DEEP)
    calls = [
        Call("read", raw='{"filePath": ' + "[" * DEEP + "]" * DEEP + "}"),
        Call("batch", raw='{"calls": [{"tool": "read", "parameters": ' + '{"a":' * DEEP + "1" + "}" * DEEP + "}]}"),
        Call("read", filePath="a/" * DEEP),
        Call("read", filePath="a\0b"),
        Call("notebook_edit", filePath="a.ipynb", mode="delete", cell=0),
        Call("glob", pattern="{a," * DEEP),
        Call("grep", pattern="(" * DEEP + ")" * DEEP),
        Call("bash", command="echo " + "$(" * DEEP + ")" * DEEP),
        Call("bash", command="echo " + "a " * 200_000),
        Call("bash", command="env " * DEEP + "echo"),
    ]
    for call in calls:
        await run.ask("work", Say(call))
        assert run.messages[-1].text == "ok", call.arguments[:60]
    assert [
        (result.name, result.output[:80])
        for result in run.results
        if result.status == "ok" or "Internal" in result.output
    ] == []
    assert export(run.session.database, run.session.id, "markdown")


@pytest.mark.parametrize("mark", ["> ", "- ", "[", "*a ", "`a", "|"])
async def test_markdown_that_is_nested_past_all_reason_is_shown(start, client, server, mark):
    app = await client(start())
    server.script(Say(mark * DEEP + "\n\nthe end"))
    await app.press(f"work{ENTER}")
    await app.shows("the end")
