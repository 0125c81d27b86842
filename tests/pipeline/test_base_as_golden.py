"""With no golden, or one that cannot run, outputs are compared with the base's."""

import shutil

import pytest

SETTINGS = "npu-kernel-ci.toml"
SHARED_HEADER = "common/inc/op_kernel/tile_io.h"
LOAD = "  AscendC::DataCopyPad(tile, source, extent, noPadding);\n"


@pytest.fixture(autouse=True)
def _two_rows(examples, scaled_add):
    shutil.rmtree(examples.root / "math/row_sum")
    scaled_add.rows("plain", special={"alpha": 21})


def scale_each_load(examples, factor):
    barrier = "AscendC::PipeBarrier<PIPE_ALL>();"
    scaled = f"{barrier} if constexpr (sizeof(T) == 4) AscendC::Muls(tile, tile, {factor}f, length); {barrier}\n"
    examples.replace(SHARED_HEADER, LOAD, LOAD + scaled)


def test_an_edited_operator_whose_outputs_move_is_untested_until_the_change_says_so(run, examples, scaled_add):
    (examples.root / scaled_add.golden).unlink()
    examples.write(SETTINGS, 'allow_untested = ["math"]')
    base = examples.commit()
    scaled_add.in_kernel("if (alpha_ == 21) alpha_ = 20;")
    done = run("--base", base, "--allow-untested")
    assert done.verdict == ("untested", 4)
    assert done.statuses == {"plain": "uncompared", "special": "uncompared"}
    assert [done.cases[name]["outputs_changed"] for name in ("plain", "special")] == [False, True]
    examples.write(SETTINGS, 'allow_untested = ["math", "scaled_add"]')
    assert run("--base", base).verdict == ("partial", 0)


@pytest.mark.parametrize(("alpha", "verdict"), [(21, ("partial", 0)), (20, ("failed", 1))])
def test_an_old_entry_for_a_broken_golden_accepts_no_moved_output(run, examples, scaled_add, alpha, verdict):
    examples.append(scaled_add.golden, "import no_such_module\n")
    examples.write(SETTINGS, '[[known_failures]]\noperator = "math/scaled_add"\nreason = "the golden is broken"\n')
    base = examples.commit()
    scaled_add.in_kernel(f"if (alpha_ == 21) alpha_ = {alpha};")
    assert run("--base", base).verdict == verdict


@pytest.mark.parametrize(
    "golden",
    [
        None,
        'import no_such_module\n__golden__ = {"kernel": {"scaled_add": "f"}}',
        '__input__ = {"kernel": {"scaled_add": lambda *_: 1 / 0}}',
    ],
    ids=["none", "it does not load", "its input plugin raises"],
)
@pytest.mark.parametrize(("factor", "verdict"), [(1.0000001, ("partial", 0)), (1.5, ("failed", 1))])
def test_a_reached_operator_fails_if_its_outputs_move_beyond_their_standard(
    run, examples, scaled_add, golden, factor, verdict
):
    examples.write(scaled_add.golden, golden or "")
    base = examples.commit()
    scale_each_load(examples, factor)
    done = run("--base", base)
    assert done.verdict == verdict
    assert all(result["outputs_changed"] for result in done.cases.values())


@pytest.mark.parametrize(("mode", "verdict"), [("CAST_ROUND", ("partial", 0)), ("CAST_FLOOR", ("untested", 4))])
def test_outputs_that_all_move_one_way_have_moved_however_little(run, examples, scaled_add, mode, verdict):
    (examples.root / scaled_add.golden).unlink()
    scaled_add.rows(half={"shape": "(4000,)", "alpha": 0.37})
    examples.replace(scaled_add.case_file, "float32", "float16")
    base = examples.commit()
    examples.replace(scaled_add.kernel, "CAST_RINT", mode)
    assert run("--base", base).verdict == verdict


def test_an_entry_that_follows_its_operator_to_another_folder_is_not_new(run, examples, scaled_add):
    (examples.root / scaled_add.golden).unlink()
    examples.write(SETTINGS, 'allow_untested = ["math/scaled_add"]')
    base = examples.commit()
    scaled_add.in_kernel("if (alpha_ == 21) alpha_ = 20;")
    (examples.root / "index").mkdir()
    examples.git("mv", scaled_add.path, "index/scaled_add")
    examples.write(SETTINGS, 'allow_untested = ["index/scaled_add"]')
    assert run("--base", base).verdict == ("untested", 4)


def test_a_golden_that_does_not_load_leaves_the_checks(run, examples, scaled_add):
    examples.append(scaled_add.golden, "import no_such_module\n")
    scaled_add.in_kernel("if (alpha_ == 21) yQueue_.DeQue<T>();")
    assert run("--op", "scaled_add").statuses == {"plain": "error", "special": "failed"}


def test_an_operator_that_moves_keeps_its_inputs_for_the_comparison(run, examples, scaled_add):
    (examples.root / scaled_add.golden).unlink()
    base = examples.commit()
    (examples.root / "index").mkdir()
    examples.git("mv", scaled_add.path, "index/scaled_add")
    done = run("--base", base)
    assert done.verdict == ("partial", 0)
    assert [result["outputs_changed"] for result in done.cases.values()] == [False, False]


def test_a_golden_that_rejects_a_generated_case_skips_it(run, examples, scaled_add):
    (examples.root / scaled_add.case_file).unlink()
    scaled_add.in_golden(one_float32="raise ValueError")
    done = run("--op", "scaled_add", "--case", "one_float32", "--case", "tail_float32")
    assert (done.verdict, done.cases["one_float32"]["skip"]) == (("partial", 0), "refused")


def test_a_lone_surrogate_in_a_goldens_exception_is_only_text(run, scaled_add):
    scaled_add.in_golden(special="raise ValueError('bad \\udcff name')")
    done = run("--op", "scaled_add")
    assert done.statuses == {"plain": "passed", "special": "error"}
    assert "bad \\udcff name" in done.cases["special"]["reason"]
