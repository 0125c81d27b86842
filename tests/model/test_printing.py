"""What a kernel prints reaches the case's log, in the manual's layout."""

import pytest

ADD = "math/scaled_add/op_kernel/scaled_add.h"
SUM = "Add(sum, a, b, count);"
PRINTS = """
    for (int i = 0; i < 8; ++i) sum.SetValue(i, i + 0.5f);
    const uint32_t sizes[] = {2, 3};
    DumpTensor(sum, 5, 2);
    DumpTensor(sum, 6, 5, ShapeInfo(2, sizes));
    DumpAccChkPoint(sum.template ReinterpretCast<int32_t>(), 7, 2, 1);
    asc_dump_ubuf(reinterpret_cast<float*>(sum.GetPhyAddr(7)), 8, 1);
    const auto first = reinterpret_cast<float*>(sum.GetPhyAddr());
    asc_dump(first, 9, 1), asc_dump_gm(first, 10, 1), asc_dump_l1buf(first, 11, 1), asc_dump_cbuf(first, 12, 1);
    asc_time_stamp(65578);
    ::printf("%f and %f\\n", half(1.5), bfloat16_t(2.5f));
    PrintTimeStamp(65577);
"""


def test_tensors_text_and_time_stamps_are_printed(examples, run_example, tmp_path):
    examples.replace(ADD, SUM, f"if constexpr (sizeof(T) == 4) {{ {PRINTS} }} PipeBarrier<PIPE_ALL>(); {SUM}")
    examples.append(ADD, '#include "utils/debug/asc_printf.h"\n#include "utils/debug/asc_dump.h"\n')

    exit_code, _ = run_example("scaled_add", "one_block_fp32")

    assert exit_code == 0
    check("".join(file.read_text() for file in (tmp_path / "out/logs").rglob("*.*")))


@pytest.mark.compares
def test_a_bench_prints_the_same(new_bench):
    check(new_bench({"prints": f"auto sum = Y(); {PRINTS}".replace("\n", " ")}, traced=True).run("prints").log)


def check(log):
    assert "data_type=float32, position=UB, dump_size=2\n[0.500000, 1.500000]\n" in log
    assert "data is not enough.\n[[0.500000,1.500000,2.500000],\n[3.500000,4.500000,-]]\n" in log
    assert f"data_type=int32, position=UB, dump_size=1\n[{0x40200000}]\n" in log
    assert "dump_size=1\n[7.500000]\n" in log
    assert "1.500000 and 2.500000\ndescId is 65577, rsv is 0, timeStamp is " in log
    assert (log.count("dump_size=1\n[0.500000]\n"), log.count("descId is 65578")) == (4, 1)
