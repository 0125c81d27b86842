"""Tiling sees the case and the SoC as the toolkit would show them."""

import numpy as np
import pytest

from ci_runner.domain.errors import CaseFault, Refused

KIB = 1024


def test_the_parse_function_runs_first_and_sees_the_platform(shop):
    shop.tiling(
        """
        const auto* info = context->GetCompileInfo<Info>();
        report(info->cores), report(info->ub), report(info->untouched);
        report(static_cast<int>(platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCurNpuArch()));
        context->SetBlockDim(5), context->SetTilingKey(1ULL << 63), context->SetScheduleMode(1);
        context->SetLocalMemorySize(64), context->GetWorkspaceSizes(1)[0] = 1ULL << 33;
        """,
        before="""
        struct Info { uint32_t cores; uint64_t ub; int untouched = 9; };
        static ge::graphStatus Parse(gert::TilingParseContext* context) {
          platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
          context->GetCompiledInfo<Info>()->cores = platform.GetCoreNumAiv();
          platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, context->GetCompiledInfo<Info>()->ub);
          return ge::GRAPH_SUCCESS;
        }""",
        registration=".TilingParse<Info>(Parse)",
    )
    assert shop.reported(shop.build("ascend950")) == [72, 248 * KIB, 9, 3510]
    program = shop.build()
    assert shop.reported(program) == [48, 192 * KIB - 256, 9, 2201]
    tiling = program.tile(shop.case(), None)
    decisions = (tiling.block_dim, tiling.key, tiling.schedule_mode, tiling.local_memory_bytes, tiling.workspace_bytes)
    assert decisions == (5, 1 << 63, 1, 64, 1 << 33)


def test_an_absent_input_takes_no_index_and_a_list_takes_one_for_each_member(shop):
    shop.define(
        'Input("bias").ParamType(OPTIONAL).Follow("x"); Input("list").ParamType(DYNAMIC).Follow("x");'
        'Input("last").Follow("x");'
    )
    shop.tiling("""
        auto size = [&](const gert::StorageShape* shape) { report(shape ? shape->GetStorageShape()[0] : -1); };
        for (int index = 0; index < 6; ++index) size(context->GetInputShape(index));
        size(context->GetOptionalInputShape(1)), size(context->GetDynamicInputShape(2, 1));
        size(context->GetDynamicInputShape(2, 2)), size(context->GetRequiredInputShape(3));
        report(context->GetIrInputInstanceInfo(2)->GetInstanceNum());
    """)
    program, tensor = shop.build(), shop.tensor
    absent = shop.case((tensor(10), None, (tensor(20), tensor(21)), tensor(30)))
    present = shop.case((tensor(10), tensor(15), (tensor(20), tensor(21)), tensor(30)))
    assert shop.reported(program, absent) == [10, 20, 21, 30, -1, -1, -1, 21, -1, 30, 2]
    assert shop.reported(program, present) == [10, 15, 20, 21, 30, -1, 15, 21, -1, 30, 2]


def test_a_converted_tensor_keeps_its_origin_shape_and_format(shop):
    shop.tiling("""
        report(context->GetInputShape(0)->GetOriginShape().GetDimNum());
        report(context->GetInputShape(0)->GetStorageShape().GetDimNum());
        report(context->GetInputDesc(0)->GetOriginFormat() == ge::FORMAT_ND);
        report(context->GetInputDesc(0)->GetStorageFormat() == ge::FORMAT_FRACTAL_NZ);
        report(context->GetInputDesc(0)->GetDataType() == ge::DT_BF16);
    """)
    tensor = shop.tensor(1, 1, 16, 16, dtype="bfloat16", format="FRACTAL_NZ", ori_shape=(16, 16), ori_format="ND")
    assert shop.reported(shop.build(), shop.case((tensor,))) == [2, 4, 1, 1, 1]


def test_only_inputs_that_are_declared_value_dependent_show_their_values(shop):
    shop.define('Input("a").DataType({ge::DT_INT32}).ValueDepend(OPTIONAL); Input("b").DataType({ge::DT_INT32});')
    shop.tiling(
        """
        report(context->GetInputTensor(0)->GetData<float>() == nullptr);
        report(context->GetInputTensor(1)->GetData<int32_t>()[1]);
        report(context->GetInputTensor(2)->GetData<int32_t>()[1]);
        """,
        registration=".TilingInputsDataDependency({2})",
    )
    program = shop.build()
    assert [parameter.value_dependent for parameter in program.signature.inputs] == [False, True, True]
    unstated = shop.case((shop.tensor(1), *[shop.tensor(2, dtype="int32")] * 2))
    arrays = (np.zeros(1, np.float32), np.int32([3, 4]), np.int32([5, 0, 6, 0])[::2])
    assert shop.reported(program, unstated, arrays) == [1, 4, 6]
    stated = shop.case((shop.tensor(1), *[shop.tensor(2, dtype="int32", values=(8,))] * 2))
    assert shop.reported(program, stated) == [1, 8, 8]
    with pytest.raises(Refused, match="reads the values of a"):
        program.tile(unstated, None)


@pytest.fixture(scope="module")
def attributed(new_workshop):
    shop = new_workshop().define("""
        Attr("count").Int();
        Attr("scale").AttrType(OPTIONAL).Float(0.5);
        Attr("flag").AttrType(OPTIONAL).Bool(true);
        Attr("mode").AttrType(OPTIONAL).String("mean");
        Attr("axes").AttrType(OPTIONAL).ListInt({1});
        Attr("weights").AttrType(OPTIONAL).ListFloat({0.25});
        Attr("pads").AttrType(OPTIONAL).ListListInt({{7}});
    """)
    shop.tiling(
        """
        const gert::RuntimeAttrs& attrs = *context->GetAttrs();
        report(*attrs.GetInt(0)), report(*attrs.GetFloat(1) * 100), report(*attrs.GetBool(2));
        report(strlen(attrs.GetStr(3))), report(attrs.GetListInt(4)->GetSize());
        report(attrs.GetListFloat(5)->GetData()[0] * 100);
        const auto* pads = attrs.GetListListInt(6);
        report(*static_cast<const int64_t*>(pads->Get(pads->GetSize() - 1)->GetData()));
        report(*attrs.GetAttrPointer<int64_t>(7)), report(attrs.GetInt(8) == nullptr);
        """,
        registration='.PrivateAttr("hidden", int64_t{11})',
    )
    return shop, shop.build()


def test_attributes_come_from_the_case_or_else_from_the_definition(attributed):
    shop, program = attributed
    assert shop.reported(program, shop.case(attributes={"count": -3})) == [-3, 50, 1, 4, 1, 25, 7, 11, 1]
    given = {
        "count": 1 << 40,
        "scale": 2,
        "flag": False,
        "mode": "",
        "axes": (),
        "weights": (1.5,),
        "pads": ((1, 2), (3,)),
        "@hidden": 12,
    }
    assert shop.reported(program, shop.case(attributes=given)) == [1 << 40, 200, 0, 0, 0, 150, 3, 12, 1]


@pytest.mark.parametrize(
    "attributes",
    [{"count": None}, {"count": 1.5}, {"count": 1 << 63}, {"mode": 1}, {"axes": 1}, {"flag": "no"}, {"pads": (1,)}],
    ids=str,
)
def test_a_missing_or_mistyped_attribute_is_the_cases_fault(attributed, attributes):
    shop, program = attributed
    with pytest.raises(CaseFault, match=f"attribute '{next(iter(attributes))}'"):
        program.tile(shop.case(attributes={"count": 1, **attributes}), None)


def test_the_maths_utilities_work_without_any_library(shop):
    pairs = [(7, 2), (8, 2), (-7, 2), (7, -2), (-7, -2), (0, 3)]
    shop.tiling(
        "".join(f"report(Ops::Base::CeilDiv({a}, {b}));" for a, b in pairs)
        + "report(Ops::Base::CeilAlign(33U, 32U)), report(Ops::Base::FloorAlign(33L, 32L));"
        + "report(Ops::Base::CeilDiv(5, 0)), report(Ops::Base::CeilAlign(5, 0));"
        + "report(Ops::Base::fp16_t(1.001f).val), report(Ops::Base::bfloat16(1.01171875f).value);",
        before='#include "util/math_util.h"\n#include "op_host/util/fp16.h"\n#include "util/bfloat16.h"',
    )
    halves = [int(np.float16(1.001).view(np.uint16)), 0x3F82]
    assert shop.reported(shop.build()) == [*(-(-a // b) for a, b in pairs), 64, 32, 5, 0, *halves]
