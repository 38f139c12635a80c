import os
import tempfile

import pytest

from axtui.store.database import Database
from axtui.tools.jobs import Jobs
from axtui.verify.bench import Bench
from axtui.verify.ledger import Ledger
from axtui.worktree import Worktree
from tests.verify.kit import CHECKED, SMALL, Lab, use_this_python
from tests.worktree.repos import commit


@pytest.fixture
def checked(start, project):
    """Like `start`, in a repository that has one check."""
    commit(project, SMALL)
    return lambda **settings: start(**{"verify": CHECKED} | settings)


@pytest.fixture
async def lab(project, tmp_path, monkeypatch):
    use_this_python(monkeypatch)
    # Shared by all tests and runs: building Go's standard library takes longer than all the rest.
    monkeypatch.setenv("GOCACHE", f"{tempfile.gettempdir()}/axtui-tests-go-{os.getuid()}")
    monkeypatch.setenv("GOTOOLCHAIN", "local")
    monkeypatch.setenv("CGO_ENABLED", "0")
    monkeypatch.setenv("npm_config_update_notifier", "false")
    database, worktree, jobs = Database(tmp_path / "data"), Worktree(project), Jobs(project, tmp_path / "logs")
    yield Lab(Bench(worktree, Ledger(database, project, "ses_test")), jobs)
    await jobs.aclose()
    worktree.close()
    database.close()
