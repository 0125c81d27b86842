"""`list`: which operators a repository has, and which SoCs each registers."""

import pytest

from ci_runner.domain.errors import UsageError
from ci_runner.repo.repository import Repository

A2, A3, A5 = "ascend910b", "ascend910_93", "ascend950"

OVERRIDING_HELPER = """
void Configure(OpAICoreConfig& config, const char* version, const char* target = "default")
{
    if (strcmp(target, "default") != 0) { AICore().AddConfig(target, config); }
    else { AICore().AddConfig(version, config); }
}
"""


@pytest.mark.parametrize(
    ("before", "body", "socs"),
    [
        ("", 'this->AICore().SetTiling(f).AddConfig("ascend910b")\n.AddConfig(\n"ascend950", config);', [A2, A5]),
        ("", 'auto& core = this->AICore(); core.AddConfig("Ascend910B");', [A2]),
        ("", 'AICore().AddConfig("ascend910_95"); AICore().AddConfig("ascend5162");', [A5, "ascend5162a"]),
        (
            "",
            '// AICore().AddConfig("ascend950");\n/* AddConfig("ascend310p") */ AICore().AddConfig("ascend910b");',
            [A2],
        ),
        ("", 'Attr("url").String("http://x/*"); AICore().AddConfig("ascend910b"); // */', [A2]),
        ("", 'Attr("a").String("AddConfig(x)"); AICore().AddConfig("ascend910b");', [A2]),
        ("", '#if 0\nAICore().AddConfig("ascend950");\n#else\nAICore().AddConfig("ascend910b");\n#endif', [A2]),
        ("", "ArchConfigHelper::AddConfigByArch(this->AICore(), Ops::Base::DAV_3510, config);", [A5, "ascend350"]),
        ("", "opbase::ArchConfigHelper::AddConfigByArch(\n  this->AICore(), NpuArch::DAV_2201);", [A2, A3]),
        ("constexpr auto kArch = NpuArch::DAV_2201;\n", "AddConfigByArch(AICore(), kArch);", [A2, A3]),
        (
            "void On(OpAICoreDef& core, NpuArch arch) { AddConfigByArch(core, arch); }\n",
            "On(AICore(), DAV_2201);",
            [A2, A3],
        ),
        ('static const char* kSoc = "ascend950";\n', "AICore().AddConfig(kSoc);", [A5]),
        ("", 'for (const char* soc : {"ascend910b", "ascend950"}) { AICore().AddConfig(soc); }', [A2, A5]),
        (
            'const std::vector<std::string> kAll = {"ascend950"};\n',
            "for (auto& it : kAll) AICore().AddConfig(it.c_str());",
            [A5],
        ),
        ("", 'auto add = [&](const char* soc) { AICore().AddConfig(soc); }; add("ascend950");', [A5]),
        ("#define ON(soc) this->AICore().AddConfig(soc)\n", 'ON("ascend950");', [A5]),
        (OVERRIDING_HELPER, 'Configure(config, "ascend950");', [A5]),
        (OVERRIDING_HELPER, 'Configure(config, "ascend910b", "ascend910_93");', [A3]),
    ],
)
def test_a_registration_is_read_in_each_of_its_forms(ops, before, body, socs):
    ops.write("math/a/op_host/a_def.cpp", ops.definition("A", body, before))
    [operator] = ops.run("list", "--json").json["operators"]
    assert operator == {"path": "math/a", "name": "a", "socs": socs, "unread": []}


def test_only_the_macros_and_functions_of_a_header_that_the_definition_uses_count(ops):
    ops.write(
        "common/inc/op_host/socs.h",
        '#define ON_OLD AICore().AddConfig("ascend910");\n'
        '#define ON_A2 AICore().AddConfig("ascend910b");\n'
        '#define ON_BOTH \\\n  AICore().AddConfig("ascend910_93"); \\\n  ON_A2\n'
        'inline void OnEdge(OpDef& op) { op.AICore().AddConfig("ascend310p"); }\n'
        'inline void OnNew(OpDef& op) { op.AICore().AddConfig("ascend950"); }\n',
    )
    ops.write("math/a/op_host/a_def.cpp", ops.definition("A", "ON_BOTH OnNew(*this);", '#include "op_host/socs.h"\n'))
    assert ops.listed() == {"math/a": [A2, A3, A5]}


@pytest.mark.parametrize(
    "body",
    [
        "AICore().AddConfig(PickSoc());",
        'AICore().AddConfig(("ascend" + suffix).c_str());',
        'AICore().AddConfig("ascend950"); RegisterTheRest(this->AICore());',
        "AddConfigByArch(AICore(), archs[0]);",
        "ON_EVERY_SOC;",
        pytest.param(
            "#define M0 AddConfig(soc)\n" + "".join(f"#define M{n + 1} M{n}\n" for n in range(2000)), id="endless"
        ),
    ],
)
def test_what_cannot_be_read_is_reported_and_counts_for_every_soc(ops, body):
    ops.add("math/a", body=body)
    [operator] = ops.run("list", "--soc", A2, "--json").json["operators"]
    assert operator["unread"][0].startswith("math/a/op_host/a_def.cpp:")
    assert [rule for rule, _, _ in ops.linted()] == ["unreadable-registration"]


def test_operators_are_keyed_by_path_and_need_no_definition(ops):
    ops.add("math/a")
    ops.add("experimental/math/a", [A5])
    ops.write("math/api_only/op_api/aclnn_x.cpp", "")
    ops.write("math/on_cpu/op_kernel_aicpu/on_cpu_aicpu_def.cpp", "OP_ADD(OnCpu);")
    assert ops.listed() == {"experimental/math/a": [A5], "math/a": [A2], "math/api_only": [], "math/on_cpu": []}
    assert list(ops.listed("--soc", "Ascend910_95")) == ["experimental/math/a"]


def test_templates_tests_shared_code_build_trees_and_other_checkouts_hold_no_operators(ops):
    ops.add("csrc/attention/group/a")
    for folder in ("scripts/opgen/template/x", "csrc/attention/group/a/tests/ut", "csrc/mc2/common", "out/x", "lib/x"):
        ops.add(folder)
    ops.write("out/CMakeCache.txt", "")
    ops.write("lib/.git/HEAD", "")
    assert list(ops.listed()) == ["csrc/attention/group/a"]


def test_a_standalone_project_has_an_operator_for_each_definition(ops):
    ops.write("op_host/add_custom.cpp", ops.definition("AddCustom", f'AICore().AddConfig("{A2}");'))
    assert [(it["path"], it["name"]) for it in ops.run("list", "--json").json["operators"]] == [(".", "add_custom")]
    ops.write("op_host/second_host.cpp", ops.definition("LeakyRelu", f'AICore().AddConfig("{A5}");'))
    assert ops.listed() == {"add_custom": [A2], "leaky_relu": [A5]}
    assert Repository(ops.root).find("leaky_relu").definition == "op_host/second_host.cpp"


def test_the_examples_of_a_template_library_register_the_arch_that_lists_them(ops):
    ops.write("include/lib/gemm.hpp", "")
    for name in ("00_basic", "43_new", "50_unlisted"):
        ops.write(f"examples/{name}/CMakeLists.txt", f"lib_example_add_executable({name} cube main.cpp)")
    ops.write("examples/common/helper.hpp", "")
    ops.write(
        "examples/CMakeLists.txt",
        'set(OLD 00_basic\n  # 50_unlisted\n)\nset(NEW 43_new)\nif(ARCH STREQUAL "2201")\n  set(ALL ${OLD})\n'
        'elseif(ARCH STREQUAL "3510")\n  set(ALL ${NEW})\nendif()\n',
    )
    assert ops.listed() == {
        "examples/00_basic": [A2, A3],
        "examples/43_new": [A5, "ascend350"],
        "examples/50_unlisted": [],
    }


def test_an_operator_is_found_by_its_path_or_by_a_unique_name(ops):
    for path in ("math/softsign", "math/abs", "experimental/math/abs"):
        ops.add(path)
    repository = Repository(ops.root)
    for spelling in ("softsign", "math/softsign", "./math/softsign/", str(ops.root / "math/softsign")):
        assert repository.find(spelling).path == "math/softsign"
    with pytest.raises(UsageError, match=r"several operators.*experimental/math/abs"):
        repository.find("abs")
    with pytest.raises(UsageError, match="Did you mean math/softsign"):
        repository.find("softsing")


def test_a_folder_without_operators_and_an_unknown_soc_are_wrong_usage(ops):
    assert ops.run("list").exit_code == 2
    ops.add("math/a")
    done = ops.run("list", "--soc", "ascend910c")
    assert done.exit_code == 2
    assert "Did you mean" in done.stderr


def test_the_settings_extend_the_soc_table_for_every_command(ops):
    ops.add("math/a", ["next1"])
    ops.add("math/b", body="AddConfigByArch(AICore(), DAV_3510);")
    ops.write("npu-kernel-ci.toml", '[[extra_socs]]\nname = "AscendNext"\nnpu_arch = 3510\naliases = ["next1"]\n')
    assert ops.listed("--soc", "NEXT1") == {"math/a": ["ascendnext"], "math/b": [A5, "ascend350", "ascendnext"]}
    assert ops.run("detect", "--soc", "ascendnext", "--json").json["capabilities"]["SIMT_OP_SUPPORT"] is True
    assert ops.linted() == [("soc-spelling", "math/a/op_host/a_def.cpp", 5)]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ('name = "x1"\nnpu_arch = "new"', "four digits"),
        ('name = "ascend950"\nnpu_arch = "2201"', "already"),
        ('name = "x1"\nnpu_arch = "2201"\naliases = ["ascend950"]', "already"),
        ('name = "x1"\nnpu_arch = "2201"\ncapabilities = {SIMT_OP_SUPPORT = true}', "capabilities"),
    ],
)
def test_a_soc_that_does_not_fit_the_table_is_refused(ops, entry, cause):
    ops.add("math/a")
    ops.write("npu-kernel-ci.toml", f"[[extra_socs]]\n{entry}\n")
    done = ops.run("list")
    assert done.exit_code == 2
    assert "npu-kernel-ci.toml" in done.stderr
    assert cause in done.stderr


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-8", "\r")])
def test_a_declared_kernel_is_found_however_the_settings_were_saved(ops, encoding, newline):
    text = (
        '[[kernels]]\nname = "k"\nfile = "k.cpp"\nentry = "k"\noutputs.y = "int8"\narguments = ["y"]\nblock_dim = 1\n'
    )
    (ops.root / "npu-kernel-ci.toml").write_text(text, encoding, newline=newline)
    assert ops.listed() == {"k": [A2]}


def test_a_name_from_the_repository_stays_text_in_a_terminal(ops):
    ops.write("::error::x\x1b[2J/a/op_api/a.cpp", "")
    output = ops.run("list").stdout
    assert "\x1b" not in output
    assert not output.startswith("::")
