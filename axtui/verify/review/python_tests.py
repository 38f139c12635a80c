"""Whether a Python test file only gained tests, judged on its syntax tree so that layout and comments are free."""

import ast
import re
import warnings
from collections.abc import Callable, Sequence

from axtui.verify.review.files import File

Function = ast.FunctionDef | ast.AsyncFunctionDef

# Runners act on these names unasked, so adding one changes tests that were already there.
_ACTS_ON_OTHERS = re.compile(
    r"pytest_\w+|pytestmark|collect_ignore\w*|load_tests|__\w+__|(?i:(?:async)?(?:set_?up|tear_?down)\w*)"
    r"|run|fail|assert[A-Z]\w*"
)
_HARMLESS_CALLS = re.compile(r"sys\.path\.(?:insert|append)\(|(?:unittest|pytest)\.main\(")


def parse(source: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return None


def weakening(file: File) -> str:
    old, new = parse(file.old), parse(file.new)
    if old is None or new is None:
        return "test changed" if file.old else ""
    if file.change.old is None and file.name not in ("conftest.py", "__init__.py"):
        patches = (each for each in new.body if isinstance(each, ast.Assign) and _is_patch(each))
        return next((f"changes what other tests see ({_shown(each)})" for each in patches), "")
    return _body_change(old.body, new.body)


def _body_change(old: list[ast.stmt], new: list[ast.stmt]) -> str:
    """Of a module or a class."""
    used = {node.id for statement in old for node in ast.walk(statement) if isinstance(node, ast.Name)}
    still_used = {node.id for statement in new for node in ast.walk(statement) if isinstance(node, ast.Name)}
    old, waiting = _statements(old), dict[str, list[ast.stmt]]()
    for statement in _statements(new):
        waiting.setdefault(_identity(statement), []).append(statement)
    for statement in old:
        if same := waiting.get(_identity(statement)):
            if problem := _change(statement, same.pop(0)):
                return problem
        elif not isinstance(statement, ast.Import | ast.ImportFrom) or still_used & set(_bound(statement)):
            return f"test code changed ({_shown(statement)})"
    taken = used | {name for statement in old for name in _bound(statement)}
    extra = (statement for statements in waiting.values() for statement in statements)
    return next((f"changes what other tests see ({_shown(each)})" for each in extra if not _is_apart(each, taken)), "")


def _statements(body: list[ast.stmt]) -> list[ast.stmt]:
    """Without docstrings, and with one name to an import."""
    flat: list[ast.stmt] = []
    for each in body:
        if isinstance(each, ast.Import):
            flat += [ast.Import([name]) for name in each.names]
        elif isinstance(each, ast.ImportFrom):
            flat += [ast.ImportFrom(each.module, [name], each.level) for name in each.names]
        elif not (isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant)):
            flat.append(each)
    return flat


def _identity(statement: ast.stmt) -> str:
    return statement.name if isinstance(statement, Function | ast.ClassDef) else ast.dump(statement)


def _change(old: ast.stmt, new: ast.stmt) -> str:
    if isinstance(old, ast.ClassDef) and isinstance(new, ast.ClassDef):
        before, after = ([*map(ast.dump, each.bases + each.decorator_list + each.keywords)] for each in (old, new))
        return _body_change(old.body, new.body) if before == after else f"test changed ({old.name})"
    if not (isinstance(old, Function) and isinstance(new, Function)):
        return "" if ast.dump(old) == ast.dump(new) else f"test changed ({_shown(old)})"
    old_body, new_body = _statements(old.body), _statements(new.body)
    asserted = {ast.dump(node) for node in ast.walk(new) if _is_assertion(node)}
    if any(_is_assertion(node) and ast.dump(node) not in asserted for node in ast.walk(old)):
        return f"assertion removed or changed ({old.name})"
    # After a test's last statement, nothing can save it.
    free_end = old.name.startswith("test")
    same = (
        type(old) is type(new)
        and ast.dump(old.args) == ast.dump(new.args)
        and len(old.decorator_list) == len(new.decorator_list)
        and all(map(_same_or_more_cases, old.decorator_list, new.decorator_list))
        and _is_within(old_body, new_body, _is_assertion, free_end)
    )
    return "" if same else f"test changed ({old.name})"


def _is_within(
    old: Sequence[ast.AST], new: Sequence[ast.AST], may_come_between: Callable[[ast.AST], bool], free_end: bool
) -> bool:
    wanted = [ast.dump(node) for node in reversed(old)]
    for node in new:
        if wanted and ast.dump(node) == wanted[-1]:
            wanted.pop()
        elif not (may_come_between(node) or (free_end and not wanted)):
            return False
    return not wanted


def _same_or_more_cases(old: ast.expr, new: ast.expr) -> bool:
    match old, new:
        case (
            ast.Call(ast.Attribute(attr="parametrize"), [names, ast.List(cases) | ast.Tuple(cases)], []),
            ast.Call(ast.Attribute(attr="parametrize"), [new_names, ast.List(more) | ast.Tuple(more)], []),
        ):
            return ast.dump(names) == ast.dump(new_names) and _is_within(cases, more, lambda case: True, True)
    return ast.dump(old) == ast.dump(new)


def _is_assertion(node: ast.AST) -> bool:
    match node:
        case ast.Assert():
            return not any(isinstance(inner, ast.NamedExpr) for inner in ast.walk(node))
        case ast.Expr(ast.Call(ast.Attribute(attr=name) | ast.Name(name))):
            return name.startswith("assert")
    return False


def _bound(statement: ast.stmt) -> list[str]:
    if isinstance(statement, Function | ast.ClassDef):
        return [statement.name]
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return [each.asname or each.name for each in statement.names]
    return [node.id for node in ast.walk(statement) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]


def _is_patch(statement: ast.Assign) -> bool:
    return any(
        isinstance(target, ast.Attribute) or "sys.modules" in ast.unparse(target) for target in statement.targets
    )


def _is_apart(statement: ast.stmt, taken: set[str]) -> bool:
    """Whether a new statement leaves the tests around it as they were."""
    if any(name in taken or name == "*" or _ACTS_ON_OTHERS.fullmatch(name) for name in _bound(statement)):
        return False
    match statement:
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            return not any("autouse" in ast.unparse(decorator) for decorator in statement.decorator_list)
        case ast.Assign(targets) if all(isinstance(target, ast.Name | ast.Tuple) for target in targets):
            return True
        case ast.If(test) if "__name__ == '__main__'" in ast.unparse(test):
            return True
        case ast.ClassDef() | ast.Import() | ast.ImportFrom() | ast.AnnAssign(ast.Name()) | ast.Pass():
            return True
    return bool(_HARMLESS_CALLS.match(ast.unparse(statement)))


def _shown(statement: ast.stmt) -> str:
    return (
        statement.name if isinstance(statement, Function | ast.ClassDef) else ast.unparse(statement).split("\n")[0][:60]
    )
