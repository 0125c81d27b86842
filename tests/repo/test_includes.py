"""The resolver chooses the file that the repository's own build would."""

import pytest

from ci_runner.repo.repository import Repository
from ci_runner.repo.vendor_build.includes import IncludeResolver

KERNEL, HOST = "math/a/op_kernel/a.cpp", "math/a/op_host/a_tiling.cpp"
HEADERS = (
    "math/a/op_kernel/arch35/own.h",
    "math/a/tests/ut/op_kernel/kernel_operator.h",
    "math/a/tests/ut/register/op_def_registry.h",
    "norm/b/op_kernel/arch35/b.h",
    "norm/b/op_host/b_tiling.h",
    "experimental/norm/b/op_kernel/arch35/b.h",
    "math/common/op_kernel/shared.h",
    "math/common/inc/deep/log.h",
    "norm/common/op_kernel/shared.h",
    "common/inc/op_kernel/io.h",
    "common/inc/op_kernel/kernel_utils.h",
    "common/inc/op_host/split.h",
    "norm/c/op_host/split.h",
    "common/stub/tiling/tiling_api.h",
)


def resolve(ops, file, text, libraries=()):
    for header in HEADERS:
        ops.write(header, "")
    ops.write(file, text)
    found = IncludeResolver(Repository(ops.root), libraries).includes(ops.root / file)
    return [str(path.relative_to(ops.root.parent)).removeprefix("ops/") for path in found.values()]


@pytest.mark.parametrize(
    ("file", "name", "target"),
    [
        (KERNEL, '"arch35/own.h"', "math/a/op_kernel/arch35/own.h"),
        (KERNEL, '"own.h"', "math/a/op_kernel/arch35/own.h"),
        (KERNEL, '"../b/arch35/b.h"', "norm/b/op_kernel/arch35/b.h"),
        ("math/a/op_kernel/arch35/x.h", '"../../b/arch35/b.h"', "norm/b/op_kernel/arch35/b.h"),
        ("experimental/math/e/op_kernel/e.cpp", '"../b/arch35/b.h"', "experimental/norm/b/op_kernel/arch35/b.h"),
        ("experimental/math/e/op_kernel/e.cpp", '"../a/arch35/own.h"', "math/a/op_kernel/arch35/own.h"),
        (KERNEL, '"../inc/io.h"', "common/inc/op_kernel/io.h"),
        (KERNEL, '"../inc/kernel_utils.h"', "common/inc/op_kernel/kernel_utils.h"),
        (KERNEL, '"../common/shared.h"', "math/common/op_kernel/shared.h"),
        ("norm/b/op_kernel/b.cpp", '"../common/shared.h"', "norm/common/op_kernel/shared.h"),
        (HOST, '"norm/b/op_host/b_tiling.h"', "norm/b/op_host/b_tiling.h"),
        (HOST, '"b/op_host/b_tiling.h"', "norm/b/op_host/b_tiling.h"),
        (HOST, '"b_tiling.h"', "norm/b/op_host/b_tiling.h"),
        (HOST, "<op_host/split.h>", "common/inc/op_host/split.h"),
        ("norm/c/op_host/c_tiling.cpp", '"op_host/split.h"', "common/inc/op_host/split.h"),
        ("norm/c/op_host/c_tiling.cpp", '"split.h"', "norm/c/op_host/split.h"),
        (HOST, '"split.h"', "common/inc/op_host/split.h"),
        (HOST, '"deep/log.h"', "math/common/inc/deep/log.h"),
        (KERNEL, '"kernel_operator.h"', None),
        (KERNEL, '"kernel_utils.h"', None),
        (KERNEL, '"b.h"', None),
        (KERNEL, "<own.h>", None),
        (HOST, '"register/op_def_registry.h"', None),
        (HOST, '"tiling/tiling_api.h"', None),
        ("experimental/math/e/op_host/e_tiling.cpp", '"b_tiling.h"', None),
    ],
)
def test_a_name_means_what_it_means_to_the_build(ops, file, name, target):
    assert resolve(ops, file, f"#include {name}\n") == ([target] if target else [])


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ('#if 0\n  #  include "../inc/io.h"\n#endif', 1),
        ('#if __has_include("../inc/io.h")\n#endif', 1),
        ('#define IO "../inc/io.h"\n#include IO', 1),
        ('#include \\\r\n  "../inc/io.h"\r\n', 1),
        ('\ufeff#include /* io */ "../inc/io.h"', 1),
        ('// #include "../inc/io.h"\n', 0),
        ('/*\n#include "../inc/io.h"\n*/', 0),
    ],
)
def test_every_branch_and_spelling_counts_but_no_comment(ops, text, count):
    assert resolve(ops, KERNEL, text) == ["common/inc/op_kernel/io.h"] * count


@pytest.mark.parametrize(
    ("file", "name", "target"),
    [
        (HOST, "op_common/op_host/util/math_util.h", "lib/include/op_common/op_host/util/math_util.h"),
        (HOST, "math_util.h", "lib/include/op_common/op_host/util/math_util.h"),
        (KERNEL, "math_util.h", "lib/include/op_common/op_kernel/math_util.h"),
        (KERNEL, "../common/op_kernel/math_util.h", "lib/include/op_common/op_kernel/math_util.h"),
        (HOST, "op_host/split.h", "lib/include/op_common/op_host/split.h"),
        (HOST, "common/inc/op_host/split.h", "common/inc/op_host/split.h"),
        (KERNEL, "kernel_tensor.h", None),
        (HOST, "graph/types.h", None),
    ],
)
def test_a_library_offers_its_public_headers_by_suffix(ops, file, name, target):
    for header in (
        "include/op_common/op_host/util/math_util.h",
        "include/op_common/op_host/split.h",
        "include/op_common/op_kernel/math_util.h",
        "src/inner/kernel_tensor.h",
        "tests/stub/graph/types.h",
    ):
        ops.write(f"../lib/{header}", "")
    assert resolve(ops, file, f'#include "{name}"', [ops.root.parent / "lib"]) == ([target] if target else [])


def test_nothing_outside_the_repository_resolves(ops, tmp_path):
    (tmp_path / "secret.h").write_text("")
    ops.add("math/a")
    (ops.root / "math/a/op_kernel/link.h").symlink_to(tmp_path / "secret.h")
    (ops.root / "math/a/op_kernel/out").symlink_to(tmp_path)
    names = ("link.h", "out/secret.h", "../../../../secret.h", tmp_path / "secret.h")
    assert resolve(ops, KERNEL, "".join(f'#include "{name}"\n' for name in names)) == []


def test_a_closure_is_transitive_and_survives_a_cycle(ops):
    ops.add("math/a", kernel='#include "x.h"')
    ops.write("math/a/op_kernel/x.h", '#include "y.h"')
    ops.write("math/a/op_kernel/y.h", '#include "x.h"')
    closure = IncludeResolver(Repository(ops.root)).closure([ops.root / KERNEL])
    assert [file.name for file in closure] == ["a.cpp", "x.h", "y.h"]
