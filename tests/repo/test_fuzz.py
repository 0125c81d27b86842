"""Whatever a definition or a CMake file holds, the scan gives an answer."""

from hypothesis import given, settings
from hypothesis import strategies as st

from ci_runner.repo.parsers import cmake
from ci_runner.repo.registration import registrations

seeded = settings(max_examples=300, derandomize=True, deadline=None, database=None)

CPP = [
    *'(){}[]<>,;:=&*"\\\n ',
    *("this->AICore().AddConfig(", "AddConfigByArch(", '"ascend910b"', "soc", "f", "f(", "void f(auto soc) {"),
    *("#define f(soc) ", "for (auto soc : ", "const char* soc = ", "std::string(", ".c_str()", "*this", "OP_ADD("),
]
CMAKE = [*'()"#[]=;$\\{}\n ', "set(", "list(APPEND ", "x", "${x}", "#[[", "]]", "add_modules_sources(", "COMPUTE_UNIT"]


def texts(pieces):
    return st.lists(st.sampled_from([*pieces, *"\0\r\t'/9é头"]), max_size=40).map("".join)


@seeded
@given(texts(CPP), texts(CPP))
def test_registrations_have_a_place_in_the_files(definition, header):
    code = {"a_def.cpp": definition, "a.h": header}
    for found in registrations(code):
        assert 1 <= found.line <= code[found.file].count("\n") + 1


@seeded
@given(texts(CMAKE))
def test_commands_have_a_place_in_the_file(text):
    for command in cmake.commands(text, "CMakeLists.txt", {}):
        assert 1 <= command.line <= text.count("\n") + 1
