import re
from importlib import import_module
from pathlib import Path

from tests.model.api_table import SOCS, declared, page

PROJECT = Path(__file__).parents[2]


def names_in_the_tables():
    """A module's `CONFORMANCE` is the C++ of its rows that have expected values."""
    paths = (path.relative_to(PROJECT).with_suffix("") for path in Path(__file__).parent.rglob("test_*.py"))
    modules = (import_module(".".join(path.parts)) for path in paths)
    used = set()
    for code in (code for module in modules for code in getattr(module, "CONFORMANCE", {}).values()):
        for name in re.findall(r"(?:\.|->|::)?\w+(?:::\w+)*", code):
            in_reg = "using namespace Reg" in code and f"Reg::{name}" in declared(SOCS["3510"])
            used.add(f"Reg::{name}" if in_reg else name.removeprefix("AscendC::"))
            if member := re.search(r"(?:\.|->|::)(\w+)$", name):
                used.add(f".{member[1]}")
    return used


def test_the_table_of_apis_is_what_the_headers_declare():
    generated = page()

    assert "`Reg::LoadAlign`" in generated
    assert (PROJECT / "docs/apis.md").read_text() == generated


def test_each_function_and_each_method_has_a_row_with_expected_values():
    """A class without methods only holds arguments, and needs none."""
    needed = {
        (name, f".{method}" if method else name)
        for soc in SOCS.values()
        for name, (_, methods) in declared(soc).items()
        for method in ([None] if methods is None else methods)
    }
    used = names_in_the_tables()

    assert {("Add", "Add"), ("Reg::Add", "Reg::Add"), ("Matmul", ".SetTail"), ("TPipe", ".InitBuffer")} <= needed
    assert sorted(name if name == use else name + use for name, use in needed if use not in used) == []
