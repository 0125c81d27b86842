"""`select` on a generated repository as large as the largest public one, and on one ten times that.

The larger has 210,000 files and takes 2.5 GB, so point TMPDIR at a fast disk, or at memory.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.figures import Figure
from benchmarks.workspace import COMMAND, PROJECT, Cost, Workspace, commit, cost

HEADERS, OTHER_FILES, CATEGORIES = 16, 10, 14
GREP = ["git", "grep", "-E", r"^\s*#\s*include"]
BODY = "".join(
    f"    total += Step(input, {line}); // One of many lines that are no directive.\n" for line in range(125)
)


def figures(workspace: Workspace) -> Iterator[Figure]:
    def quickest(command: Sequence[object], folder: Path = PROJECT) -> Cost:
        return min((cost(command, folder) for _ in range(workspace.rounds)), key=lambda it: it.seconds)

    def after_changing(root: Path, file: str) -> Cost:
        write(root, {file: "int changed;\n"})
        return quickest([*COMMAND, "select", "--repo", root, "--base", "HEAD", "--json"])

    roots, header = (workspace.folder(), workspace.folder()), "common/inc/op_kernel/shared0.h"
    for root, factor in zip(roots, (1, 10), strict=True):
        generate(root, factor * workspace.size(700))
    grep = quickest(GREP, roots[0]).seconds, "git grep for includes"
    yield Figure(
        "select: 700 operators, docs only", "s", after_changing(roots[0], "README.md").seconds, *grep, at_most=0.5
    )
    small, large = (after_changing(root, header) for root in roots)
    yield Figure("select: 700 operators, a header", "s", small.seconds, *grep, times=1)
    yield Figure("select: 7,000 operators, a header", "s", large.seconds, small.seconds, "700", times=10)
    yield Figure("select: 7,000 operators, peak memory", "MiB", large.mebibytes, small.mebibytes, "700", times=10)


def generate(root: Path, operators: int) -> None:
    """Every operator includes one of fifty shared headers, and every third builds on the one before it."""
    files = {f"common/inc/op_kernel/shared{index}.h": BODY for index in range(50)} | {"README.md": "", "build.sh": ""}
    write(root, files)
    for index in range(operators):
        name, needed = f"op{index}", f"op{index - 1}" if index % 3 == 1 else ""
        files = {
            "CMakeLists.txt": f"add_all_modules_sources(OPTYPE {name} {needed and 'DEPENDENCIES'} {needed})\n",
            f"op_host/{name}_def.cpp": f'Op{index}() {{ AICore().AddConfig("ascend910b"); }}\nOP_ADD(Op{index});\n',
            f"op_host/arch22/{name}_tiling.cpp": f'#include "register/op_impl_registry.h"\n{BODY}',
            f"op_kernel/{name}.cpp": f'#include "../{needed or name}/arch22/{needed or name}_{HEADERS - 1}.h"\n{BODY}',
        }
        for part in range(HEADERS):
            previous = f"{name}_{part - 1}.h" if part else f"../../inc/shared{index % 50}.h"
            includes = ("kernel_operator.h", "kernel_tiling/kernel_tiling.h", "cstdint", "cmath", previous)
            files[f"op_kernel/arch22/{name}_{part}.h"] = "".join(f'#include "{it}"\n' for it in includes) + BODY
        files |= {f"tests/st/group{part % 5}/cases{part}.csv": name for part in range(OTHER_FILES)}
        write(root / f"category{index % CATEGORIES}" / name, files)
    commit(root)


def write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
