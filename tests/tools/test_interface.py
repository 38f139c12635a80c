import json
import subprocess
import sys

import pytest

from axtui.tools.base import ToolError


def test_the_tools_have_their_public_names_and_lanes(tools):
    assert {name: list(tool.parameters["properties"]) for name, tool in tools.items()} == {
        "read": ["filePath", "offset", "limit"],
        "glob": ["pattern", "path"],
        "grep": ["pattern", "path", "include"],
        "edit": ["filePath", "oldString", "newString", "replaceAll"],
        "write": ["filePath", "content"],
        "bash": ["command", "timeout", "background"],
        "bash_output": ["id", "wait"],
        "bash_input": ["id", "text", "close"],
        "bash_kill": ["id"],
    }
    assert {name for name, tool in tools.items() if tool.read_only} == {"read", "glob", "grep", "bash_output"}


def test_null_is_accepted_for_every_optional_argument_but_not_offered(tools):
    for tool in tools.values():
        schema = tool.parameters
        assert "anyOf" not in json.dumps(schema)
        tool.parse(json.dumps({name: "x" if name in schema["required"] else None for name in schema["properties"]}))


@pytest.mark.parametrize(
    "raw", ["", "[]", '{"path": "a"}', '{"filePath": "a", "offset": -1}', '{"filePath": "\\ud800"}']
)
def test_bad_arguments_say_what_the_tool_takes(tools, raw):
    with pytest.raises(ToolError, match="filePath, offset, limit"):
        tools["read"].parse(raw)


def test_heavy_libraries_load_on_first_use(project):
    script = """
import sys, pathlib
from axtui.config.settings import PermissionRules
from axtui.permissions.access import RunCommand
from axtui.permissions.policy import Policy
from axtui.tools.builtin import builtin_tools
[tool.parameters for tool in builtin_tools()]
rules = PermissionRules(allow=["edit(src/*.py)", "bash(ls *)"], deny=["webfetch"])
print(Policy(pathlib.Path(), "full", rules, pathlib.Path()).judge("bash", [RunCommand("ls")]).action)
print(*sorted({"rgapi", "tree_sitter", "wcmatch", "difflib"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=project, text=True).split() == ["allow"]
