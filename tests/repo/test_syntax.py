"""A build file that does not parse is a lint error. CMake 3.25 gives the same answer for each CMake text here."""

import pytest

CMAKE = "math/a/op_host/CMakeLists.txt"


@pytest.fixture
def repo(ops):
    ops.add("math/a")
    ops.write("build.sh", "make\n")
    ops.commit()
    return ops


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("set(A 1)\nif(FOO\n", 2),
        ("set(A 1))\n", 1),
        ("set(A 1) set(B 2)\n", 1),
        ("set\n(A 1)\n", 1),
        ('set(A "1)\nset(B 2)\n', 1),
        ("\n#[[ a comment\nset(A 1)\n", 2),
        ("set(A [[x]]y)\n", 1),
        ("// a comment\n", 1),
        ("<<<<<<< HEAD\n", 1),
        ("if(A)\nelse()\n", 1),
        ("if(A)\nelse()\nelseif(B)\nendif()\n", 3),
        ("foreach(A 1)\nif(A)\nendforeach()\nendif()\n", 3),
        ("function(f)\nendmacro()\n", 2),
        ("set(A ${B)\n", 1),
        ('set(A "\\d")\n', 1),
        (
            '\ufeffIF((A) OR B) # )\r\nset (A -Da="b c" $(X) [=[ ]] ) ]=] "\\"\\\n${${B}}")\r\nElse()\nENDIF(A) #[[x]]',
            None,
        ),
    ],
)
def test_cmake_is_parsed_by_its_own_grammar(repo, text, line):
    (repo.root / CMAKE).write_bytes(text.encode())
    assert repo.linted("--base", "HEAD") == ([("cmake-syntax", CMAKE, line)] if line else [])


@pytest.mark.parametrize(
    ("file", "good", "bad", "rule"),
    [
        ("math/a/op_host/config/ascend910b/a_binary.json", '{"op": "A"}', '{"op": "A"\n"more": 1}', "config-syntax"),
        ("math/a/op_host/config/ascend910b/a_key.ini", "; why\n[A]\ndefault=0", "[A]\ndefault", "config-syntax"),
        ("scripts/generate.py", "print('\\d')", "\nprint(", "script-syntax"),
        ("build.sh", "touch ran\ncase $1 in +(a)) ;; esac", "if true\nfi", "script-syntax"),
    ],
)
def test_other_files_of_the_build_must_parse_and_are_not_exercised(repo, tmp_path, monkeypatch, file, good, bad, rule):
    monkeypatch.chdir(tmp_path)
    run = ("run", "--base", "HEAD", "--soc", "ascend950", "--backend", "cpu", "--out", tmp_path / "out", "--json")
    repo.write(file, good)
    assert repo.run(*run).json["verdict"] == "partial"
    assert not (tmp_path / "ran").exists()
    repo.write(file, bad)
    assert repo.linted() == [(rule, file, 2)]
    assert repo.run(*run).json["verdict"] == "failed"


def test_test_data_and_a_fault_of_the_base_do_not_fail_a_change(repo):
    repo.write(CMAKE, "if(A)\n")
    repo.commit()
    repo.write(CMAKE, "set(B 1)\nif(A)\n")
    repo.write("math/a/tests/ut/invalid.json", "{")
    assert repo.linted("--base", "HEAD") == []
