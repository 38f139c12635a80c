import json
import subprocess
from dataclasses import asdict, replace

import pytest

from axtui.errors import AxtuiError, Conflict, Invalid, NotFound
from axtui.features.skills.candidates import SkillCandidates
from axtui.features.skills.proposals import Citation, read_proposal, read_validation
from axtui.runtime.fork import fork
from tests.support.model_server import Say
from tests.support.skills import CHECKS, FILES, TEXTS, called, citation, json_file, proposal, skill, verified
from tests.support.terminal import AXTUI
from tests.worktree.repos import commit, git, write

NAME = TEXTS["name"]
FILE = f".ax-code/skill/{NAME}/SKILL.md"
IDS = {"sessionID": "ses_1", "messageID": "msg_1", "partID": "prt_1"}


@pytest.fixture
def begin(start, project):
    commit(project, FILES)
    return lambda **options: start(verify={"checks": CHECKS, "auto": False}, **options)


@pytest.fixture
async def run(begin):
    return begin()


@pytest.fixture
def candidates(run):
    return SkillCandidates(run.session.runtime)


@pytest.fixture
def validated(begin, run, candidates):
    async def validated():
        await candidates.propose(proposal(await verified(run)))
        other = begin()
        await candidates.validate(NAME, await verified(other))
        return other

    return validated


async def test_the_command_line_from_proposal_to_retirement(begin, run, server, project, tmp_path):
    def axtui(*arguments, code=0):
        asked = len(server.requests)
        done = subprocess.run([AXTUI, "skill", *map(str, arguments)], cwd=project, capture_output=True, text=True)
        assert (done.returncode, len(server.requests)) == (code, asked), done.stderr
        return done.stderr if code else done.stdout

    first, other = await verified(run, "tests"), begin()
    await other.ask("/verify types")
    axtui("candidate", "propose", "--proposal", json_file(tmp_path, **TEXTS, evidence=asdict(first)))
    assert "not validated" in axtui("candidate", "promote", NAME, code=1)
    axtui("candidate", "validate", NAME, "--proposal", json_file(tmp_path, evidence=asdict(citation(other.session))))
    shown = axtui("candidate", "show", NAME)
    assert TEXTS["procedure"] in shown and "tests: 1 passed" in shown and first.partID in shown
    await run.ask()
    before = server.requests[-1].system
    assert (NAME in before, git(project, "status", "--porcelain")) == (False, "")

    assert FILE in axtui("candidate", "promote", NAME)
    assert json.loads(axtui("list", "--json"))[0]["path"] == str(project / FILE)
    assert TEXTS["procedure"] in (await called(run, "skill", name=NAME)).output
    assert server.requests[-1].system.endswith(f"- {NAME}: {TEXTS['description']}")

    axtui("candidate", "retire", NAME)
    assert axtui("candidate", "list").split()[:2] == [NAME, "retired"]
    await run.ask()
    assert (server.requests[-1].system, (project / FILE).parent.exists()) == (before, False)


async def refused(candidates, evidence, reason):
    with pytest.raises(AxtuiError, match=reason):
        await candidates.propose(proposal(evidence))
    assert candidates.all() == []


async def test_a_sentence_shell_output_and_the_call_are_no_evidence(run, candidates):
    await run.ask("work", Say("All tests pass."))
    answer = run.messages[-1]
    await refused(candidates, Citation(run.session.id, answer.id, answer.parts[0].id), "not a tool's result")
    assert (await called(run, "bash", command=CHECKS["tests"]["command"])).status == "ok"
    await refused(candidates, citation(run.session, "bash"), "is a bash result")
    await verified(run)
    asking = next(message for message in reversed(run.messages) if message.calls)
    await refused(candidates, Citation(run.session.id, asking.id, asking.calls[0].id), "not a tool's result")


async def test_the_run_must_have_passed_and_executed_tests_or_types(run, candidates, project):
    await refused(candidates, await verified(run, "lint"), "neither tests nor a type check")
    commit(project, {"run.sh": "if\n", "test_sum.py": ""})
    await refused(candidates, await verified(run, "types"), "did not succeed")
    await refused(candidates, await verified(run, "tests"), "did not succeed")


async def test_the_revision_must_be_current_and_clean(run, candidates, project):
    clean = await verified(run)
    write(project, {"proposal.json": "{}"})
    await refused(candidates, clean, "not clean: proposal.json")
    dirty = await verified(run)
    (project / "proposal.json").unlink()
    await refused(candidates, dirty, "was on uncommitted changes")
    commit(project)
    await refused(candidates, clean, "HEAD is now")


async def test_it_needs_a_repository_with_a_commit(start, project):
    candidates = SkillCandidates(start().session.runtime)
    await refused(candidates, Citation(**IDS), "not in a repository")
    git(project, "init", "-q")
    await refused(candidates, Citation(**IDS), "has no commit")


async def test_ids_must_name_a_standing_result_of_this_project(run, candidates, project):
    good, runtime = await verified(run), run.session.runtime
    await refused(candidates, replace(good, sessionID="x"), "no session x")
    await refused(candidates, replace(good, messageID="x"), "no message x")
    await refused(candidates, replace(good, partID="x"), "no part x")
    await refused(candidates, replace(good, sessionID=runtime.sessions.create(project.parent).id), "belongs to")
    await run.ask("/undo")
    await refused(candidates, good, "or it was undone")


async def test_a_forks_copy_is_no_evidence_but_its_own_run_is(begin, run, candidates):
    original = await verified(run)
    copy = begin(resume=fork(run.session.database, run.session.id))
    await refused(candidates, citation(copy.session), "a fork's copy")
    await candidates.propose(proposal(original))
    with pytest.raises(Invalid, match="a fork's copy"):
        await candidates.validate(NAME, citation(copy.session))
    assert (await candidates.validate(NAME, await verified(copy))).status == "validated"


async def test_a_run_inside_a_batch_counts(run, candidates):
    batch = await called(run, "batch", calls=[{"tool": "verify_project", "parameters": {"checks": ["types"]}}])
    evidence = replace(citation(run.session, "batch"), partID=batch.children[0].result.id)
    assert (await candidates.propose(proposal(evidence))).source.checks == ["types: passed"]


async def test_validation_needs_another_sessions_success_at_the_same_revision(begin, run, candidates, project):
    await candidates.propose(proposal(await verified(run)))
    other = begin()
    with pytest.raises(Invalid, match="another session"):
        await candidates.validate(NAME, await verified(run))
    with pytest.raises(Invalid, match="neither tests"):
        await candidates.validate(NAME, await verified(other, "lint"))
    commit(project)
    later = await verified(other)
    with pytest.raises(Conflict, match="is from revision"):
        await candidates.validate(NAME, later)
    git(project, "reset", "-q", "--hard", "HEAD~")
    with pytest.raises(Conflict, match="was on revision"):
        await candidates.validate(NAME, later)
    assert candidates.get(NAME).status == "proposed"


@pytest.mark.parametrize("since", ["not clean", "HEAD is now", "evidence of add-sum no", "validation of add-sum no"])
async def test_promotion_checks_the_evidence_again(validated, run, candidates, project, since):
    other = await validated()
    if since == "not clean":
        write(project, {"run.sh": "false\n"})
    elif since == "HEAD is now":
        commit(project)
    else:
        await (run if since.startswith("evidence") else other).ask("/undo")
    with pytest.raises(Conflict, match=since):
        await candidates.promote(NAME)
    assert (candidates.get(NAME).status, (project / ".ax-code").exists()) == ("validated", False)


async def test_promotion_never_replaces_or_hides_a_skill(validated, candidates, project, home):
    commit(project, {FILE: "---\nbroken, but mine"})
    await validated()
    with pytest.raises(Conflict, match="already exists"):
        await candidates.promote(NAME)
    skill(home, NAME)
    with pytest.raises(Conflict, match="already a skill"):
        await candidates.promote(NAME)
    assert (candidates.get(NAME).status, (project / FILE).read_text()) == ("validated", "---\nbroken, but mine")


@pytest.mark.parametrize("linked", [".ax-code", ".ax-code/skill", f".ax-code/skill/{NAME}", FILE])
async def test_promotion_writes_through_no_link(validated, candidates, project, tmp_path, linked):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (project / linked).parent.mkdir(parents=True, exist_ok=True)
    (project / linked).symlink_to(elsewhere / "new.md" if linked == FILE else elsewhere)
    commit(project)
    await validated()
    with pytest.raises(Conflict, match="already exists" if linked == FILE else f"{linked} is a symbolic link"):
        await candidates.promote(NAME)
    assert (candidates.get(NAME).status, list(elsewhere.iterdir())) == ("validated", [])


async def test_retiring_removes_only_its_own_unchanged_file(validated, candidates, project, tmp_path):
    await validated()
    await candidates.promote(NAME)
    file = project / FILE
    written = file.read_text()
    with pytest.raises(Conflict, match="already promoted"):
        await candidates.promote(NAME)
    file.write_text(written + "My own step.\n")
    with pytest.raises(Conflict, match="has been edited"):
        candidates.retire(NAME)
    assert (candidates.get(NAME).status, file.read_text()) == ("promoted", written + "My own step.\n")

    file.write_text(written)
    file.parent.rename(tmp_path / "moved")
    file.parent.symlink_to(tmp_path / "moved")
    with pytest.raises(Conflict, match="symbolic link"):
        candidates.retire(NAME)
    file.parent.unlink()
    (tmp_path / "moved").rename(file.parent)

    write(file.parent, {"notes.md": "mine"})
    assert candidates.retire(NAME).status == "retired"
    assert [path.name for path in file.parent.iterdir()] == ["notes.md"]
    file.write_text(written)
    candidates.retire(NAME)
    assert file.exists()


async def test_a_name_is_free_again_once_retired(validated, run, candidates, project):
    await validated()
    again = proposal(citation(run.session), procedure="Better.")
    with pytest.raises(Conflict, match="already validated"):
        await candidates.propose(again)
    await candidates.promote(NAME)
    (project / FILE).unlink()
    candidates.retire(NAME)
    with pytest.raises(Conflict, match="already retired"):
        await candidates.promote(NAME)
    assert (await candidates.propose(again)).validation is None
    with pytest.raises(NotFound, match='did you mean "add-sum"'):
        candidates.get("add-sun")


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"name": "../out"}, "lower-case letters"),
        ({"name": "a" * 65}, "may have 64"),
        ({"description": "a" * 1025}, "may have 1,024"),
        ({"applicability": "a" * 4001}, "may have 4,000"),
        ({"procedure": "a" * 32_001}, "may have 32,000"),
        ({"procedure": " "}, "procedure is empty"),
        ({"procedure": "a\0"}, "NUL"),
        ({"evidence": "All tests pass."}, "evidence: "),
        ({"evidence": {"sessionId": "a"}}, 'did you mean "sessionID"'),
    ],
)
def test_a_bad_proposal_is_refused_with_its_cause(tmp_path, change, reason):
    with pytest.raises(Invalid, match=f"given.json: .*{reason}"):
        read_proposal(json_file(tmp_path, **TEXTS | {"evidence": IDS} | change))


def test_the_forms_that_the_files_may_take(tmp_path):
    steps = {"procedure": ["Write the test.", "Make it pass."]}
    proposed = read_proposal(json_file(tmp_path, **TEXTS | steps, evidence=IDS))
    assert proposed == proposal(Citation(**IDS))
    other = IDS | {"sessionID": "ses_2"}
    for fields in other, {"evidence": other}, {**TEXTS, "evidence": other}:
        assert read_validation(json_file(tmp_path, **fields), proposed) == Citation(**other)
    with pytest.raises(Invalid, match="another procedure"):
        read_validation(json_file(tmp_path, procedure="Else.", evidence=other), proposed)
