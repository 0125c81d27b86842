"""What a file is for, as its path shows."""

import re
from itertools import takewhile

from ci_runner.domain.case_files import is_case_file, may_hold_rows
from ci_runner.repo.layout import PARTS, TEST_FOLDERS, VENDORED, Layout
from ci_runner.repo.parsers import cpp
from ci_runner.repo.parsers.cmake import is_cmake
from ci_runner.repo.tree import Tree, basename, below

_DOCUMENT = re.compile(
    r"(?i:.*\.(md|rst|svg|pdf|drawio|pyc))|(README|LICENSE|NOTICE|OWNERS|CHANGELOG)(_[a-z]+)?(\.txt)?"
)
_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp")
NOT_SHIPPED = TEST_FOLDERS | {"examples"}
_NOT_READ_BY_CPU = frozenset(("op_api", "op_graph", "framework", "op_kernel_aicpu", "examples", "torch_extension"))
_KERNEL_CODE = re.compile(r'\b(__aicore__|__simt_vf__|__simd_vf__)\b|#\s*include\s*["<]kernel_operator\.h')
_UNIT_TESTS = frozenset(("ut", "utest"))
_PLUGIN = re.compile(rb"__golden__|__input__|__spec__|TestSpec")


def is_inert(path: str) -> bool:
    """Documents, figures, and the settings of editors and of CI. An image among tests may be a golden's data."""
    if is_cmake(path):
        return False
    *folders, name = path.split("/")
    is_figure = name.lower().endswith(_IMAGE_SUFFIXES) and "tests" not in folders
    in_docs = "docs" in takewhile(lambda folder: folder not in ("tests", "op_host", "op_kernel"), folders)
    return "/." in f"/{path}" or in_docs or is_figure or bool(_DOCUMENT.fullmatch(name))


def is_shipped(path: str, owner: str) -> bool:
    """Whether a file goes into its operator's build, and so affects the operators that depend on that operator."""
    return NOT_SHIPPED.isdisjoint(below(path, owner).split("/")[:-1])


def is_read_by_cpu(path: str, owner: str) -> bool:
    *folders, name = below(path, owner).split("/")
    if not _NOT_READ_BY_CPU.isdisjoint(folders) or (name.startswith("aclnn_") and name.endswith(cpp.SOURCE_SUFFIXES)):
        return False
    if TEST_FOLDERS.isdisjoint(folders):
        return not name.endswith(".sh")
    return _UNIT_TESTS.isdisjoint(folders) and not name.endswith(
        (*cpp.SOURCE_SUFFIXES, ".json", ".sh", "CMakeLists.txt")
    )


def declares_tests(path: str, *trees: Tree) -> bool:
    """Whether a file is a plugin or a case file in any of the trees. Such a file counts anywhere under `tests/`."""
    if is_case_file(path):
        return any(may_hold_rows(tree.read(path)) for tree in trees)
    return path.endswith(".py") and "tests" in path.split("/") and any(_PLUGIN.search(it.read(path)) for it in trees)


def is_host_code(path: str) -> bool:
    """Whether a file lies in a folder that may hold tiling or shape inference."""
    return {*_NOT_READ_BY_CPU, *NOT_SHIPPED, "op_kernel"}.isdisjoint(path.split("/")[:-1])


def is_host_unit(path: str) -> bool:
    """Whether a source file is linked into the host side of each operator that calls it."""
    return path.endswith(cpp.UNIT_SUFFIXES) and is_host_code(path)


def is_product(layout: Layout, path: str) -> bool:
    """False for documents, tests, examples, templates and other people's code."""
    owner = layout.owner(path)
    parts = layout.from_base(path) if owner is None else below(path, owner).split("/")
    folders = (parts or path.split("/"))[:-1]
    return not is_inert(path) and {*NOT_SHIPPED, *VENDORED, "scripts", "stub"}.isdisjoint(folders)


def is_kernel_source(layout: Layout, path: str) -> bool:
    if not path.endswith(cpp.SOURCE_SUFFIXES) or not layout.tree.is_file(path) or not is_product(layout, path):
        return False
    if "op_kernel" in path.split("/")[:-1] or path.endswith((".asc", ".cce")):
        return True
    text = layout.tree.text(path)
    return bool(_KERNEL_CODE.search(text) and _KERNEL_CODE.search(cpp.live_code(text)))


def is_build_input(layout: Layout, path: str) -> bool:
    """Whether the vendor's build of the operators' package may read a file."""
    if (owner := layout.owner(path)) is not None:
        is_code = path.endswith((*cpp.SOURCE_SUFFIXES, ".json", ".ini", ".py", ".sh"))
        return is_shipped(path, owner) and (is_code or below(path, owner).split("/")[0] in {*PARTS, "cmake", "scripts"})
    if (from_base := layout.from_base(path)) is None or not NOT_SHIPPED.isdisjoint(from_base[:-1]):
        return False
    return concerns_everything(layout, path) or path.endswith(cpp.SOURCE_SUFFIXES)


def concerns_everything(layout: Layout, path: str) -> bool:
    """Whether a file that no operator owns is part of every operator's build or tests."""
    parts = layout.from_base(path)
    if parts is None:
        return False
    if len(parts) == 1:
        return is_cmake(path) or bool(re.fullmatch(r"build[\w-]*\.(sh|py)|CMakePresets\.json", basename(path)))
    if parts[0] in ("cmake", "scripts", *TEST_FOLDERS):
        return True
    return parts[0] == "common" and "framework" not in parts and not path.endswith((*cpp.HEADER_SUFFIXES, ".py"))
