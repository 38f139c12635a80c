import pytest

from axtui.config.settings import PermissionRules
from axtui.permissions.policy import Policy


@pytest.fixture
def outside(tmp_path):
    folder = tmp_path.resolve() / "outside"
    folder.mkdir()
    (folder / "notes").touch()
    return folder


@pytest.fixture
def policy(project, outside, tmp_path):
    """Makes a policy for a project with a secret, a .git folder and a link that leads outside."""
    for name in "src", ".git", "private":
        (project / name).mkdir()
    for name in ".env", "README.md", "src/a.py", "private/key":
        (project / name).touch()
    (project / "link").symlink_to(outside)
    return lambda mode="ask", **rules: Policy(project, mode, PermissionRules(**rules), tmp_path / "scratch")
