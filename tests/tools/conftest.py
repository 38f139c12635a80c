import json

import pytest

from axtui.tools.base import Context
from axtui.tools.builtin import builtin_tools
from axtui.tools.workspace import Workspace


@pytest.fixture
async def workspace(project, tmp_path):
    workspace = Workspace(project, tmp_path.resolve() / "scratch", hidden_variables={"SECRET_KEY"})
    yield workspace
    await workspace.aclose()


@pytest.fixture
def tools():
    return {tool.name: tool for tool in builtin_tools()}


@pytest.fixture
def call(workspace, tools):
    """Runs a tool as the dispatcher does, without a policy."""

    async def call(name, context=None, **given):
        tool, context = tools[name], context or Context(workspace)
        arguments = tool.parse(json.dumps(given))
        tool.accesses(arguments, context)
        return await tool.run(arguments, context)

    return call
