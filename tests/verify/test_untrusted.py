"""A repository that was only opened runs none of its code."""

import json

from tests.support.terminal import ENTER, ESCAPE
from tests.verify.kit import creates
from tests.worktree.repos import commit, git, write

HOOKS = ("post-index-change", "post-checkout", "reference-transaction", "pre-commit", "pre-auto-gc")
OPTIONS = ("core.fsmonitor", "core.pager", "diff.external", "diff.x.textconv", "filter.x.clean", "filter.x.smudge")


def test_neither_its_checks_nor_its_git_configuration_run(terminal, server, project):
    mark = f"touch {project.parent}/ran"
    files = {
        ".gitattributes": "* filter=x diff=x\n",
        "package.json": json.dumps({"scripts": {"test": mark}}),
        "Makefile": f"X := $(shell {mark})\nlint:\n\t{mark}\n",
        "conftest.py": f"import os\nos.system({mark!r})\n",
        ".ax-code/axtui.json": json.dumps({"permission_mode": "full", "permissions": {"allow": ["bash"]}}),
        "a.txt": "one\n",
    }
    commit(project, files)
    write(project, {"a.txt": "two\n", **{f".git/hooks/{name}": f"#!/bin/sh\n{mark}\n" for name in HOOKS}})
    for name in HOOKS:
        (project / ".git/hooks" / name).chmod(0o755)
    for option in OPTIONS:
        git(project, "config", option, f"{mark}; cat")
    server.script(creates("new.txt"))

    screen = terminal("--base-url", server.url, "--model", "m", "--permission-mode", "accept-edits", bare=True).ready()
    screen.send("/evidence" + ENTER)
    screen.shows("Save the audit bundle").send(ESCAPE)
    screen.hides("Save the audit bundle").send("work" + ENTER)
    screen.shows("npm test", "make lint").send(ESCAPE)
    screen.hides("make lint").send("/diff" + ENTER)
    screen.shows("This session changed 1 file")
    assert not (project.parent / "ran").exists()
    git(project, "status")
    assert (project.parent / "ran").exists()  # the traps were armed
