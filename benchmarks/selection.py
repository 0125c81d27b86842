"""Times `select` on a generated repository as large as the largest public one, and on one ten times that.

    python benchmarks/selection.py [OPERATORS]

Targets: a header change takes no longer than one `git grep` for all includes; a docs-only change takes at most 0.5 s;
time and memory grow at most tenfold. It exits 1 if one is missed. The larger repository has 210,000 files and takes
2.5 GB, so point TMPDIR at a fast disk, or at memory.
"""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
HEADERS, OTHER_FILES, CATEGORIES, RUNS = 16, 10, 14, 3
GREP = ["git", "grep", "-E", r"^\s*#\s*include"]
BODY = "".join(
    f"    total += Step(input, {line}); // One of many lines that are no directive.\n" for line in range(125)
)


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    mebibytes: float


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
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid", "-c", "gc.auto=0"]
    for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Generate"], ["status", "-s"]):
        subprocess.run(["git", *identity, *arguments], cwd=root, check=True)


def write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def cost(command: list[str], folder: Path) -> Cost:
    """The quickest of a few runs."""
    costs = []
    for _ in range(RUNS):
        start = time.perf_counter()
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as child:
            _, status, usage = os.wait4(child.pid, 0)
        if status:
            sys.exit(f"{' '.join(command)} failed")
        costs.append(Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    return min(costs, key=lambda it: it.seconds)


def measure(operators: int, *, with_grep: bool) -> dict[str, Cost]:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        generate(root, operators)
        select = [sys.executable, "-m", "ci_runner", "select", "--repo", folder, "--base", "HEAD", "--json"]
        costs = {"git grep": cost(GREP, root)} if with_grep else {}
        for label, file in (("docs only", "README.md"), ("shared header", "common/inc/op_kernel/shared0.h")):
            write(root, {file: "int changed;\n"})
            costs[label] = cost(select, PROJECT)
    for label, it in costs.items():
        times = f"{it.seconds:6.2f} s {it.cpu_seconds:6.2f} s CPU"
        print(f"{operators:6} operators  {label:14} {times} {it.mebibytes:6.0f} MiB")
    return costs


def main() -> None:
    operators = int(sys.argv[1]) if len(sys.argv) > 1 else 700
    small, large = measure(operators, with_grep=True), measure(10 * operators, with_grep=False)
    header = "shared header"
    targets = {
        "no longer than git grep": small[header].seconds <= small["git grep"].seconds,
        "docs only in 0.5 s": small["docs only"].seconds <= 0.5,
        "time at most tenfold": large[header].seconds <= 10 * small[header].seconds,
        "memory at most tenfold": large[header].mebibytes <= 10 * small[header].mebibytes,
    }
    for target, met in targets.items():
        print(f"{'met   ' if met else 'MISSED'} {target}")
    sys.exit(not all(targets.values()))


if __name__ == "__main__":
    main()
