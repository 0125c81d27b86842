"""A kernel's entry is found and called in the forms that the vendor's build accepts."""

import pytest

KERNEL = "math/scaled_add/op_kernel/scaled_add.cpp"
HEADER = "math/scaled_add/op_kernel/scaled_add.h"
DEFINITION = "math/scaled_add/op_host/scaled_add_def.cpp"
KEY = "math/scaled_add/op_kernel/scaled_add_tiling_key.h"
PARAMETERS = "GM_ADDR x1, GM_ADDR x2, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling"
EXTRAS = f"""
// __global__ __aicore__ void scaled_add(GM_ADDR in_a_comment) {{}}
#if __NPU_ARCH__ == 1001
template <typename T>
__global__ __aicore__ void scaled_add({PARAMETERS}) {{}}
#endif
extern "C" __global__ __aicore__ void scaled_add({PARAMETERS}) {{}}
void launch(void* stream, {PARAMETERS}) {{ scaled_add<<<1, nullptr,
    stream>>>(x1, x2, y, workspace, tiling); }}
#include "scaled_add_tiling_key.h"
#include "basic_api/kernel_operator_vec_binary_intf.h"
#include "op_kernel/math_util.h"
static_assert(sizeof(Ops::Base::CeilDiv(7, 2)) == 4 && HIGH_PERFORMANCE == 1 && ORIG_DTYPE_X1 == DT_FLOAT);
"""


@pytest.fixture
def result(run_example):
    return lambda: run_example("scaled_add", "tail_fp32")[1]


def test_overloads_host_launches_and_unguarded_key_headers_do_not_get_in_the_way(examples, result):
    examples.replace(KEY, "#ifndef SCALED_ADD_TILING_KEY_H", "#if 1")
    examples.append(KERNEL, EXTRAS)

    assert result()["status"] == "passed"


def test_a_macro_may_stand_for_the_entrys_qualifiers(examples, result):
    examples.replace(KERNEL, "__global__ __aicore__", "ENTRY")
    examples.append(KEY, "#define ENTRY __global__ __aicore__  // As a shared header has it.\n")

    assert result()["status"] == "passed"


def test_a_macro_may_stand_between_a_template_and_its_entry(examples, result):
    examples.replace(KERNEL, "__global__ __aicore__", "UT_STATIC __global__ __aicore__")
    examples.append(KEY, "#define UT_STATIC\n")

    assert result()["status"] == "passed"


def test_the_key_may_be_in_a_namespace_its_parameters_in_a_macro_and_the_registration_late(examples, result):
    examples.replace(KEY, "ASCENDC_TPL_ARGS_DECL(", "namespace keys {\nASCENDC_TPL_ARGS_DECL(")
    examples.replace(KEY, "#endif", "}\nusing namespace keys;\n#define PARAMETERS \\\n  uint32_t mode\n#endif")
    examples.replace(KERNEL, "<uint32_t mode>", "<PARAMETERS>")
    examples.replace(KERNEL, "  KERNEL_TASK", "  GET_TILING_DATA(early, tiling);\n  KERNEL_TASK")

    assert result()["status"] == "passed"


def test_a_macro_may_define_the_whole_entry(examples, result):
    text = (examples.root / KERNEL).read_text()
    entry = text[text.index("template") :]
    examples.replace(KERNEL, entry, "#define ENTRY(Op) \\\n" + entry.replace("\n", " \\\n") + "\nENTRY(ScaledAdd)\n")

    assert result()["status"] == "passed"


def test_a_kernel_may_include_another_key_whose_macros_lack_semicolons(examples, result):
    other = "ASCENDC_TPL_ARGS_DECL(ScaledAdd, ASCENDC_TPL_UINT_DECL(n, 1, 1, 7, 7))\nASCENDC_TPL_SEL()\n"
    examples.write("common/inc/op_kernel/other_key.h", other)
    examples.append(KERNEL, '#include "../inc/other_key.h"\n')

    assert result()["status"] == "passed"


def test_an_entry_that_does_not_match_the_definition_fails(examples, result):
    examples.replace(KERNEL, "GM_ADDR workspace, ", "")

    failure = result()

    assert failure["status"] == "failed"
    assert "has 4 parameters, and the definition calls for 5" in failure["reason"]


@pytest.mark.parametrize(("declared", "status"), [(False, "failed"), (True, "skipped")])
def test_a_missing_header_is_no_fault_where_the_build_would_fetch_a_library(examples, result, declared, status):
    examples.append(KERNEL, '#include "templates/elementwise.h"\n')
    if declared:
        examples.write("cmake/library.cmake", "FetchContent_Declare(library GIT_REPOSITORY ../library GIT_TAG main)\n")

    outcome = result()

    assert outcome["status"] == status
    assert "--library" in outcome["reason"]


@pytest.mark.parametrize(
    "edits",
    [
        [("<uint32_t mode>", "<uint32_t mode = (4 > 2)> [[gnu::used]]")],
        [("template <uint32_t mode>", "#if 1\ntemplate <uint32_t mode>\n#else\ntemplate <int a, int b>\n#endif")],
        [("template <", "namespace ops {\ntemplate <"), ("\n}\n", "\n}\n}\nusing ops::scaled_add;\n")],
        [("template <", "#define NAME scaled_add\ntemplate <"), ("void scaled_add", "void NAME")],
    ],
    ids=["attribute", "a header in each branch", "namespace", "named by a macro"],
)
def test_an_entry_is_found_wherever_the_vendors_call_would_find_it(examples, result, edits):
    for old, new in edits:
        examples.replace(KERNEL, old, new)

    assert result()["status"] == "passed"


@pytest.mark.parametrize(
    ("edits", "reason"),
    [
        (
            [("void scaled_add", "void scale_add")],
            "`scaled_add`, after the operator's type, but the kernel defines only",
        ),
        ([("template <", "namespace ops { template <"), ("\n}\n", "\n}}\n")], "inside the namespace `ops`"),
        ([("template <", "#define NAME other\ntemplate <"), ("void scaled_add", "void NAME")], "scaled_add_kernel"),
    ],
    ids=["misnamed", "namespace", "misnamed by a macro"],
)
def test_an_entry_that_the_vendors_call_would_not_find_fails(examples, result, edits, reason):
    for old, new in edits:
        examples.replace(KERNEL, old, new)

    failure = result()

    assert (failure["status"], failure["findings"][0]["kind"]) == ("failed", "compile-error")
    assert reason in failure["reason"]


def test_the_definition_may_name_the_file_and_the_function_and_then_no_others_count(examples, result):
    config = 'OpAICoreConfig().ExtendCfgInfo("opFile.value", "main").ExtendCfgInfo("opInterface.value", "start")'
    examples.replace(DEFINITION, 'AddConfig("ascend910b")', f'AddConfig("ascend910b", {config})')
    assert "op_kernel/main.cpp does not exist" in result()["reason"]

    examples.write("math/scaled_add/op_kernel/main.cpp", (examples.root / KERNEL).read_text())
    (finding,) = result()["findings"]
    assert (finding["file"], finding["line"]) == ("math/scaled_add/op_kernel/main.cpp", 6)
    assert "`start`, after `opInterface.value`" in finding["message"]

    examples.replace("math/scaled_add/op_kernel/main.cpp", "void scaled_add", "void start")
    assert result()["status"] == "passed"


def test_no_other_file_stands_in_for_the_one_that_cmake_names(examples, result):
    examples.append("math/scaled_add/CMakeLists.txt", "add_kernel_sources(KERNEL_SRC moved.cpp)\n")

    assert "op_kernel/moved.cpp does not exist" in result()["reason"]


@pytest.mark.parametrize(("between", "status"), [("if (count == 0)", "failed"), ("", "passed")])
def test_code_between_comments_that_look_like_a_launch_is_compiled(examples, result, between, status):
    examples.replace(HEADER, "Add(sum, a, b, count);", f"// from <<<\n{between}\n// to >>>\nAdd(sum, a, b, count);")

    assert result()["status"] == status


def test_lines_keep_their_numbers_after_an_entry_in_a_skipped_branch(examples, result, blames):
    examples.append(KERNEL, f"#if 0\n__global__ void scaled_add({PARAMETERS}) {{}}\n#endif\nint wrong = ;\n")

    assert blames(result(), "compile-error", KERNEL, "int wrong")
