"""What works on one system and would fail, or read other text, on another."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FILES = [*ROOT.glob("staticlookup/**/*.py"), *ROOT.glob("builder/staticlookup_builder/**/*.py")]
UNIX_MODULES = {"fcntl", "grp", "pty", "pwd", "resource", "termios"}
UNIX_NAMES = re.compile(
    r"os\.(fork|gete?uid|killpg|mkfifo|nice|p(read|write)|posix_\w+|symlink|sysconf|uname|O_DIRECTORY)"
    r"|signal\.(SIG(?!INT|TERM|_)\w+|alarm|setitimer)|mmap\.(MA[PD]|PROT)\w+|.*\.(madvise|symlink_to)"
)
# A mode, and what opens something other than a file of text.
BINARY = re.compile(r"""['"][rwax+]*b\+?['"]|^(archive|tarfile|Index|Image)\.open\(""")


def is_unportable(node):
    match node:
        case ast.Import(names):
            return any(each.name in UNIX_MODULES for each in names)
        case ast.ImportFrom(module):
            return module in UNIX_MODULES
        case ast.Attribute():
            return bool(UNIX_NAMES.fullmatch(ast.unparse(node)))
        case ast.Call(ast.Name("open") | ast.Attribute(attr="open" | "read_text" | "write_text")):
            return not re.search(r"encoding=|'utf-8", text := ast.unparse(node)) and not BINARY.search(text)
        case ast.Call(ast.Attribute(attr="get_context" | "set_start_method"), [ast.Constant(method)]):
            return method != "spawn"
    return False


def unportable_in(source):
    return [f"{node.lineno}: {ast.unparse(node)}" for node in ast.walk(ast.parse(source)) if is_unportable(node)]


@pytest.mark.parametrize(
    "line", ["import fcntl", "os.fork()", "signal.SIGKILL", "open(a)", "a.read_text()", "a.get_context('fork')"]
)
def test_the_check_knows_each_kind(line):
    assert unportable_in(line)


def possessive_plain_groups(source):
    """Before 3.11.5, as in Debian 12, `(?:...)*+` keeps what a failed last round read. `(?>...)*+` does not."""
    for repeat in re.finditer(r"(?<!\\)\)(?:[*+?]|\{[\d,]+\})\+", source):
        start, depth = repeat.start(), 1
        while depth:
            start -= 1
            depth += {")": 1, "(": -1}.get(source[start], 0)
        if not source.startswith("(?>", start):
            yield source[start : repeat.end()]


def test_no_pattern_meets_the_fault_of_early_python_3_11():
    assert list(possessive_plain_groups("(?>a(b))*+ (?:c(?=d))++")) == ["(?:c(?=d))++"]
    assert not [group for file in FILES for group in possessive_plain_groups(file.read_text(encoding="utf-8"))]


def test_no_module_needs_unix_or_leaves_an_encoding_to_the_system():
    assert FILES and not [f"{file}:{line}" for file in FILES for line in unportable_in(file.read_bytes())]
