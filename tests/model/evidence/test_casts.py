"""The tables have a row for each conversion that the model makes. The model is asked about every pair of types."""

from itertools import compress, product

import pytest

from ci_runner.kernels.conformance import reg, vector, vector_3510
from ci_runner.kernels.conformance.tables import BITS_OF

# A conversion that the model lacks ends the process. So a fork tries each, after it has closed the report's file.
KERNEL = """#include <sys/wait.h>
#include <unistd.h>
#include "kernel_operator.h"
using namespace AscendC;
using complex32 = Complex<half>;
using complex64 = Complex<float>;
NOINLINE bool Returns(void (*cast)(RoundMode), RoundMode mode) {
  if (fork() == 0) {
    for (int file = 0; file < 64; ++file) close(file);
    cast(mode);
    _exit(42);
  }
  int status = 0;
  return wait(&status) > 0 && WIFEXITED(status) && WEXITSTATUS(status) == 42;
}
template <class T> NOINLINE LocalTensor<T> Buffer() { return LocalTensor<T>(TPosition::VECCALC, 0, 64); }
template <class S, class D> void Convert(RoundMode mode) { CALL; }
template <class S, class... D> constexpr void (*kFrom[])(RoundMode) = {Convert<S, D>...};
template <class... T> constexpr void (*const* kCasts[])(RoundMode) = {kFrom<T, T...>...};

__global__ __aicore__ void bench(GM_ADDR a, GM_ADDR b, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  for (auto* from : kCasts<TYPES>) for (int to = 0; to < COUNT; ++to) {
    bool made = false;
    for (int mode = 0; mode < MODES && !made; ++mode) made = Returns(from[to], RoundMode(mode));
    *y++ = made;
  }
}
"""
OF_TENSORS = {"CALL": "Cast(Buffer<D>(), Buffer<S>(), mode, 64)", "MODES": "int(RoundMode::CAST_HYBRID)"}
OF_REGISTERS = {
    "CALL": "Reg::RegTensor<S> s; Reg::RegTensor<D> d; Reg::MaskReg m; __VEC_SCOPE__ Reg::Cast(d, s, m)",
    "MODES": "1",
}


@pytest.mark.parametrize(
    ("soc", "form", "rows"),
    [
        pytest.param("ascend910b", OF_TENSORS, vector.ROWS, id="2201"),
        pytest.param("ascend950", OF_TENSORS, vector.ROWS | vector_3510.ROWS, id="3510"),
        pytest.param("ascend950", OF_REGISTERS, reg.ROWS, id="Reg"),
    ],
)
def test_each_conversion_has_a_row(new_bench, soc, form, rows):
    pairs, kernel = list(product(BITS_OF, repeat=2)), KERNEL
    for word, text in (form | {"TYPES": ", ".join(BITS_OF), "COUNT": str(len(BITS_OF))}).items():
        kernel = kernel.replace(word, text)

    made = new_bench({"ask": ""}, kernel=kernel, soc=soc).run("ask", output_bytes=len(pairs)).y

    with_a_row = {(source, target) for source, target in pairs if f"Cast-{source}-to-{target}-uint8" in rows}
    assert ("half", "float") in with_a_row
    assert set(compress(pairs, made)) == with_a_row
