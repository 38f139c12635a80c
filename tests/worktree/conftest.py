import pytest

from axtui.worktree import Worktree, scanner


@pytest.fixture
def open_tree():
    opened = []

    def open_tree(folder):
        opened.append(Worktree(folder))
        return opened[-1]

    yield open_tree
    for each in opened:
        each.close()


@pytest.fixture
def tree(open_tree, project):
    return open_tree(project)


@pytest.fixture
def as_if_large(monkeypatch):
    """A few files take the ways of a large repository: the user's index is asked, and they form a base."""
    monkeypatch.setattr(scanner, "MANY_FILES", 1)
    monkeypatch.setattr(scanner, "REST_NS", 0)
