"""An operator's golden, input and comparison plugins, in each of TTK's conventions."""

import inspect
import pkgutil
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import Any

from ci_runner.cases.goldens.plugin_scope import PluginScope
from ci_runner.cases.rows.discovery import files_of, name_keys
from ci_runner.cases.tensors import to_torch
from ci_runner.domain.errors import CaseFault
from ci_runner.domain.operator import Operator
from ci_runner.domain.spelling import name_key

_LINE_START = rb"(?:\A[\x80-\xff]*|[\r\n])"
_SPEC_MARKER = re.compile(_LINE_START + rb"(?:__spec__\s*[:=]|class \w+TestSpec\b)")
_TABLE_MARKER = re.compile(_LINE_START + rb"[ \t]*__(?:golden|input)__\s*[:=]")
_LIKE_A_MARKER = re.compile(
    _LINE_START
    + rb"""(__\w+|_\w+_|\w+__|\w+(?=\s*=\s*\{\s*["']kernel["']\s*:\s*\{))\s*(?::[^=\n]*)?=\s*(?:\{|dict\()"""
)
_INPUT_MARKER = re.compile(rb"__input__|customize_inputs")
_OTHER_LEVELS = re.compile(r"aclnn|torch|tf\.")
"""How a spec's key starts if it is for an interface, and not for a kernel."""
_LEVELS = ("kernel", "aclnn", "e2e")
_SPEC_MEMBERS = ("golden", "customize_inputs", "third_party", "pre_compare", "compare")


@dataclass(frozen=True)
class Hook:
    """A function of a plugin file, a callable class, or the dotted name of a library function."""

    target: Any
    source: str
    scope: PluginScope

    def __call__(
        self, arguments: Sequence[Any], keywords: Mapping[str, Any], fallbacks: Mapping[str, Any] | None = None
    ) -> Any:
        """Passes the keywords that the function accepts. `fallbacks` supplies its missing required keywords."""
        with self.scope.running(self.source):
            target = self.target
            if isinstance(target, str):
                arguments = [a for a in arguments if a is not None]
                if target.startswith("torch"):
                    arguments = [list(map(to_torch, a)) if isinstance(a, list) else _tensor(a) for a in arguments]
                target = pkgutil.resolve_name(re.sub(r"^np\.", "numpy.", target))
            if inspect.isclass(target):
                target = _call(target, (), keywords, fallbacks or {})
            return _call(target, arguments, keywords, fallbacks or {})


def _tensor(value: Any) -> Any:
    return value if hasattr(value, "detach") else to_torch(value)


def _parameters(function: Callable[..., Any]) -> tuple[inspect.Parameter, ...]:
    return tuple(inspect.signature(function).parameters.values())


_remembered_parameters = lru_cache(maxsize=8)(_parameters)


def _call(
    function: Callable[..., Any], arguments: Sequence[Any], keywords: Mapping[str, Any], fallbacks: Mapping[str, Any]
) -> Any:
    try:
        parameters = (_remembered_parameters if inspect.isfunction(function) else _parameters)(function)
    except (TypeError, ValueError):
        return function(*arguments)
    kinds = {parameter.kind for parameter in parameters}
    positional = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    arguments = list(arguments)
    # A golden need not declare the optional inputs that no row gives.
    while arguments and arguments[-1] is None and inspect.Parameter.VAR_POSITIONAL not in kinds:
        if len(arguments) <= len(positional) and positional[len(arguments) - 1].name not in keywords:
            break
        arguments.pop()
    filled = {parameter.name for parameter in positional[: len(arguments)]}
    named = {p.name: p for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}
    passed = {
        name: value
        for name, value in fallbacks.items()
        if name in named and named[name].default is inspect.Parameter.empty
    }
    passed.update((n, v) for n, v in keywords.items() if n in named or inspect.Parameter.VAR_KEYWORD in kinds)
    return function(*arguments, **{name: value for name, value in passed.items() if name not in filled})


@dataclass(frozen=True)
class Plugin:
    golden: Hook | None = None
    customize_inputs: Hook | None = None
    third_party: Hook | None = None
    pre_compare: Hook | None = None
    compare: Hook | None = None
    tolerance: Mapping[str, Any] = field(default_factory=dict)
    """By dtype: `standard`, and figures that override the standard's."""


def plugin_files(root: Path, operator: Operator) -> tuple[tuple[Path, bytes], ...]:
    """The files that may declare something for kernel rows, with their text. Other files are never run."""
    # The first file that declares something wins. The usual file sorts first, so that a stray copy cannot win.
    paths = sorted(files_of(root, operator, ".py"), key=lambda it: (it.parent.name != "assets", it.stem != "golden"))
    files = ((path, path.read_bytes()) for path in paths if path.is_file())
    return tuple((path, text) for path, text in files if _is_plugin(text))


def _is_plugin(text: bytes) -> bool:
    # Python refuses a file in UTF-16, and its author must be told.
    text = text.replace(b"\0", b"")
    for_others = b"kernel" not in text and any(level.encode() in text for level in _LEVELS)
    return bool(_SPEC_MARKER.search(text) or ((_TABLE_MARKER.search(text) or _near_miss(text)) and not for_others))


def _near_miss(text: bytes) -> str | None:
    """The fault, if a file assigns a table to almost a marker's name and never mentions that marker."""
    for name in map(bytes.decode, _LIKE_A_MARKER.findall(text)):
        for word in get_close_matches(name.strip("_").lower(), ("golden", "input", "spec"), n=1, cutoff=0.75):
            if not re.search(rb"\b__%b__\b" % word.encode(), text):
                return f"{name} is no plugin marker, so it declares nothing. Did you mean __{word}__?"
    return None


def may_prepare_inputs(root: Path, operator: Operator) -> bool:
    """Decides from the plugins' text, so that it also works when they do not load."""
    return any(_INPUT_MARKER.search(text) for _, text in plugin_files(root, operator))


def find_plugin(root: Path, operator: Operator, op_name: str | None) -> Plugin:
    """Raises `CaseFault` if a plugin file does not load."""
    entries = _entries(root, plugin_files(root, operator))
    keys = [name_key(op_name or operator.name), *sorted(name_keys(operator))]
    for_kernels = [key for key in entries if not _OTHER_LEVELS.match(key)]
    if operator.shared_folder is None and len(for_kernels) == 1:
        keys += for_kernels
    members: dict[str, Any] = {}
    for key in reversed(keys):
        members.update(entries.get(key, {}))
    for member in members.values():
        if isinstance(member, CaseFault):
            raise member
    return Plugin(**members)


@lru_cache(maxsize=8)
def _entries(root: Path, files: tuple[tuple[Path, bytes], ...]) -> dict[str, dict[str, Any]]:
    scope = PluginScope(root)
    entries: dict[str, dict[str, Any]] = {}
    for path, text in files:
        file = path.relative_to(root).as_posix()
        if fault := _near_miss(text):
            raise CaseFault(f"{file}: {fault}")
        for op_name, member, value in _declared(scope.load(path), file, scope):
            entries.setdefault(name_key(op_name), {}).setdefault(member, value)
    return entries


def _declared(names: Mapping[str, Any], file: str, scope: PluginScope) -> Iterator[tuple[str, str, Any]]:
    """Operator, member of `Plugin` and value. Specs come first, and so win over the two tables."""

    def lookup(target: Any) -> Any:
        return names.get(target, target) if isinstance(target, str) else target

    def hook(target: Any, label: str) -> Hook | CaseFault:
        found = lookup(target)
        if callable(found) or (isinstance(found, str) and "." in found):
            return Hook(found, f"{file}:{label}", scope)
        return CaseFault(f"{file} names {target!r}, but defines no such function. Define it, or correct the name")

    def table(value: Any, marker: str) -> Mapping[str, Any]:
        if value is None or (isinstance(value, dict) and all(isinstance(key, str) for key in value)):
            return value or {}
        raise CaseFault(f"{file}: {marker} must be a dict by operator name, not {value!r:.80}")

    specs = {op_name: lookup(spec) for op_name, spec in table(names.get("__spec__"), "__spec__").items()}
    unmarked = {
        n.removesuffix("TestSpec"): c for n, c in names.items() if n.endswith("TestSpec") and c not in specs.values()
    }
    for op_name, spec in (*specs.items(), *unmarked.items()):
        if not inspect.isclass(spec):
            yield op_name, "golden", CaseFault(f"{file}: __spec__ names {spec!r:.80}, but defines no such class")
            continue
        for member in _SPEC_MEMBERS:
            target = getattr(spec, member, None)
            target = target.get("torch") if member == "third_party" and isinstance(target, dict) else target
            if target is not None:
                yield op_name, member, hook(target, f"{spec.__name__}.{member}")
        yield op_name, "tolerance", table(getattr(spec, "tolerance", None), "tolerance")
    for marker, member in (("__golden__", "golden"), ("__input__", "customize_inputs")):
        levels = table(names.get(marker), marker)
        if levels and "kernel" not in levels and (unknown := levels.keys() - _LEVELS):
            raise CaseFault(f'{file}: {marker} has no level {min(unknown)!r}. Write {{"kernel": {{name: function}}}}')
        for op_name, target in table(levels.get("kernel"), f'{marker}["kernel"]').items():
            yield op_name, member, hook(target, str(getattr(target, "__name__", target)))
