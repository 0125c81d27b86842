"""What a file is for, judged by its place."""

import re

from ci_runner.repo import cpp
from ci_runner.repo.cmake import is_cmake
from ci_runner.repo.layout import TEST_FOLDERS, VENDORED, Layout
from ci_runner.repo.tree import Tree, basename, below

_DOCUMENT = re.compile(
    r"(?i:.*\.(md|rst|svg|pdf|drawio|pyc))|(README|LICENSE|NOTICE|OWNERS|CHANGELOG)(_[a-z]+)?(\.txt)?"
)
_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp")
_NOT_SHIPPED = TEST_FOLDERS | {"examples"}
_NOT_READ_BY_CPU = frozenset(("op_api", "op_graph", "framework", "op_kernel_aicpu", "examples", "torch_extension"))
_UNIT_TESTS = frozenset(("ut", "utest"))
_TEST_MARKERS = {
    ".py": re.compile(rb"__golden__|__input__|__spec__|TestSpec"),
    ".csv": re.compile(rb"testcase.name", re.IGNORECASE),
}


def is_inert(path: str) -> bool:
    """Documents, figures, and the settings of editors and of CI. An image among tests may be a golden's data."""
    *folders, name = path.split("/")
    is_figure = name.lower().endswith(_IMAGE_SUFFIXES) and "tests" not in folders
    return "/." in f"/{path}" or "docs" in folders or is_figure or bool(_DOCUMENT.fullmatch(name))


def is_shipped(path: str, owner: str) -> bool:
    """Whether a file of an operator goes into its build, and so concerns those that depend on it."""
    return _NOT_SHIPPED.isdisjoint(below(path, owner).split("/")[:-1])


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
    """Whether a file is a plugin or a case file in one of the trees. Those count wherever they lie under `tests/`."""
    marker = next((marker for suffix, marker in _TEST_MARKERS.items() if path.lower().endswith(suffix)), None)
    return marker is not None and "tests" in path.split("/") and any(marker.search(tree.read(path)) for tree in trees)


def is_host_code(path: str) -> bool:
    """Whether a file lies where tiling and shape inference do."""
    return {*_NOT_READ_BY_CPU, *_NOT_SHIPPED, "op_kernel"}.isdisjoint(path.split("/")[:-1])


def is_host_unit(path: str) -> bool:
    """A source file that is linked into the tiling and shape inference of whoever calls it."""
    return path.endswith(cpp.UNIT_SUFFIXES) and is_host_code(path)


def is_kernel_source(layout: Layout, path: str) -> bool:
    owner = layout.owner(path)
    parts = layout.from_base(path) if owner is None else below(path, owner).split("/")
    folders = set((parts or path.split("/"))[:-1])
    if not path.endswith(cpp.SOURCE_SUFFIXES) or not folders.isdisjoint({*_NOT_SHIPPED, *VENDORED, "scripts", "stub"}):
        return False
    if "op_kernel" in folders:
        return layout.tree.is_file(path)
    return b"__aicore__" in layout.tree.read(path) and "__aicore__" in cpp.live_code(layout.tree.text(path))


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
