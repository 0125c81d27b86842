"""A small operator repository that the tests fill as they need. Nothing in it is compiled."""

from pathlib import Path

import pytest


class Ops:
    def __init__(self, checkout, cli):
        self._checkout, self._cli = checkout, cli
        self.root = checkout.root
        self.write, self.append, self.replace = checkout.write, checkout.append, checkout.replace
        self.git, self.commit = checkout.git, checkout.commit

    def __fspath__(self):
        return str(self.root)

    def add(self, path, socs=("ascend910b",), cmake="", kernel="", tiling="", body=None):
        """Writes an operator. `cmake` holds further arguments of its module, and `body` replaces its registrations."""
        name = Path(path).name
        body = "".join(f'this->AICore().AddConfig("{soc}");\n' for soc in socs) if body is None else body
        self.write(f"{path}/op_host/{name}_def.cpp", self.definition(name.title().replace("_", ""), body))
        self.write(f"{path}/op_host/{name}_tiling.cpp", f"{tiling}\nint tiling;\n")
        self.write(f"{path}/op_kernel/{name}.cpp", f"{kernel}\n__global__ __aicore__ void {name}() {{}}\n")
        self.write(f"{path}/CMakeLists.txt", f"add_all_modules_sources(OPTYPE {name} ACLNNTYPE aclnn {cmake})\n")

    @staticmethod
    def definition(op_type, body, before=""):
        return (
            f"{before}class {op_type} : public OpDef {{\npublic:\n"
            f"explicit {op_type}(const char* name) : OpDef(name)\n{{\n{body}\n}}\n}};\nOP_ADD({op_type});\n"
        )

    def edit(self, path):
        """Changes a file's code, or creates it."""
        (self.append if (self.root / path).exists() else self.write)(path, "\nedited(1);\n")

    def run(self, command, *arguments):
        return self._cli(command, "--repo", self.root, *arguments)

    def listed(self, *arguments):
        return {entry["path"]: entry["socs"] for entry in self.run("list", "--json", *arguments).json["operators"]}

    def selection(self, *arguments, base="HEAD"):
        done = self.run("select", "--base", base, "--json", *arguments)
        assert done.exit_code == 0, done.stderr
        return done.json

    def selected(self, *arguments, base="HEAD"):
        return {entry["path"]: entry["reasons"] for entry in self.selection(*arguments, base=base)["operators"]}

    def linted(self, *arguments):
        findings = self.run("lint", "--json", *arguments).json["findings"]
        return [(finding["rule"], finding["file"], finding["line"]) for finding in findings]


@pytest.fixture
def ops(empty_checkout, cli):
    return Ops(empty_checkout, cli)
