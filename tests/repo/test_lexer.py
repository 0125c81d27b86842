"""The lexer splits a file as clang does, and the comment-only filter lets through nothing that clang can see."""

import random
import re
import subprocess

import pytest

from ci_runner.cache.store import Store
from ci_runner.repo.parsers import cpp
from ci_runner.repo.parsers.lexer import Source
from ci_runner.repo.parsers.meaning import same_meaning
from ci_runner.toolchain.compiler import BundledClang

SPLICES = [b"\\\n", b"\\ \t\n", b"\\\r", b"\\\r\n", b"\\\n\r"]
LAYOUT = [*SPLICES, b" ", b"\n", b"\r", b"\r\n", b"/**/", b"/*\n*/", b"// c\n", b"//\xff\\ \n", b'/* " */', b"//"]
CODE = [
    *(bytes([byte]) for byte in b"ab1.+-<>:%=&*/eRpx$_#\"'\\"),
    *(b'"s"', b"'c'", b"'\"'", b"1'0", b'R"x(', b')x"', b'R"(a)"', b"u8", b"0x", b"/*", b"*/", b"\xef\xbb\xbf"),
    *(b"\n#define a ", b"\n#if 0\nb\n#endif\n", b"__LINE__", b"\n#define S(x) #x\nS(1+1)", b"\n#warning "),
]
CLANG_TOKEN = re.compile(rb"(?ms)^(?!eof)\w+ '(.*?)'\t(?: \[\w+\])*(?: \[UnClean='.*?'\])?\tLoc=<[^\n]*\n")


def clang_tokens(texts, folder):
    """What the preprocessor gives for each text, and then for the macro that it may define."""
    for index, text in enumerate(texts):
        (folder / f"{index}.h").write_bytes(text)
    parts = (f'#undef a\n#undef S\nNEXT\n#include "{index}.h"\n#line 1\na\n' for index in range(len(texts)))
    (folder / "all.cpp").write_text("".join(parts))
    options = ["-std=gnu++17", "-w", "-ferror-limit=0", "-fno-caret-diagnostics", "-fsyntax-only"]
    command = [*BundledClang(Store(folder)).compiler, *options, "-Xclang", "-dump-tokens", "all.cpp"]
    output = subprocess.run(command, cwd=folder, capture_output=True, check=False).stderr
    output = re.sub(rb"(?m)^(In file included.*|\S+:\d+:\d+: (error|note).*)\n", b"", output)
    return [[joined(it) for it in CLANG_TOKEN.findall(part)] for part in output.split(b"identifier 'NEXT'")[1:]]


def joined(token):
    return token if b'"' in token else re.sub(rb"\\[ \t]*(\r\n?|\n\r?)", b"", token)


def equal_pairs(chance, count):
    while count:
        one = b"".join(chance.choices(CODE + LAYOUT, k=chance.randint(1, 10)))
        place = chance.randint(0, len(one))
        other = one[:place] + chance.choice([*LAYOUT, b""]) + one[place + chance.randint(0, 1) :]
        if one != other and same_meaning(one, other):
            count -= 1
            yield one, other


def test_clang_sees_the_lexers_tokens_and_no_difference_that_the_filter_passes(tmp_path):
    texts = [text for pair in equal_pairs(random.Random(0), 1000) for text in pair]

    seen = clang_tokens(texts, tmp_path)

    for one, other, first, second in zip(texts[::2], texts[1::2], seen[::2], seen[1::2], strict=True):
        assert first == second, (one, other)
        source = Source(one)
        if not source.directives and not source.find("__LINE__"):
            ours = [token.text.encode(errors="surrogateescape") for token in source.tokens()]
            # Clang splits an unknown suffix off a literal. Keeping it there can only select more.
            assert ours == first[:-1] or any(re.search(rb"""["'][\w$]+$""", token) for token in ours), one


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (b"// a\nf();", b"// a \\ \nf();"),
        (b"// a\nf();", b"// a \\\t\r\nf();"),
        (b"// a\nf();", b"// \xd5\x5c\nf();"),
        (b"// a f();", b"// a\rf();"),
        (b"/* a *\\\n/ f(); /* */", b"/* a *\\\n/ g(); /* */"),
        (b"// a\nf();", b"// a ??/\nf();"),
        (b"f(); /* a", b"f(); /* b"),
        (b'R"(a\\\nb)"', b'R"(ab)"'),
        (b'R"x()" // a )x"', b'R"x()" // b )x"'),
        (b"1'0 + '\"' + f(\"// a\")", b"1'0 + '\"' + f(\"// b\")"),
        (b"#include <a//b.h>", b"#include <a//c.h>"),
        (b"#include <a b.h>", b"#include <a  b.h>"),
        (b"#warning /* a\nf(); // */", b"#warning /* a\ng(); // */"),
        (b"int a = __LINE__;", b"// a\nint a = __LINE__;"),
        (b"#define S(x) #x\nS(a+b)", b"#define S(x) #x\nS(a + b)"),
        (b"k<<<1, 0, s>>>();", b"k<< <1, 0, s>>>();"),
        (b"a /*\n*/ #define b", b"a\n#define b"),
    ],
)
def test_a_change_that_looks_like_a_comment_or_layout_may_be_neither(one, other):
    assert not same_meaning(one, other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (b"// a\nf();", b"// a \\ b\nf();"),
        (b"#define a 1\n", b"\xef\xbb\xbf# /* \xd5\xe2 */ def\\ \nine a 1\r"),
        (b"f(1'000, '\"'); // a", b"f(1'000, '\"'); // it's"),
        (b"int a = __LINE__; // a", b"int a = __LINE__; // b"),
        (b"#include <a/b.h>", b"#include<a/b.h> // c"),
    ],
)
def test_comments_and_layout_are_no_change(one, other):
    assert same_meaning(one, other)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (b'# /* a */ include /* "b.h" */ "a.h"', ['"a.h"']),
        (b'#inc\\ \nlude "a\\\n.h"', ['"a.h"']),
        (b'\xef\xbb\xbf#include "a.h"\r// b\r#include <b//c.h>', ['"a.h"', "<b//c.h>"]),
        (b'#if __has_include("a.h") && __has_include(<b.h>)\n#endif', ['"a.h"', "<b.h>"]),
        (b'// \\ \n#include "a.h"\nauto s = R"(\n#include "b.h"\n)";', []),
    ],
)
def test_includes_are_those_that_the_compiler_sees(text, names):
    assert cpp.included_names(text) == names
    assert {name[1:-1].encode() for name in names} <= set(cpp.mentioned_names(text))
