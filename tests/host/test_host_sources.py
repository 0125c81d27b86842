"""Code outside the operator's folder is found by what it defines or registers."""

import pytest

from ci_runner.domain.errors import NotModelled, OperatorFault, Refused

DEPENDS = "add_all_modules_sources(OPTYPE probe ACLNNTYPE aclnn DEPENDENCIES %s)\n"


def test_shared_sources_are_found_by_the_header_that_they_define_and_edits_show(shop):
    shop.write(
        "common/inc/op_host/split.h",
        "namespace shared {\n"
        "struct Split { Split(); virtual ~Split(); virtual int Parts() const; static int spare; }; }",
    )
    source = """#include "op_host/split.h"
        #include "op_host/unit.h"
        namespace shared {
        Split::Split() = default;
        Split::~Split() {}
        int Split::Parts() const { return Unit(%d); }
        }"""
    shop.write("common/src/op_host/splitting.cpp", source % 2)
    shop.write("common/src/op_host/spare.cpp", '#include "op_host/split.h"\nint shared::Split::spare = 5;')
    shop.write("common/inc/op_host/unit.h", "int Unit(int count);")
    shop.write("common/src/op_host/unit.cpp", "int Unit(int count)\n{\n  return 32 * count;\n}")
    shop.write("common/src/op_host/unrelated.cpp", "#error nothing needs this file")
    shop.tiling("report(shared::Split().Parts()), report(shared::Split::spare);", before='#include "op_host/split.h"')
    assert shop.reported(shop.build()) == [64, 5]
    assert shop.reported(shop.write("common/src/op_host/splitting.cpp", source % 3).build()) == [96, 5]
    shop.write("common/src/op_host/unit.cpp", "int Unit(int) { return FROM_THE_BUILD; }")
    with pytest.raises(OperatorFault, match=r"does not compile: .*FROM_THE_BUILD"):
        shop.reported(shop.build())


def test_a_librarys_headers_and_sources_replace_the_stand_ins(shop, tmp_path):
    (tmp_path / "include/kit/log").mkdir(parents=True)
    (tmp_path / "src/deep").mkdir(parents=True)
    (tmp_path / "include/kit/log/log.h").write_text("""
        extern "C" void DlogRecord(int, int, const char*, ...);
        namespace Ops::Base { const char* ToString(ge::DataType type); }
        #define OP_LOGE(op, format, ...) \\
          DlogRecord(0, 3, "[%s:%d][KIT][f][1] OpName:[%s] " format, __FILE__, __LINE__, op, __VA_ARGS__)""")
    (tmp_path / "src/deep/names.cpp").write_text("""#include "kit/log/log.h"
        const char* Ops::Base::ToString(ge::DataType) { return "[the library's name]"; }""")
    shop.tiling('OP_LOGE("Probe", "%s is bad", std::string(Ops::Base::ToString(ge::DT_INT8)).c_str()); return 1;')
    for library, name in (((), "DT_INT8"), ((tmp_path,), "[the library's name]")):
        with pytest.raises(Refused) as refusal:
            shop.build(library=library).tile(shop.case(), None)
        assert refusal.value.reason == f"tiling turns the case down: {name} is bad"
        assert [(finding.file, finding.line) for finding in refusal.value.findings] == [shop.place("is bad")]


def test_tiling_templates_may_live_in_a_declared_dependency(shop):
    shop.write("math/probe/CMakeLists.txt", DEPENDS % "family")
    shop.write("math/family/CMakeLists.txt", "add_all_modules_sources(OPTYPE family ACLNNTYPE aclnn)\n")
    shop.write(
        "math/family/op_host/registry.h",
        """#include "op_host/tiling_base_class.h"
        using Attempt = ge::graphStatus (*)(gert::TilingContext*);
        inline std::map<int, Attempt>& Templates() { static std::map<int, Attempt> all; return all; }
        template <int kLimit> struct UpTo : Ops::Base::TilingBaseClass {
          using TilingBaseClass::TilingBaseClass;
          bool IsCapable() override { return context_->GetInputTensor(0)->GetShapeSize() <= kLimit; }
          uint64_t GetTilingKey() const override { return kLimit; }
          #define STEP(name) ge::graphStatus name() override { return 0; }
          STEP(GetShapeAttrsInfo) STEP(GetPlatformInfo) STEP(DoOpTiling) STEP(DoLibApiTiling) STEP(GetWorkspaceSize)
          STEP(PostTiling)
        };
        #define REGISTER_TEMPLATE(op, limit) \\
          static auto added = Templates()[limit] = [](gert::TilingContext* c) { return UpTo<limit>(c).DoTiling(); }""",
    )
    for limit in (10, 100):
        shop.write(
            f"math/family/op_host/to{limit}_tiling.cpp", f'#include "registry.h"\nREGISTER_TEMPLATE("Probe", {limit});'
        )
    shop.write(
        "math/family/op_host/family_tiling.cpp",
        """#include "registry.h"
        static ge::graphStatus First(gert::TilingContext* context) {
          for (auto [limit, attempt] : Templates()) if (attempt(context) != ge::GRAPH_PARAM_INVALID) return 0;
          return ge::GRAPH_FAILED;
        }
        IMPL_OP_OPTILING(Probe).Tiling(First);""",
    )
    program = shop.build()
    assert [program.tile(shop.case((shop.tensor(size),)), None).key for size in (10, 11)] == [10, 100]


def test_code_that_no_case_reaches_need_not_build(shop):
    shop.write("math/probe/op_host/others.h", "int ForAnotherSoc(); int Broken(); int Nowhere();")
    shop.write("math/probe/op_host/arch35/other_tiling.cpp", "int ForAnotherSoc() { return 35; }")
    shop.write("math/probe/op_host/arch35/broken.cpp", "int Broken() { return misspelt; }")
    shop.tiling(
        """const int64_t size = context->GetInputTensor(0)->GetShapeSize();
        report(size == 1 ? ForAnotherSoc() : size == 2 ? Broken() : size == 3 ? Nowhere() : 22);""",
        before='#include "others.h"',
    )
    program = shop.build()
    assert shop.reported(program) == [22]
    assert shop.reported(program, shop.case((shop.tensor(1),))) == [35]
    with pytest.raises(OperatorFault, match="misspelt"):
        program.tile(shop.case((shop.tensor(2),)), None)
    with pytest.raises(OperatorFault, match="Nowhere is declared and used") as fault:
        program.tile(shop.case((shop.tensor(3),)), None)
    assert [(it.file, it.line) for it in fault.value.findings] == [("math/probe/op_host/others.h", 1)]
    shop.write("nn/far/op_host/far_tiling.cpp", "int Nowhere() { return 3; }")
    assert shop.reported(shop.build(), shop.case((shop.tensor(3),))) == [3]


def test_what_a_library_declares_and_ships_compiled_is_not_modelled(shop, tmp_path):
    (tmp_path / "include/kit").mkdir(parents=True)
    (tmp_path / "include/kit/shipped.h").write_text("int Shipped();")
    shop.tiling("report(Shipped());", before='#include "kit/shipped.h"')
    with pytest.raises(NotModelled, match="Shipped"):
        shop.reported(shop.build(library=(tmp_path,)))


def test_a_tiling_that_is_registered_for_a_misspelt_type_fails(shop):
    file = shop.tiling("").root / "math/probe/op_host/probe_tiling.cpp"
    file.write_text(file.read_text().replace("(Probe)", "(Prove)"))
    with pytest.raises(OperatorFault, match="no tiling is registered for Probe") as fault:
        shop.reported(shop.build())
    assert [(it.file, it.line) for it in fault.value.findings] == [shop.place("Prove")]


def test_a_repositorys_own_logging_may_build_on_the_toolkits(shop):
    body = """
        dlog_info(OP, "unseen");
        OpLogSub(OP, DLOG_INFO, "Probe", "unseen");
        if (AlogCheckDebugLevel(OP, DLOG_ERROR)) AlogRecord(OP, DLOG_TYPE_DEBUG, DLOG_ERROR, "%d is odd", 3);
        OpLogSub(OP, DLOG_ERROR, "Probe", "%d is odd too", 5);
        return 1;"""
    shop.tiling(body, before='#include <base/alog_pub.h>\n#include "log/log.h"\n#include "toolchain/slog.h"')
    with pytest.raises(Refused, match="3 is odd") as refusal:
        shop.build().tile(shop.case(), None)
    assert "5 is odd too" in refusal.value.log
    assert "unseen" not in refusal.value.log


def test_members_may_be_defined_under_an_alias_of_their_class(shop):
    header = "namespace kit { struct tagHalf { operator long() const; int Bits(); }; using half = tagHalf; }"
    shop.write("common/inc/op_host/half.h", header)
    for name, definition in (("value", "half::operator long() const"), ("bits", "int half::Bits()")):
        source = f'#include "op_host/half.h"\nnamespace kit {{\n{definition} {{ return {len(name)}; }} }}'
        shop.write(f"common/src/op_host/{name}.cpp", source)
    shop.tiling("report(kit::half()), report(kit::half().Bits());", before='#include "op_host/half.h"')
    assert shop.reported(shop.build()) == [5, 4]


def test_the_compilers_json_and_the_store_of_tuned_tilings_are_empty(shop):
    before = """#include <nlohmann/json.hpp>
        namespace tuningtiling { class TuningTilingDef; }
        namespace RuntimeKb { uint32_t QueryBank(const void*, size_t, const std::string&, const std::string&, uint32_t,
                                                 std::shared_ptr<tuningtiling::TuningTilingDef>&); }"""
    body = """auto json = nlohmann::json::parse("{}");
        report(json.is_object()), report(json["vars"].empty()), report(json["a"]["b"].is_null());
        report(json["pattern"] == "Pooling"), report(json.value("cores", 3));
        std::shared_ptr<tuningtiling::TuningTilingDef> tuned;
        report(RuntimeKb::QueryBank(nullptr, 0, "Probe", "", 1, tuned) != 0);
        if (context->GetInputTensor(0)->GetShapeSize() == 1) report(json["cores"].get<int>());"""
    program = shop.tiling(body, before=before).build()
    assert shop.reported(program) == [1, 1, 1, 0, 3, 1]
    with pytest.raises(NotModelled, match="JSON"):
        program.tile(shop.case((shop.tensor(1),)), None)


def test_a_name_of_a_standard_header_that_is_not_included_is_free(shop):
    before = "constexpr float FLT_EPSILON = 2;\nstatic constexpr int64_t INT_MAX = 3;"
    shop.tiling("report(FLT_EPSILON), report(INT_MAX), report(SHRT_MAX), report(__LINE__);", before=before)
    assert shop.reported(shop.build()) == [2, 3, 32767, shop.place("__LINE__")[1]]
    with pytest.raises(OperatorFault, match="does not compile"):
        shop.tiling("", before=f"#include <climits>\n{before}").build()


def test_each_high_level_api_has_its_own_tiling_header(shop):
    before = '#include "adv_api/math/fma_tiling.h"\n#include <tiling/activation/silu_tiling_intf.h>'
    body = """uint32_t max = 1, min = 1;
        AscendC::GetCosMaxMinTmpSize({AscendC::CosAlgo::RADIAN_REDUCTION}, ge::Shape({8}), 4, false, max, min);
        AscendC::GetFmaMaxMinTmpSize(platform_ascendc::PlatformAscendC(nullptr), ge::Shape({8}), 4, false, max, min);
        report(max + min);"""
    assert shop.reported(shop.tiling(body, before=before).build()) == [0]


@pytest.mark.parametrize("layout", ["\n", " "])
def test_a_helper_links_only_from_a_file_that_the_vendors_cmake_compiles(shop, layout):
    helper = layout.join(("namespace kit {", "long Grain() { return 7; }", "}"))
    shop.tiling("report(kit::Grain());", before="namespace kit { long Grain(); }")
    shop.write("math/probe/op_host/probe_util.cpp", helper)
    with pytest.raises(OperatorFault, match=r"kit::Grain is defined in math/probe/op_host/probe_util.cpp.*\*_tiling"):
        shop.reported(shop.build())
    shop.write("math/probe/op_host/probe_util.cpp", "").write("math/probe/op_host/probe_tiling_util.cpp", helper)
    assert shop.reported(shop.build()) == [7]
