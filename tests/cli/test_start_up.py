"""Start-up time is mostly imports, so these count them."""

import sys

import pytest

from tests.support.model_server import Say
from tests.support.terminal import ENTER

LIST_MODULES = "import sys, axtui.cli\ntry: axtui.cli.main()\nfinally: print(*sys.modules, file=open('modules', 'w'))"
HEAVY = {"pydantic", "markdown_it", "pygments.lexers", "mcp", "rgapi", "tree_sitter", "uvicorn", "genai_prices"}


def modules_at_exit(screen, project):
    screen.send(f"/quit{ENTER}")
    assert screen.exit_code() == 0
    return set((project / "modules").read_text().split())


@pytest.mark.parametrize("resumed", [False, True])
def test_the_client_opens_without_the_heavy_libraries(terminal, server, project, resumed):
    if resumed:
        server.script(Say("plain words"))
        terminal("work").shows("plain words").hides("Working").close()
    screen = terminal(*["--continue"] * resumed, program=(sys.executable, "-c", LIST_MODULES)).ready()
    modules = modules_at_exit(screen.shows("plain words" if resumed else "Ask for a change"), project)
    assert "textual.app" in modules
    assert modules & {*HEAVY, "httpx", "axtui.verify.bench"} == set()
