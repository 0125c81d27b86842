"""The signature is what the compiled definition says, and shape inference is the operator's own."""

import math

import pytest

from ci_runner.domain.errors import NotModelled, OperatorFault, Refused


def columns(parameter):
    return [f"{dtype}/{layout}" for dtype, layout in zip(parameter.dtypes, parameter.formats, strict=True)]


def test_computed_lists_kinds_and_defaults_reach_the_signature(shop):
    shop.define(
        """
        std::vector<ge::DataType> types;
        for (int type : {0, 27}) types.push_back(static_cast<ge::DataType>(type));
        Input("x").ParamType(DYNAMIC).DataType(types).Format({ge::FORMAT_ND, ge::FORMAT_FRACTAL_NZ});
        Input("axes").ParamType(OPTIONAL).DataType({ge::DT_INT64, ge::DT_STRING}).ValueDepend(OPTIONAL);
        Input("alpha").Scalar().To("x");
        Output("y").Follow("x").InitValue({ScalarType::FLOAT32, -INFINITY});
        Attr("epsilon").AttrType(OPTIONAL).Float(1e-5f);
        Attr("mode").AttrType(OPTIONAL).String("a \\"b\\"\\n");
        Attr("pads").AttrType(OPTIONAL).ListListInt({{1, 2}, {}});
        Attr("dim").Int();
        """,
        tensors="",
    )
    signature = shop.build().signature
    x, axes, alpha = signature.inputs
    assert (x.kind, columns(x)) == ("dynamic", ["float32/ND", "bfloat16/FRACTAL_NZ"])
    assert (axes.kind, axes.value_dependent, columns(axes)) == ("optional", True, ["int64/ND", "None/ND"])
    assert (alpha.scalar, alpha.dtypes) == (True, x.dtypes)
    assert (columns(signature.outputs[0]), signature.outputs[0].initial_value) == (columns(x), -math.inf)
    assert [(a.name, a.type, a.required, a.default) for a in signature.attributes] == [
        ("epsilon", "float", False, 1e-5),
        ("mode", "string", False, 'a "b"\n'),
        ("pads", "list_list_int", False, ((1, 2), ())),
        ("dim", "int", True, None),
    ]


def test_a_type_list_combines_with_every_other_variant(shop):
    shop.define(
        """
        Input("x").DataType({ge::DT_FLOAT, ge::DT_FLOAT16}).FormatList({ge::FORMAT_ND});
        Input("index").DataTypeList({ge::DT_INT32, ge::DT_INT64}).FormatList({ge::FORMAT_ND});
        Output("y").Follow("x");
        """,
        tensors="",
    )
    signature = shop.build().signature
    variants = set(zip(*(map(str, p.dtypes) for p in (*signature.inputs, *signature.outputs)), strict=True))
    assert variants == {(data, index, data) for data in ("float32", "float16") for index in ("int32", "int64")}


def test_each_soc_gets_its_own_config_and_the_arch_comes_before_the_name(shop):
    shop.define(
        before='#include "op_common/op_host/util/op_arch_helper.h"',
        configs="""
        OpAICoreConfig config;
        config.ExtendCfgInfo("opFile.value", "by_name");
        AICore().AddConfig("ascend950", config).AddConfig("ascend910b");
        config.Input("x").DataType({ge::DT_INT8});
        config.ExtendCfgInfo("opFile.value", "probe_apt").ExtendCfgInfo("opInterface.value", "entry");
        opbase::ArchConfigHelper::AddConfigByArch(AICore(), Ops::Base::DAV_3510, config);
        """,
    )
    seen = [
        (program.kernel_file, program.kernel_function, columns(program.signature.inputs[0]))
        for program in map(shop.build, ("ascend910b", "ascend950"))
    ]
    assert seen == [(None, None, ["float32/ND"]), ("probe_apt", "entry", ["int8/ND"])]


def test_inference_broadcasts_without_any_library(shop):
    shop.define('Input("z").Follow("x");')
    shop.inference("return Ops::Base::InferShape4Broadcast(context);", before='#include "infershape_broadcast_util.h"')
    program = shop.build()
    assert program.infer(shop.case((shop.tensor(5, 1, 3), shop.tensor(4, 1)))) == ((5, 4, 3),)
    with pytest.raises(Refused, match=r"\[\[2\], \[3\]\] do not broadcast"):
        program.infer(shop.case((shop.tensor(2), shop.tensor(3))))


def test_inference_reads_the_values_that_the_case_states_and_else_gives_no_shape(shop):
    shop.define('Input("axes").DataType({ge::DT_INT32}).ValueDepend(REQUIRED); Attr("keep").Bool(false);')
    shop.inference(
        "return Ops::Base::InferShape4Reduce(context);", before='#include "op_host/infershape_reduce_util.h"'
    )
    program = shop.build()

    def inferred(values, **attributes):
        inputs = (shop.tensor(2, 3, 4), shop.tensor(2, dtype="int32", values=values))
        return program.infer(shop.case(inputs, attributes=attributes))

    assert inferred((0, -1)) == ((3,),)
    assert inferred((0, -1), keep=True) == ((1, 3, 1),)
    assert inferred(None) == (None,)


def test_an_output_that_inference_leaves_alone_or_unknown_has_no_shape(shop):
    shop.define('Output("unknown").Follow("x"); Output("scalar").Follow("x");')
    shop.inference("*context->GetOutputShape(1) = {-1}; context->GetOutputShape(2)->SetScalar(); return 0;")
    assert shop.build().infer(shop.case(outputs=(shop.tensor(1),) * 3)) == (None, None, ())


def test_without_inference_an_output_takes_the_shape_that_it_follows(shop):
    program = shop.define('Output("same").Follow("x");').build()
    assert program.infer(shop.case((shop.tensor(7, 2),), (shop.tensor(1),) * 2)) == (None, (7, 2))


def test_inference_that_does_not_compile_is_a_fault_and_tiling_still_runs(shop):
    program = shop.inference("return misspelt;").tiling("report(7);").build()
    with pytest.raises(OperatorFault) as raised:
        program.output_shapes(shop.case(), None)
    [error] = raised.value.findings
    assert (error.file, error.line) == shop.place("misspelt", "math/probe/op_host/probe_infershape.cpp")
    assert (program.infer(shop.case()), shop.reported(program)) == ((None,), [7])


def test_an_operator_that_relies_on_the_toolkits_tiling_is_not_modelled(shop):
    with pytest.raises(NotModelled, match="registers none for Probe"):
        shop.build().tile(shop.case(), None)


def test_a_dimension_that_is_set_past_the_rank_raises_the_rank_to_its_index(shop):
    setting = "auto& y = *context->GetOutputShape(0); y.SetDimNum(1); y.SetDim(0, 5); y.SetDim(1, 6);"
    program = shop.inference(f"{setting} y.SetDim(2, 7); return ge::GRAPH_SUCCESS;").build()
    assert program.infer(shop.case()) == ((5, 6),)


TWO_TYPES, ONE_FORMAT = "DataType({ge::DT_FLOAT, ge::DT_INT32})", "Format({ge::FORMAT_ND})"


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (f"{TWO_TYPES}.{ONE_FORMAT}", "the DataType of x has 2, and the Format of n has 1"),
        ("DataType({ge::DT_INT32})", "the DataType of x has 2, and the DataType of n has 1"),
        (f"{TWO_TYPES}.{ONE_FORMAT}.ValueDepend(OPTIONAL)", None),
        (f"{TWO_TYPES}.{ONE_FORMAT}.Scalar()", None),
    ],
)
def test_lists_that_pair_by_position_need_one_length(shop, second, cause):
    shop.define(f'Input("x").{TWO_TYPES}; Input("n").{second}; Output("y").Follow("x");', tensors="")
    if cause:
        with pytest.raises(OperatorFault, match=cause):
            shop.build()
    else:
        assert columns(shop.build().signature.inputs[1]) == ["float32/ND", "int32/ND"]
