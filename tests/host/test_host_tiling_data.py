"""The kernel gets the bytes, the struct and the template arguments that tiling meant."""

import itertools
import subprocess

import pytest

from ci_runner.domain.errors import Refused
from ci_runner.repo.repository import Repository
from ci_runner.toolchain.builder import Builder, Dialect
from ci_runner.toolchain.staging import Staged

CLASSES = """#include "register/tilingdata_base.h"
#include "tiling/tiling_api.h"
namespace optiling {
using Count = unsigned short;
BEGIN_TILING_DATA_DEF(Inner)
TILING_DATA_FIELD_DEF(uint8_t, flag);
TILING_DATA_FIELD_DEF_ARR(Count, 2, counts);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(InnerOp, Inner)
BEGIN_TILING_DATA_DEF(Outer)
TILING_DATA_FIELD_DEF(int8_t, small);
TILING_DATA_FIELD_DEF_STRUCT(Inner, inner);
TILING_DATA_FIELD_DEF(uint8_t, after);
TILING_DATA_FIELD_DEF(int64_t, wide);
TILING_DATA_FIELD_DEF(float, ratio);
TILING_DATA_FIELD_DEF_STRUCT(SoftMaxTiling, softmax);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Probe, Outer)
BEGIN_TILING_DATA_DEF(Special)
TILING_DATA_FIELD_DEF(int32_t, only);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Probe_2, Special)
REGISTER_TILING_DATA_CLASS(Probe_21, Outer)
}"""


@pytest.fixture(scope="module")
def declared(new_workshop):
    """Key 0 saves the object to the buffer, and key 1 writes through a pointer. An assigned object shares fields."""
    shop = new_workshop().define('Attr("key").Int();')
    shop.tiling(
        """
        const int64_t key = *context->GetAttrs()->GetInt(0);
        auto* raw = context->GetRawTilingData();
        optiling::Outer data;
        if (key == 1) data.SetDataPtr(raw->GetData());
        unsigned short counts[] = {3, 0};
        optiling::Inner shared;
        shared = data.inner;
        data.set_small(-1), shared.set_flag(2), data.inner.set_counts(counts), data.inner.get_counts()[1] = 4;
        data.set_after(5), data.set_wide(-6), data.set_ratio(0.5f);
        AscendC::SoftMaxTilingFunc(ge::Shape({7, 8}), 4, 1024, data.softmax);
        if (key != 1) optiling::Outer(data).SaveToBuffer(raw->GetData(), raw->GetCapacity());
        raw->SetDataSize(data.GetDataSize());
        context->SetTilingKey(key);
        """,
        before=CLASSES,
    )
    program = shop.build()
    return shop, lambda key: program.tile(shop.case(attributes={"key": key}), None)


def test_the_generated_struct_reads_back_every_field(declared):
    shop, tile = declared
    tiling = tile(0)
    source = f"""#include <cstdint>
        {tiling.declarations}
        extern "C" int printf(const char*, ...);
        alignas(8) unsigned char bytes[] = {{{", ".join(map(str, tiling.data))}}};
        static_assert(sizeof(Outer) == sizeof bytes);
        int main() {{
          const Outer& t = *reinterpret_cast<Outer*>(bytes);
          printf("%d %d %d %d %d %ld %g %u %u", t.small, t.inner.flag, t.inner.counts[0], t.inner.counts[1], t.after,
                 t.wide, t.ratio, t.softmax.srcM, t.softmax.srcK);
        }}"""
    builder = Builder(Repository(shop.root), shop.settings())
    plain = Dialect(("include/shared",), "npuci/data_types.h", (), "host")
    reader = builder.link([builder.compile(plain, Staged({"reader.cpp": source.encode()}), "reader.cpp")])
    assert subprocess.check_output([reader], text=True) == "-1 2 3 4 5 -6 0.5 7 8"


def test_writing_through_a_pointer_gives_the_same_bytes_as_saving(declared):
    _, tile = declared
    assert tile(1).data == tile(0).data


def test_every_key_gets_the_default_class_and_the_declarations_of_all(declared):
    _, tile = declared
    tilings = [tile(key) for key in (0, 2, 21)]
    assert [tiling.data_type for tiling in tilings] == ["Outer"] * 3
    assert "Special" in tilings[0].declarations
    assert len({tiling.declarations for tiling in tilings}) == 1


@pytest.fixture(scope="module")
def templated(new_workshop):
    shop = new_workshop().define('Attr("values").ListInt();')
    shop.tiling(
        """
        const int64_t* values = context->GetAttrs()->GetListInt(0)->GetData();
        ASCENDC_TPL_SEL_PARAM(context, values[0], values[1], values[2]);
        """,
        before="""#include "ascendc/host_api/tiling/template_argument.h"
        ASCENDC_TPL_ARGS_DECL(Probe,
          ASCENDC_TPL_UINT_DECL(MODE, 4, ASCENDC_TPL_UI_MIX, 1, 10, 12, 99, 50,),
          ASCENDC_TPL_BOOL_DECL(SPLIT, 0, 1),
          ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_BF16),
        );
        ASCENDC_TPL_SEL(
          ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_UINT_SEL(MODE, ASCENDC_TPL_UI_RANGE, 1, 10, 12),
            ASCENDC_TPL_BOOL_SEL(SPLIT, 0, UNDECLARED), ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT),),
          ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_MIX_AIC_1_2),
            ASCENDC_TPL_DATATYPE_SEL(T, C_DT_BF16), ASCENDC_TPL_UINT_SEL(MODE, ASCENDC_TPL_UI_LIST, 50),
            ASCENDC_TPL_BOOL_SEL(SPLIT, 1), ASCENDC_TPL_TILING_STRUCT_SEL(Mixed)),
        );""",
    )
    program = shop.build()
    return shop, lambda *values: program.tile(shop.case(attributes={"values": values}), None)


def test_a_template_key_packs_positions_of_numbers_and_values_of_the_rest(templated):
    _, tile = templated
    vector, mixed = tile(12, 1, 0), tile(50, 1, 27)
    assert (vector.key, vector.kernel_type) == (2 | 1 << 4, None)
    assert (mixed.key, mixed.kernel_type) == (4 | 1 << 4 | 27 << 5, 7)


@pytest.mark.parametrize(
    ("values", "cause"), [((13, 0, 0), "does not declare MODE = 13"), ((50, 0, 27), "selects no kernel for MODE = 50")]
)
def test_a_key_that_has_no_kernel_on_a_device_is_refused_at_its_line(templated, values, cause):
    shop, tile = templated
    with pytest.raises(Refused, match=cause) as refusal:
        tile(*values)
    assert [(finding.file, finding.line) for finding in refusal.value.findings] == [shop.place("SEL_PARAM")]


def test_a_selection_that_only_the_kernel_can_see_refuses_nothing(shop):
    shop.tiling(
        "ASCENDC_TPL_SEL_PARAM(context, 1);",
        before="""#include "ascendc/host_api/tiling/template_argument.h"
        ASCENDC_TPL_SEL(
        #if defined(ORIG_DTYPE_X)
          ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_BOOL_SEL(WIDE, 1)),
        #endif
          ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_BOOL_SEL(WIDE, 0)));
        ASCENDC_TPL_ARGS_DECL(Probe, ASCENDC_TPL_BOOL_DECL(WIDE, 0, 1));""",
    )
    assert shop.build().tile(shop.case(), None).key == 1


def test_matmul_tiling_keeps_the_documented_constraints(shop):
    shop.define('Attr("given").ListInt();').tiling(
        """
        using namespace matmul_tiling;
        const int64_t* given = context->GetAttrs()->GetListInt(0)->GetData();
        const DataType bySize[] = {DataType::DT_INT8, DataType::DT_FLOAT16, DataType::DT_FLOAT};
        const DataType type = bySize[given[3] / 2];
        MultiCoreMatmulTiling matmul{platform_ascendc::PlatformAscendC(context->GetPlatformInfo())};
        matmul.SetAType(TPosition::GM, CubeFormat::ND, type), matmul.SetBType(TPosition::GM, CubeFormat::ND, type);
        matmul.SetDim(24), matmul.SetOrgShape(given[0], given[1], given[2]), matmul.SetFixSplit(given[4]);
        optiling::TCubeTiling t;
        if (matmul.GetTiling(t) == -1) return ge::GRAPH_FAILED;
        for (int value : {t.get_usedCoreNum(), t.get_singleCoreM(), t.get_singleCoreN(), t.get_singleCoreK(),
                          t.get_baseM(), t.get_baseN(), t.get_baseK(), t.get_dbL0A(), t.get_dbL0B()}) report(value);
        """,
        before='#include "tiling/tiling_api.h"',
    )
    program = shop.build()
    shapes = [(1, 1, 1), (17, 4000, 33), (4096, 4096, 4096), (1000, 3, 512)]
    for (m, n, k), size, fixed in itertools.product(shapes, (1, 2, 4), (-1, 512)):
        reported = shop.reported(program, shop.case(attributes={"given": (m, n, k, size, fixed)}))
        cores, single_m, single_n, single_k, base_m, base_n, base_k, a_buffers, b_buffers = reported
        assert cores == -(-m // single_m) * -(-n // single_n) <= 24
        assert single_m <= m and single_n <= n and single_k == k
        assert base_m % 16 == base_n % 16 == base_k * size % 32 == 0 and fixed in (-1, base_m)
        assert max(base_m * a_buffers, base_n * b_buffers) * base_k * size <= 64 << 10
        assert base_m * base_n * 4 <= 128 << 10
    with pytest.raises(Refused):
        program.tile(shop.case(attributes={"given": (8192, 16, 16, 4, 8192)}), None)
