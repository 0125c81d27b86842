"""Running an operator's own Python so that it leaves no trace: in the repository, or for the next operator."""

import contextlib
import os
import shutil
import sys
import tempfile
import traceback
import warnings
import weakref
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path
from types import ModuleType
from typing import Any

from ci_runner.cases.goldens.library_modes import LibraryModes
from ci_runner.cases.tensors import to_numpy, to_torch
from ci_runner.domain.dtypes import DTYPES
from ci_runner.domain.errors import CaseFault
from ci_runner.domain.status import Ending
from ci_runner.process.shortage import check_error

TORCH_INSTALL = "pip install torch --index-url https://download.pytorch.org/whl/cpu"
_INSTALL = {"torch": TORCH_INSTALL, "cv2": "pip install opencv-python-headless", "sklearn": "pip install scikit-learn"}
_MARK = ModuleType("npu_kernel_ci_scope")
"""Modules after this marker in `sys.modules` are new.

Comparing thousands of names would take a tenth of a small case's time.
"""


class PluginRaised(CaseFault):
    """A plugin that loads, but raises for this case."""

    ending = Ending.PLUGIN_RAISED


class PluginScope:
    """The modules and the search path that one operator's plugins see."""

    def __init__(self, root: Path) -> None:
        self._root = root.absolute()
        self._paths: list[str] = []
        self._modes = LibraryModes()
        self._scratch = Path(tempfile.mkdtemp(prefix="npu-kernel-ci-golden-"))
        weakref.finalize(self, shutil.rmtree, self._scratch, ignore_errors=True)
        # `torch.compile` in a plugin would need a C++ compiler, and many seconds for each shape.
        os.environ["TORCHDYNAMO_DISABLE"] = "1"
        self._modules = {} if "ttk" in sys.modules or find_spec("ttk") else _ttk_modules()

    def load(self, path: Path) -> dict[str, Any]:
        """The file's globals."""
        path = path.absolute()
        source, label = path.read_bytes(), path.relative_to(self._root).as_posix()
        if b"\0" in source:
            raise CaseFault(f"{label} is not text that Python reads. Save it in UTF-8")
        module = ModuleType(f"npu_kernel_ci_plugin_{len(self._modules)}_{path.stem}")
        module.__file__ = str(path)
        self._modules[module.__name__] = module
        self._paths.insert(0, str(path.parent))
        try:
            with self.running(label):
                exec(compile(source, path, "exec", dont_inherit=True), vars(module))
        except PluginRaised as raised:
            raise CaseFault(raised.reason, log=raised.log) from None
        return vars(module)

    @contextlib.contextmanager
    def running(self, what: str) -> Iterator[None]:
        """Whatever the code inside raises, an exit included, becomes a `CaseFault` about `what`."""
        paths, cwd, bytecode = list(sys.path), Path.cwd(), sys.dont_write_bytecode
        sys.modules.update({_MARK.__name__: _MARK, **self._modules})
        sys.path[:0] = self._paths
        sys.dont_write_bytecode = True
        try:
            with warnings.catch_warnings(), self._modes.applied():
                warnings.simplefilter("ignore")
                os.chdir(self._scratch)
                yield
        except (Exception, SystemExit) as error:
            check_error(error, what)
            raise self._fault(what, error) from None
        finally:
            os.chdir(cwd)
            self._empty_scratch()
            self._paths = [entry for entry in sys.path if entry not in paths]
            sys.path[:], sys.dont_write_bytecode = paths, bytecode
            for name in list(takewhile(_MARK.__name__.__ne__, reversed(sys.modules))):
                if name in self._modules or self._owns(sys.modules[name]):
                    self._modules[name] = sys.modules.pop(name)
            sys.modules.pop(_MARK.__name__, None)

    def _empty_scratch(self) -> None:
        """Removing a folder after each call would take a fifth of a small case's time."""
        if not self._scratch.is_dir() or any(self._scratch.iterdir()):
            shutil.rmtree(self._scratch, ignore_errors=True)
            self._scratch.mkdir(exist_ok=True)

    def _owns(self, module: object) -> bool:
        names = getattr(module, "__dict__", {})
        return self._inside(names.get("__file__")) or ("__file__" in names and names["__file__"] is None)

    def _inside(self, file: object) -> bool:
        return isinstance(file, str) and Path(file).is_relative_to(self._root) and "site-packages" not in file

    def _fault(self, what: str, error: BaseException) -> CaseFault:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if self._inside(frame.filename)]
        place = f" at {os.path.relpath(frames[-1].filename, self._root)}:{frames[-1].lineno}" if frames else ""
        place = place.replace(f" at {what.partition(':')[0]}:", " at line ")
        log = "".join(traceback.format_exception(error))
        if isinstance(error, ModuleNotFoundError) and error.name and "." not in error.name:
            install = _INSTALL.get(error.name, f"pip install {error.name}")
            return CaseFault(
                f"{what} needs {error.name}{place}, which is not installed. Install it: {install}", log=log
            )
        if isinstance(error, MemoryError):
            return CaseFault(f"{what} ran out of memory{place}", log=log)
        if isinstance(error, SystemExit):
            return CaseFault(f"{what} called exit({error.code!r}){place}. It must return its result", log=log)
        return PluginRaised(f"{what} raised {type(error).__name__}{place}: {str(error)[:500]}", log=log)


def _ttk_modules() -> dict[str, ModuleType]:
    """The few names that goldens import from TTK, for machines without it."""
    names: dict[str, Any] = {f"numpy_{dtype}": lambda dtype=dtype: dtype.numpy.type for dtype in DTYPES}
    names["numpy_to_torch_tensor"] = lambda array, *_, **__: to_torch(array)
    names["torch_to_numpy_tensor"] = lambda tensor, *_, **__: to_numpy(tensor)
    ttk, utilities, dtypes = (ModuleType(name) for name in ("ttk", "ttk.utilities", "ttk.utilities.dtypes"))
    vars(dtypes).update(names)
    vars(utilities).update(names, dtypes=dtypes, __path__=[])
    vars(ttk).update(utilities=utilities, __path__=[])
    return {module.__name__: module for module in (ttk, utilities, dtypes)}
