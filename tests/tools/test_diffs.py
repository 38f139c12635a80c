import random
import subprocess

import pytest

from axtui.tools.diffs import unified


@pytest.mark.parametrize("seed", range(12))
def test_git_turns_the_old_text_into_the_new_by_the_diff(project, seed):
    chance = random.Random(seed)
    variety = chance.choice([3, 100_000])
    old = [f"{chance.randrange(variety)}\n" for _ in range(chance.choice([5, 60, 1500]))]
    new = list(old)
    for _ in range(8):
        at = chance.randrange(len(new) + 1)
        new[at : at + chance.randrange(3)] = chance.sample(old, chance.randrange(3))
    before, after = "".join(old)[: chance.choice([None, -1])], "".join(new) + chance.choice(["x", "x\n"])
    (project / "f").write_text(before)
    subprocess.run(["git", "apply"], input=unified("f", before, after).text.encode(), cwd=project, check=True)
    assert (project / "f").read_text() == after


def test_scattered_changes_in_a_long_file_stay_small():
    old = [f"line {number}\n" for number in range(30_000)]
    new = [line + "added\n" * (number % 100 == 0) for number, line in enumerate(old)]
    diff = unified("f", "".join(old), "".join(new))
    assert (diff.added, diff.removed) == (300, 0)
