"""A kernel's entry is found and called in the forms that the vendor's build accepts."""

import pytest

KERNEL = "math/scaled_add/op_kernel/scaled_add.cpp"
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
