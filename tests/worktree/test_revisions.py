import pytest

from axtui.errors import NotFound
from axtui.worktree import current_branch
from tests.worktree.repos import changed, commit, git, settle_index, write


async def test_a_branch_is_compared_with_where_it_left_the_default(tree, project):
    commit(project, {"a": "1\n", "b": "2\n"})
    start = git(project, "rev-parse", "HEAD")
    git(project, "switch", "-qc", "feature/x")
    commit(project, {"a": "3\n"})
    assert await tree.is_clean()
    write(project, {"c": "new\n"})

    assert not await tree.is_clean()
    assert await tree.merge_base() == (start, "main")
    base = await tree.revision("HEAD~")
    assert base.head == start
    assert await changed(tree, base) == {"a": "modified", "c": "added"}
    async with tree.materialised(base) as copy:
        assert {file.name: file.read_text() for file in copy.iterdir()} == {"a": "1\n", "b": "2\n"}
    for wrong in ("nothing", "--all", ""):
        with pytest.raises(NotFound, match="names no commit"):
            await tree.resolve(wrong)
    assert current_branch(project / "below") == "feature/x"
    git(project, "switch", "-q", "--detach", start)
    assert current_branch(project) == start[:7]


async def test_a_folder_without_git_has_no_revisions(tree, project):
    assert (await tree.is_repository(), await tree.merge_base(), current_branch(project)) == (False, None, None)
    with pytest.raises(NotFound, match="not in a git repository"):
        await tree.revision("HEAD")


@pytest.mark.parametrize("attributes", ["", "*.txt text eol=crlf\n"])
async def test_converted_line_endings_are_no_change(tree, project, as_if_large, attributes):
    commit(project, {".gitattributes": attributes})
    git(project, "config", "core.autocrlf", "false" if attributes else "true")
    commit(project, {"same.txt": "a\r\nb\r\n", "edited.txt": "a\r\nb\r\n"})
    settle_index(project)
    before = await tree.snapshot()
    assert await tree.is_clean()
    write(project, {"edited.txt": "a\r\nc\r\n"})

    (diff,) = await tree.diffs(await tree.changes(await tree.revision("HEAD"), await tree.snapshot()))
    assert (diff.change.path, diff.added, diff.removed) == ("edited.txt", 1, 1)
    assert await tree.read(before, "edited.txt") == b"a\r\nb\r\n"


async def test_line_endings_are_a_change_where_git_converts_nothing(tree, project):
    commit(project, {"a": "1\n"})
    write(project, {"a": "1\r\n"})
    assert not await tree.is_clean()


async def test_a_filtered_file_keeps_its_own_bytes_and_is_no_change(tree, project, as_if_large):
    commit(project, {".gitattributes": "*.up filter=up\n"})
    git(project, "config", "filter.up.clean", "tr a-z A-Z")
    commit(project, {"a.up": "lower"})
    settle_index(project)
    assert await tree.is_clean()
    before = await tree.snapshot()
    write(project, {"a.up": "other"})
    assert not await tree.is_clean()
    assert await tree.read(before, "a.up") == b"lower"


async def test_submodules_subfolders_and_sparse_checkouts_are_clean(open_tree, tree, project):
    commit(project / "app/module", {"m": "1"})
    commit(project, {"app/a": "1", "far/b": "2"})
    git(project, "sparse-checkout", "set", "app")
    inner = open_tree(project / "app")
    assert await tree.is_clean() and await inner.is_clean()
    commit(project / "app/module", {"m": "2"})
    assert await changed(inner, await inner.revision("HEAD")) == {"module/m": "modified"}
