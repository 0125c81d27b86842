"""Rewrites change the code that they are meant for, and no comment, string or line number."""

import random
from contextlib import suppress

import pytest

from ci_runner.backends.cpu.kernel.entry import MissingEntry, make_entry_callable
from ci_runner.backends.cpu.kernel.plain_cpp import as_plain_cpp
from ci_runner.ophost.limits import with_own_limits
from ci_runner.repo.parsers.device_part import device_part
from ci_runner.repo.parsers.lexer import Source
from ci_runner.toolchain.edits import Edits, OverlappingEdits
from ci_runner.toolchain.gnu_arrays import with_zeroing_loops

KERNEL = """#include "acl/acl.h"
#define ENTRY extern "C" __global__
namespace keys { ASCENDC_TPL_ARGS_DECL(ops::Op, A); }
#if TILING_KEY_IS(1)
static const int INT_MAX = 7;
#endif
__simd_vf__ void Simd(int n) { int zeros[n] = {0}; Mark("s"); }
__simt_vf__ __aicore__ void Simt() { __ubuf__ float b[32], *p, c[2][4]; extern __ubuf__ half d[]; Mark("s"); }
template <typename T, int N = (4 > 2)> [[gnu::used]] ENTRY void op(GM_ADDR tiling) {
  GET_TILING_DATA(data, tiling); REGISTER_TILING_DEFAULT(ops::Data); Mark("s");
  Add((LocalTensor<int>&)x, reinterpret_cast<LocalTensor<int>&>(y)); Mark("s");
}
int main() { ops::op<Cfg<half>><<<8, nullptr, s>>>(x); Mark("s"); }
"""
TRIGGERS = [
    *("k<<<", ">>>(", "__global__ void op(", "template <int M>", "ASCENDC_TPL_ARGS_DECL(B", "namespace n {", "}", ";"),
    *("__simd_vf__ void f() {", "__aicore__", "__ubuf__ int a[2];", "f((LocalTensor<int>&)x)", "TILING_KEY_IS", "'"),
    *("#define ENTRY", "#line 9", "const int INT_MIN = 1;", "int z[n] = {};", "GET_TILING_DATA(", "#include <climits>"),
]


def as_kernel(text):
    files = as_plain_cpp({"k/a": Source(text)})
    make_entry_callable(files, "op", "k")
    return files["k/a"].applied()


def as_plain(text):
    return as_plain_cpp({"a": Source(text)})["a"].applied()


def as_bare(text):
    edits = Edits(Source(text))
    edits.remove(device_part({"a": edits.source}, "a", "op")[0]["a"])
    return as_plain(edits.applied())


def as_host(text):
    return with_zeroing_loops(with_own_limits({"a": text.encode()})["a"], set(range(1000)))


REWRITES = [as_kernel, as_bare, as_host]


def tokens(text):
    """Without the `#line` directives."""
    source = Source(text)
    return [it.text for it in source.tokens() if getattr(source.directive_at(it.start), "name", "") != "line"]


def comments(text):
    source = Source(text)
    return [source.joined[start:end] for start, end in source.opaque if source.joined[start] == "/"]


def lines_of_marks(text):
    source = Source(text)
    return [source.line(mark.start) for mark in source.find("Mark")]


def with_noise(chance):
    """The kernel with comments and joined lines anywhere, and with other strings."""
    text, string = KERNEL, f'"{chance.choice(TRIGGERS)}"'
    between = [it.end for it in Source(text).tokens() if it.end > 20 and text[it.end] not in "<>["]
    for place in sorted(chance.sample(between, 12), reverse=True):
        trigger = chance.choice(TRIGGERS)
        noise = [f"/* {trigger} */", f'/* "\n{trigger}\r*\\ \n/', "\\\r\n"]
        noise += [] if Source(KERNEL).directive_at(place) else [f"// \\ \n{trigger}\n", f"// {trigger}\r"]
        text = text[:place] + chance.choice(noise) + text[place:]
    source = Source(text)
    place = source.written_offset(chance.choice([it.start + 1 for it in source.tokens() if it.is_name and it.text[1:]]))
    return f"{text[:place]}\\ \n{text[place:]}".replace('"s"', string), string


@pytest.mark.parametrize("rewrite", REWRITES)
def test_comments_strings_and_joined_lines_neither_change_a_rewrite_nor_are_changed(rewrite):
    chance, expected = random.Random(0), tokens(rewrite(KERNEL))
    assert expected != tokens(KERNEL)
    for _ in range(30):
        text, string = with_noise(chance)

        rewritten = rewrite(text)

        assert tokens(rewritten) == [string if it == '"s"' else it for it in expected], text
        assert comments(rewritten) == comments(text)
        lines = lines_of_marks(rewritten)
        assert lines == lines_of_marks(text)[: len(lines)]


@pytest.mark.parametrize("rewrite", REWRITES)
def test_broken_code_is_left_for_the_compiler_to_report(rewrite):
    chance, pieces = random.Random(0), KERNEL.replace("\n", " \n ").split(" ")
    for _ in range(80):
        broken = list(pieces)
        for _ in range(chance.randint(1, 6)):
            place = chance.randrange(len(broken))
            broken[place : place + chance.randint(0, 3)] = [chance.choice([*TRIGGERS, *pieces, *'()<>[],"\\'])]
        text = " ".join(broken)
        with suppress(MissingEntry):
            assert comments(rewrite(text)) == comments(text), text


@pytest.mark.parametrize(
    ("written", "compiled"),
    [
        ('printf("core <<<%d>>> start", i);', None),
        ("friend S& operator<<<T>(S&, A<B<C<T>>>);", None),
        ("k<Cfg<half>><<<8, nullptr, s>>>(x);", "npuci::IgnoreLaunch(x);"),
        ("return ::a::k<(1 > 2)><<<f<A<B<C>>>(1), dim3{1}, s>>>(x);", "return npuci::IgnoreLaunch(x);"),
        ("#define L(n) n##_k<<<1, 0, s>>>(x)", "#define L(n) npuci::IgnoreLaunch(x)"),
        ("f((LocalTensor<int> & )x);", "f((LocalTensor<int>&)(::npuci::Retyped<LocalTensor<int>>)x);"),
        (
            "f(reinterpret_cast<LocalTensor<int>&>(x));",
            "f(static_cast<LocalTensor<int>&>(::npuci::Retyped<LocalTensor<int>>(x)));",
        ),
        ("auto& kept = reinterpret_cast<LocalTensor<int>&>(x);", None),
        (
            "__simt_vf__ void f() { __ubuf__ float *p, c[2]; }",
            "__simt_vf__ void f() { __ubuf__ float *p; auto& c = npuci::simt::StaticArray<float[2]>([] {}); }",
        ),
        ("__simt_vf__ void f(__ubuf__ int a[2]) { __ubuf__ int* own[2]; } __ubuf__ int outside[2];", None),
        ("__simt_vf__ void f() {} __aicore__ void g() { __ubuf__ int own[2]; }", None),
        (
            "#define VF __simd_vf__ inline\nVF void f() {}",
            "#define VF __simd_vf__ inline\nVF void f() { const npuci::VectorScope npuciFunction; }",
        ),
    ],
)
def test_each_form_is_rewritten_or_left(written, compiled):
    assert "".join(tokens(as_plain(written))) == "".join(tokens(compiled or written))


def test_two_edits_of_one_token_are_an_error():
    edits = Edits(Source("int name;"))
    (name,) = edits.source.find("name")
    edits.replace(name, "other")
    edits.remove([name])

    with pytest.raises(OverlappingEdits, match="line 1"):
        edits.applied()
