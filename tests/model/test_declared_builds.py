"""Every variant and tiling key that the vendor's build would compile is compiled with no case, and no other."""

import json

import pytest

from ci_runner.backends.cpu.backend import CpuBackend
from ci_runner.domain.errors import CaseStopped, OperatorFault
from ci_runner.domain.socs import SocTable
from ci_runner.repo.repository import Repository
from ci_runner.settings import load_settings

TEMPLATE = "math/scaled_add/op_kernel/scaled_add.cpp"
KEY = "math/scaled_add/op_kernel/scaled_add_tiling_key.h"
BRANCHED = "math/row_sum/op_kernel/row_sum.cpp"
BINARIES = "math/scaled_add/op_host/config/ascend910b/scaled_add_binary.json"
PROCESS = "op.Process();"
BROKEN = "template <bool broken> void Check() { static_assert(!broken); }\n"
IS_BF16 = "AscendC::IsSameType<DTYPE_X1, bfloat16_t>::value"


@pytest.fixture
def outcomes(examples):
    """The failure of each label, or None."""

    def compile_all(name="scaled_add"):
        repository = Repository(examples.root)
        backend = CpuBackend(repository, load_settings(examples.root, {}))
        program = backend.load(repository.find(name), SocTable().require("ascend910b"))
        failures = dict.fromkeys(program.declared_builds())
        for label in failures:
            try:
                program.compile(label)
            except CaseStopped as failure:
                failures[label] = failure
        return failures

    return compile_all


@pytest.fixture
def break_if(examples):
    def edit(condition):
        examples.replace(TEMPLATE, "template <uint32_t mode>", BROKEN + "template <uint32_t mode>")
        examples.replace(TEMPLATE, PROCESS, f"{PROCESS} Check<({condition})>();")

    return edit


def failed(outcomes):
    return {label for label, failure in outcomes.items() if isinstance(failure, OperatorFault)}


def select(examples, declaration, *groups):
    selections = ", ".join(f"ASCENDC_TPL_ARGS_SEL({group})" for group in groups)
    (examples.root / KEY).write_text(
        '#include "ascendc/host_api/tiling/template_argument.h"\n#define SCALED_ADD_PLAIN 0\n#define SCALED_ADD_SCALED 1\n'
        f"ASCENDC_TPL_ARGS_DECL(ScaledAdd, {declaration});\nASCENDC_TPL_SEL({selections});\n"
    )


def test_the_examples_compile_for_each_dtype(outcomes):
    assert outcomes() == {"float32": None, "float16": None, "bfloat16": None}


def test_one_key_of_one_dtype_is_found_and_named(outcomes, break_if):
    break_if(f"{IS_BF16} && mode == 1")

    result = outcomes()

    assert failed(result) == {"bfloat16"}
    assert "tiling key 1 (mode = 1)" in result["bfloat16"].reason
    assert result["bfloat16"].findings[0].file == TEMPLATE


def test_a_gap_in_one_key_hides_no_error_in_another(examples, outcomes, break_if):
    break_if("mode == 1")
    examples.replace(TEMPLATE, PROCESS, f'{PROCESS} static_assert(mode != 0, "not modelled: this");')

    assert len(failed(outcomes())) == 3


def test_only_the_listed_binaries_are_built(examples, outcomes, break_if):
    break_if(IS_BF16)
    tensor = {"dtype": "float16", "format": "ND"}
    (examples.root / BINARIES).parent.mkdir(parents=True)
    (examples.root / BINARIES).write_text(json.dumps({"op_list": [{"inputs": [tensor] * 2, "outputs": [tensor]}]}))
    assert outcomes() == {"float16": None}

    (examples.root / BINARIES).write_text('{\n"op_list": [}')
    (failure,) = outcomes().values()
    assert (failure.findings[0].file, failure.findings[0].line) == (BINARIES, 2)


def test_a_selection_may_depend_on_the_dtype(examples, outcomes, break_if):
    break_if("mode == 6")
    declaration = "ASCENDC_TPL_UINT_DECL(mode, 4, ASCENDC_TPL_UI_MIX, 1, 0, 3, 6, 9)"
    select(examples, declaration, "ASCENDC_TPL_UINT_SEL(mode, ASCENDC_TPL_UI_RANGE, 1, 0, 3)\n#if ORIG_DTYPE_X1 == DT_BF16\n), ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_UINT_SEL(mode, ASCENDC_TPL_UI_LIST, 6)\n#endif\n")  # fmt: skip

    result = outcomes()

    assert failed(result) == {"bfloat16"}
    assert "tiling key 4 (mode = 6)" in result["bfloat16"].reason


def test_a_field_that_follows_an_input_takes_only_its_dtype(examples, outcomes):
    examples.replace(TEMPLATE, "<uint32_t mode>", "<class T>")
    examples.replace(TEMPLATE, "mode == SCALED_ADD_SCALED> op;", "true> op; static_assert(AscendC::IsSameType<T, DTYPE_X1>::value && sizeof(T) == 2);")  # fmt: skip
    groups = (f"ASCENDC_TPL_DATATYPE_SEL(T, {name})" for name in ("C_DT_FLOAT", "C_DT_FLOAT16"))
    select(examples, "ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_FLOAT16, ASCENDC_TPL_INPUT(0))", *groups)

    assert failed(outcomes()) == {"float32"}


@pytest.mark.parametrize(
    ("groups", "problem"),
    [
        (["ASCENDC_TPL_UINT_SEL(mode, ASCENDC_TPL_UI_LIST, 0, 2)"], "mode = 2 is selected, and not declared"),
        (["ASCENDC_TPL_UINT_SEL(mode, ASCENDC_TPL_UI_LIST, 1)"] * 2, "is selected twice"),
        (["ASCENDC_TPL_UINT_SEL(nude, ASCENDC_TPL_UI_LIST, 1)"], "lacks mode"),
    ],
)
def test_a_selection_that_the_vendor_rejects_fails(examples, outcomes, groups, problem):
    select(examples, "ASCENDC_TPL_UINT_DECL(mode, 1, ASCENDC_TPL_UI_LIST, 0, 1)", *groups)

    failure = outcomes()["float16"]

    assert problem in failure.reason
    assert (failure.findings[0].file, failure.findings[0].line) == (KEY, 5)


@pytest.mark.parametrize(
    ("code", "fails"),
    [
        ("if constexpr (TILING_KEY_IS(7)) Check<true>();", True),
        ("TILING_KEY_IS(7);\n#if TILING_KEY_VAR == 7\nCheck<true>();\n#endif\n", True),
        ("\n#if TILING_KEY_VAR == 7\nCheck<true>();\n#endif\n", False),
        ("if ASCEND_IS_AIC { Check<true>(); }", False),
        ("KERNEL_TASK_TYPE(2, KERNEL_TYPE_MIX_AIC_1_2); if ASCEND_IS_AIC { Check<true>(); }", True),
    ],
)
def test_each_named_key_is_built_for_its_cores(examples, outcomes, code, fails):
    examples.replace(BRANCHED, '#include "row_sum.h"\n', f'#include "row_sum.h"\n{BROKEN}')
    examples.replace(BRANCHED, "if (TILING_KEY_IS(1))", f"{code} if (TILING_KEY_IS(1))")

    assert failed(outcomes("row_sum")) == ({"float32", "float16"} if fails else set())


def test_a_bare_kernel_is_compiled_for_each_dtype(examples, outcomes):
    kernel = (
        "template <class T> __global__ __aicore__ void fill(GM_ADDR y, int count) { static_assert(sizeof(T) == 4); }"
    )
    examples.write("kernels/fill.cpp", f'#include "kernel_operator.h"\n{kernel}\n')
    examples.write(
        "npu-kernel-ci.toml",
        '[[kernels]]\nname = "fill"\nfile = "kernels/fill.cpp"\nentry = "fill<{y.dtype}>"\nblock_dim = 1\n'
        'outputs = { y = ["float32", "float16"] }\narguments = ["y", "y.size"]\n',
    )

    result = outcomes("fill")

    assert (list(result), failed(result)) == (["float32", "float16"], {"float16"})
