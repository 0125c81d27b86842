"""What the manual shows is run here, or compared with the program. `.ci/run` lints the workflows in docs/workflows."""

import re
import shlex
import shutil
import subprocess
import sys

import click
import numpy as np
import pytest
import yaml

from ci_runner import SETTINGS_FILE, __version__
from ci_runner.cli import main
from ci_runner.cli.flags import WithBareFlags
from ci_runner.domain.results import CaseResult, NoticeKind, Results
from ci_runner.domain.status import SkipKind, Status, Verdict
from ci_runner.settings import load_settings
from tests.conftest import PROJECT

PAGES = {
    str(page.relative_to(PROJECT)): page.read_text(encoding="utf-8")
    for pattern in ("README.md", "CHANGELOG.md", "examples/README.md", "docs/**/*.md")
    for page in sorted(PROJECT.glob(pattern))
}
WORKFLOWS = sorted(PROJECT.glob("docs/*/*.yml"))
BLOCK = re.compile(r"(?ms)^```(\w*)\n(.*?)^```")
# An image's entry point is the command.
COMMAND = re.compile(r"(?m)(?:(?:^|[` ])npu-kernel-ci|/npu-kernel-ci:v\d+) +([a-z][^`\n#]*)")


def blocks(*languages):
    found = ((name, *block) for name, text in PAGES.items() for block in BLOCK.findall(text))
    return [pytest.param(code, id=name) for name, language, code in found if language in languages]


def commands(text):
    return [shlex.split(line.removesuffix("'''")) for line in COMMAND.findall(text)]


def test_it_names_every_key_and_every_label_of_the_results():
    text = PAGES["docs/results.md"] + PAGES["docs/gate.md"]
    keys = [field.alias or name for model in (Results, CaseResult) for name, field in model.model_fields.items()]
    assert [word for word in (*keys, *Status, *SkipKind, *Verdict, *NoticeKind) if f"`{word}`" not in text] == []


@pytest.mark.parametrize("page", PAGES)
def test_every_command_exists_with_the_options_that_it_is_given(page):
    code = [code for _, code in BLOCK.findall(PAGES[page])] + re.findall(r"`[^`\n]+`", BLOCK.sub("", PAGES[page]))
    for name, *arguments in commands("\n".join(code)):
        command = main.get_command(click.Context(main), name)
        assert command, name
        command.make_parser(click.Context(command)).parse_args(WithBareFlags.spelled_out(arguments))


@pytest.mark.parametrize(
    "block",
    [
        block
        for block in blocks("", "sh")
        if commands(block.values[0]) and not re.search("docker|--container|doctor", block.values[0])
    ],
)
def test_the_commands_that_need_no_container_and_no_device_succeed_on_the_examples(block, cli, examples, monkeypatch):
    examples.git("update-ref", "refs/remotes/origin/main", examples.commit())
    examples.append("math/scaled_add/tests/assets/golden.py", "CHANGED = True\n")
    (examples.root.parent / "opbase").mkdir()
    for side in ("actual", "golden"):
        np.save(examples.root / f"y.{side}.npy", np.ones(8))
    monkeypatch.chdir(examples.root)
    for words in commands(re.sub(r"math/(abs|my_op)", "math/scaled_add", block.replace("--repo examples", ""))):
        if words[0] == "init":
            shutil.rmtree("math/scaled_add/tests")
        done = cli(*words)
        assert done.exit_code == 0, f"{words}\n{done.stdout}{done.stderr}"


def test_the_failure_in_the_readme_is_what_a_sum_without_its_zeros_prints(cli, examples, monkeypatch):
    _, shown = BLOCK.search(PAGES["README.md"]).groups()
    examples.replace("math/row_sum/op_kernel/row_sum.h", "Duplicate(partial", "// Duplicate(partial")
    monkeypatch.chdir(examples.root.rename(examples.root.with_name("examples")).parent)
    printed = cli(*commands(shown)[0]).stdout
    assert [line for line in shown.splitlines() if line not in printed.splitlines()] == [], printed


def test_the_first_operator_goes_as_its_page_says(cli, empty_checkout, monkeypatch):
    monkeypatch.chdir(empty_checkout)
    for file, language, code in re.findall(r"(?ms)(?:`([^`\n]+)`:\n\n)?^```(\w+)\n(.*?)^```", PAGES["docs/start.md"]):
        if language == "console":
            command, shown = code.split("\n", 1)
            printed = cli(*commands(command)[0]).stdout
            pattern = re.escape(shown).replace("\\.\\.\\.", ".*")
            assert re.fullmatch(pattern, printed, re.DOTALL), printed
        elif language == "diff":
            empty_checkout.replace(file, *("".join(re.findall(rf"(?m)^[{sign}](.*\n)", code)) for sign in "-+"))
        else:
            empty_checkout.write(file, code)


@pytest.mark.parametrize("block", blocks("sh"))
def test_shell_commands_are_well_formed_and_name_what_exists(block):
    subprocess.run(["sh", "-n"], input=block, text=True, check=True)
    assert all((PROJECT / script).is_file() for script in re.findall(r"\bscripts/[\w-]+", block))
    for argument, folder in re.findall(r"docker build --build-arg (\w+)=\S+ (\S+)", block):
        assert f"ARG {argument}" in (PROJECT / folder / "Dockerfile").read_text()


@pytest.mark.parametrize("line", re.findall(r"python (-m benchmarks --[^`\n#]*)", "".join(PAGES.values())))
def test_the_benchmarks_have_the_options_that_they_are_given(line):
    usage = subprocess.check_output([sys.executable, *line.split(), "--help"], cwd=PROJECT, text=True)
    assert set(re.findall(r"--[\w-]+", line)) <= set(re.findall(r"--[\w-]+", usage))


@pytest.mark.parametrize("block", blocks("toml"))
def test_settings_load(block, tmp_path):
    (tmp_path / SETTINGS_FILE).write_text(block)
    assert load_settings(tmp_path, {}).model_fields_set - {"cache_dir", "toolchain_dir", "compiler"}


@pytest.mark.parametrize("block", blocks("csv"))
def test_case_files_are_read_without_a_problem(block, cli, tmp_path):
    (tmp_path / "cases.csv").write_text(block)
    read = cli("cases", tmp_path / "cases.csv", "--json").json
    assert (len(read["cases"]), read["problems"]) == (block.count("\n") - 1, [])


@pytest.mark.parametrize("block", blocks("python"))
def test_python_compiles(block):
    assert compile(block, "the manual", "exec").co_names


def test_workflows_give_the_action_only_inputs_that_it_has():
    texts = [block.values[0] for block in blocks("yaml")] + [file.read_text() for file in WORKFLOWS]

    def given(node):
        if isinstance(node, dict) and "/npu-kernel-ci@" in node.get("uses", ""):
            return set(node.get("with", ()))
        children = node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
        return set().union(*map(given, children))

    inputs = given(list(map(yaml.safe_load, texts)))
    assert inputs
    assert inputs <= yaml.safe_load((PROJECT / "action.yml").read_text())["inputs"].keys()


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", PAGES[page])):
        target = (PROJECT / page).parent / file if file else PROJECT / page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], file


def test_the_readme_links_every_page():
    assert [name for name in PAGES if name != "README.md" and f"]({name})" not in PAGES["README.md"]] == []


def test_the_action_and_the_images_go_by_this_versions_major_number():
    texts = (*PAGES.values(), *(file.read_text() for file in WORKFLOWS))
    assert set(re.findall(r"/npu-kernel-ci[@:]v(\d+)", "".join(texts))) == {__version__.partition(".")[0]}
    assert f"\n## {__version__}\n" in PAGES["CHANGELOG.md"]


def test_the_architecture_names_every_package():
    packages = [path.parent.name for path in PROJECT.glob("ci_runner/*/__init__.py")]
    assert [name for name in packages if f"`{name}/`" not in PAGES["docs/architecture.md"]] == []
