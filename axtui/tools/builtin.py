"""The tools that every session has."""

from typing import Any

from axtui.tools.base import Tool
from axtui.tools.bash import Bash, BashInput, BashKill, BashOutput
from axtui.tools.edit import Edit, Write
from axtui.tools.read import Read
from axtui.tools.search import Glob, Grep


def builtin_tools() -> list[Tool[Any]]:
    return [Read(), Glob(), Grep(), Edit(), Write(), Bash(), BashOutput(), BashInput(), BashKill()]
