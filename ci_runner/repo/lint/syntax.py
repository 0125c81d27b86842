"""Whether the files that only the vendor's build reads can be parsed. None of them is run."""

import ast
import configparser
import json
import re
import shutil
import subprocess
import warnings
from collections.abc import Callable, Iterable, Iterator

from ci_runner.domain.findings import LintFinding
from ci_runner.repo import roles
from ci_runner.repo.layout import Layout
from ci_runner.repo.lint.rules import RULES
from ci_runner.repo.parsers.cmake import is_cmake
from ci_runner.repo.parsers.cmake_grammar import CMakeSyntaxError, check_syntax
from ci_runner.repo.tree import decode

Fault = tuple[int, str] | None
"""A line, and what is wrong there."""


def check_files(layout: Layout, files: Iterable[str]) -> Iterator[LintFinding]:
    for file in files:
        suffix = ".cmake" if is_cmake(file) else next(filter(file.endswith, _LANGUAGES), None)
        if suffix is None or not (is_cmake(file) or roles.is_build_input(layout, file)):
            continue
        if suffix == ".ini" and layout.owner(file) is None:
            continue  # The build's scripts keep plain lists under this suffix.
        rule, language, parse = _LANGUAGES[suffix]
        if not roles.is_inert(file) and layout.tree.is_file(file) and (fault := parse(layout.tree.read(file))):
            yield LintFinding(rule, RULES[rule], f"this is not valid {language}: {fault[1]}.", file, fault[0])


def _cmake(data: bytes) -> Fault:
    try:
        check_syntax(decode(data))
    except CMakeSyntaxError as error:
        return error.line, str(error)
    return None


def _json(data: bytes) -> Fault:
    try:
        json.loads(decode(data))
    except json.JSONDecodeError as error:
        return error.lineno, error.msg.removesuffix(" at").removesuffix(" starting")
    except (ValueError, RecursionError):
        return 1, "a number is too long, or brackets nest too deep"
    return None


def _json_lines(data: bytes) -> Fault:
    """A knowledge base of tilings has one value on each line."""
    if _json(data) is None:
        return None
    faults = ((number, _json(line)) for number, line in enumerate(data.splitlines(), 1) if line.strip())
    return next(((number, fault[1]) for number, fault in faults if fault), None)


def _ini(data: bytes) -> Fault:
    try:
        configparser.RawConfigParser(strict=False).read_string(decode(data))
    except configparser.MissingSectionHeaderError as error:
        return error.lineno, "a line stands above the first [section]"
    except configparser.ParsingError as error:
        return error.errors[0][0], "a line is neither a [section] nor `key=value`"
    return None


def _python(data: bytes) -> Fault:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            ast.parse(data)
    except SyntaxError as error:
        return error.lineno or 1, re.sub(r" \(detected at line \d+\)| on line \d+", "", error.msg)
    except (ValueError, RecursionError, MemoryError):
        return 1, "it holds a zero byte, or nests too deep"
    return None


def _shell(data: bytes) -> Fault:
    """With -n, bash reads commands and runs none. Without bash, the file is only not exercised."""
    if not (bash := shutil.which("bash")):
        return None
    done = subprocess.run([bash, "--norc", "-n", "-O", "extglob"], input=data, env={}, capture_output=True, check=False)
    if not done.returncode:
        return None
    found = re.search(r"line (\d+): (?!warning)(.*)", done.stderr.decode(errors="replace"))
    return (int(found[1]), re.sub(r" on line \d+", "", found[2])) if found else (1, "bash cannot read it")


_LANGUAGES: dict[str, tuple[str, str, Callable[[bytes], Fault]]] = {
    ".cmake": ("cmake-syntax", "CMake", _cmake),
    "_runtime_kb.json": ("config-syntax", "JSON", _json_lines),
    ".json": ("config-syntax", "JSON", _json),
    ".ini": ("config-syntax", "INI", _ini),
    ".py": ("script-syntax", "Python", _python),
    ".sh": ("script-syntax", "bash", _shell),
}
