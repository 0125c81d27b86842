"""What a launch really ran: the functions that it entered, and the types that its instructions were given."""

import re
from bisect import bisect_left
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import takewhile
from pathlib import Path
from unittest.mock import patch

from elftools.elf.elffile import ELFFile

from ci_runner.toolchain.builder import Builder
from ci_runner.toolchain.toolkit import HOST

TRACER = Path(__file__).with_name("tracer.cpp")
RECORD = re.compile("\x1e(.*?)\x1f")
# The quick code generator wins back most of the time that the calls add to a build.
COMPILE_OPTIONS = ("-finstrument-functions", "-mllvm", "-fast-isel", "-mllvm", "-optimize-regalloc=false")
LINK_OPTIONS = (
    "--export-dynamic-symbol=__cyg_profile_*",
    "--wrap=" + re.search(r"__wrap_(\w+)", TRACER.read_text())[1],
)


@dataclass
class Trace:
    symbols: set = field(default_factory=set)
    """Of the functions that were entered, as the compiler mangles them."""
    types: set = field(default_factory=set)
    """Each is an npuArch, an instruction, the type that it was given, and all that it would have taken there."""

    def add(self, other):
        self.symbols |= other.symbols
        self.types |= other.types

    def read(self, log, arch):
        """Takes the tracer's records out of a launch's log, and gives the rest."""
        for kind, *values in (record.split("\t") for record in RECORD.findall(log)):
            if kind == "module":
                symbols = symbols_of(values[0])
            elif kind == "run":
                self.symbols.update(symbols[int(values[0])])
            else:
                self.types.add((arch, values[0], values[1], frozenset(values[2].split())))
        return RECORD.sub("", log)

    def entered(self, functions):
        """Those that ran, in any overload or instantiation. A function is its scopes and its name, as a tuple."""
        symbols = sorted(re.sub("^_Z(N[KVRO]*)?L?", "", symbol) for symbol in self.symbols)

        def ran(function):
            *scopes, name = (f"{len(part)}{part}" for part in function)
            start = "".join(scopes) or name
            # Only the innermost scope can be a class, with template arguments.
            whole = re.compile(f"{start}(I.*E)?L?{name}[IEB]" if scopes else start)
            near = (symbols[index] for index in range(bisect_left(symbols, start), len(symbols)))
            return any(map(whole.match, takewhile(lambda symbol: symbol.startswith(start), near)))

        return set(filter(ran, functions))

    def types_left_out(self):
        """Each npuArch, instruction and type that the model takes, and that no launch gave it."""
        given = defaultdict(set)
        for arch, instruction, dtype, taken in self.types:
            given[arch, instruction, taken].add(dtype)
        return {(arch, name, dtype) for (arch, name, taken), dtypes in given.items() for dtype in taken - dtypes}


@cache
def symbols_of(module):
    symbols = defaultdict(list)
    with Path(module).open("rb") as file:
        for symbol in ELFFile(file).get_section_by_name(".symtab").iter_symbols():
            symbols[symbol["st_value"]].append(symbol.name)
    return symbols


@contextmanager
def tracing(settings):
    """Within it, kernels are built with a call at the start of each function, and run with the tracer."""
    compile_, runtime, linked_runtime = Builder.compile, Builder.runtime, Builder.linked_runtime
    options = tuple(f"-Wl,{option}" if settings.compiler else option for option in LINK_OPTIONS)

    def instrumented(builder, dialect, *arguments):
        flags = () if dialect.build == HOST else COMPILE_OPTIONS
        return compile_(builder, replace(dialect, flags=(*dialect.flags, *flags)), *arguments)

    def with_options(builder, *arguments):
        return (*runtime(builder, *arguments), *options)

    def with_tracer(builder, folders, *arguments):
        if "runtime" not in folders:
            return linked_runtime(builder, folders, *arguments)
        with patch.object(Builder, "runtime", with_options):
            return linked_runtime(builder, (*folders, str(TRACER.parent)), *arguments)

    with patch.multiple(Builder, compile=instrumented, linked_runtime=with_tracer):
        yield
