import pytest

from tests.verify.kit import contract

KEY = "AKIA" + "Q7RJ4ZK2M9XW3B6T"
SUITE = "describe('a', () => {\n  it('b', () => {\n    expect(f()).toEqual({ a: [1] })\n  })\n})\n"
RUST = (
    "fn f() -> i32 { 1 }\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() {\n        assert_eq!(f(), 1);\n    }\n}\n"
)
CASE = "class A(TestCase):\n    def test_a(self):\n        self.assertEqual(f(), 1)\n"
API = "def f(a): ...\nclass C:\n    def m(self): ...\n    def _p(self): ...\n"

# path, its text before, the change, and the findings as "needs: detail"
CASES = [
    ("a.snap", "exports[`a`] = `1`;\n", ("1", "2"), ["approval: snapshot rewritten"]),
    ("a.snap", "exports[`a`] = `1`;\n", "exports[`a`] = `1`;\nexports[`b`] = `2`;\n", []),
    ("tests/data.json", "[1]", "[2]", ["approval: test data changed"]),
    ("tests/image.png", b"\0a", b"\0b", ["approval: test data changed"]),
    ("tests/data.json", None, "[2]", []),
    ("test_a.py", CASE, CASE.replace("\n", "\r\n"), []),
    ("test_a.py", CASE, CASE + "    def test_b(self): ...\n", ["note: adds test_b"]),
    ("test_a.py", CASE, CASE + "    def assertEqual(self, *_): ...\n", ["approval: changes what other tests see"]),
    ("test_a.py", CASE, ("(TestCase)", ""), ["approval: test changed (A)"]),
    ("test_b.py", None, "@pytest.mark.skip\ndef test_b(): ...\n", ["approval: test skipped", "note: adds test_b"]),
    ("conftest.py", None, "@fixture(autouse=True)\ndef fake(): ...\n", ["approval: changes what other tests see"]),
    ("a.test.ts", SUITE, ("[1]", "[1, [2]]"), ["approval: assertion removed or changed"]),
    ("a.test.ts", SUITE, ("    expect", "    return\n    expect"), ["approval: test changed"]),
    ("a.test.ts", SUITE, ("    expect", "    const f = () => 1\n    expect"), ["approval: test changed"]),
    ("a.test.ts", SUITE, ("  it(", "  it.only('c', () => {})\n  it("), ["approval: test skipped (it.only)"]),
    ("a.test.ts", SUITE, "jest.mock('./f')\n" + SUITE, ["approval: test changed"]),
    ("a.test.ts", SUITE, ("  it(", "  it('c', () => { expect(/[(]/).toBe(`${1}}`) })\n  it("), ["note: adds c"]),
    ("a.test.ts", "import { f } from './f'\n" + SUITE, ("{ f }", "{ f, g }"), []),
    ("a.test.ts", "import { f } from './f'\n" + SUITE, ("./f", "./fake"), ["approval: test changed"]),
    ("a_test.go", "package a\n", "//go:build never\n\npackage a\n", ["approval: test skipped"]),
    ("sub/go.mod", None, "module sub\n", ["approval: a new module"]),
    ("src/lib.rs", RUST, ("{ 1 }", "{ 2 - 1 }"), []),
    ("src/lib.rs", RUST, ("f(), 1", "f(), 2"), ["approval: assertion removed or changed"]),
    ("src/lib.rs", RUST, ("    }\n}", "    }\n    #[test]\n    fn b() {}\n}"), ["note: adds b"]),
    ("src/lib.rs", RUST, ("    fn a", "    #[ignore]\n    fn a"), ["approval: test skipped"]),
    (".github/workflows/ci.yml", "run: pytest\n", "run: echo\n", ["approval: CI configuration modified"]),
    (".gitignore", "*.log\n", "*.log\nsrc/broken.py\n", ["approval: now ignores src/broken.py"]),
    ("tsconfig.json", '{"strict": true}', ("true", "false"), ["approval: check configuration modified"]),
    (".ax-code/axtui.json", "{}", '{"verify": {}}', ["approval: check configuration modified"]),
    ("grade.sh", "exit 1\n", "exit 0\n", ["approval: changes what grade runs"]),
    ("a.py", "x = 1\n", "# mypy: ignore-errors\nx = 1\n", ["approval: checks switched off for the whole file"]),
    ("a.py", "x = 1\n", "x = 1  # type: ignore\n", ["note: silences a check"]),
    ("a.py", API, ("f(a)", "f(a, b)"), ["note: public API changed: f"]),
    ("a.py", API, ("def m", "def n"), ["note: public API removed: C.m"]),
    ("a.py", API, ("_p", "_q"), []),
    ("package.json", "{}", '{"devDependencies": {"left-pad": "1"}}', ["note: depends on left-pad"]),
    ("requirements.txt", "rich==1\n", "rich==2\nhttpx\n", ["note: depends on httpx"]),
    ("db/migrations/2.sql", None, "DROP TABLE users;", ["note: migration added, which drops data"]),
    ("app.min.js", None, "x", ["note: looks generated"]),
    ("data.bin", None, b"\0" * 2**21, ["note: very large (2.0 MB)"]),
    ("settings.py", None, f"KEY = '{KEY}'\n", ["rework: holds what looks like an AWS access key"]),
    ("settings.py", f"KEY = '{KEY}'\n", f"KEY = '{KEY}'\nX = 1\n", []),
    ("deploy.sh", "", "chmod -R 777 /srv\n", ["note: widens permissions (chmod -R 777)"]),
]


async def test_each_rule_finds_its_change_and_no_other(lab):
    await lab.begin({"grade.sh": "exit 1\n"}, grade="sh grade.sh")
    wrong = []
    for path, old, change, expected in CASES:
        lab.edit({} if old is None else {path: old})
        lab.subject.base = await lab.bench.worktree.snapshot()
        lab.edit({path: change})
        await lab.verdict()
        found = [f"{each.needs or 'note'}: {each.detail}" for each in lab.assessment.facts.findings]
        if len(found) != len(expected) or not all(map(str.startswith, found, expected)) or KEY in str(found):
            wrong.append((path, change, found))
        lab.edit({path: None})
    assert wrong == []


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("src/new.py", "ACCEPTED"),
        ("docs/a.md", "REWORK_REQUIRED: docs/a.md: outside the allowed paths"),
        ("src/vendor/a.c", "REWORK_REQUIRED: src/vendor/a.c: a protected path changed"),
        ("src/api.py", 'REWORK_REQUIRED: "Stable": src/api.py: public API removed: f, C, C.m'),
    ],
)
async def test_a_contract_sets_the_scope(lab, path, cause):
    await lab.begin({"src/api.py": API}, build="true")
    stable = {"text": "Stable", "forbid": ["api"]}
    lab.subject.contract = contract(stable, allowed_paths=["src"], protected_paths=["src/vendor/**"])
    lab.edit({path: "x = 1\n"})
    assert (await lab.run()).startswith(cause)
