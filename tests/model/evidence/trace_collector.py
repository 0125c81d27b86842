"""A pytest plugin that adds up the traces of the tests that are marked `compares`, and that pass."""

from pathlib import Path

import pytest

from tests.model.evidence.tracing import Trace

TESTS = Path(__file__).parents[1]


class TraceCollector:
    def __init__(self):
        self.current = Trace()
        """Of the test that is running."""
        self.compared = Trace()
        self._awaited, self._files = set(), set()

    @property
    def complete(self):
        """Whether every test that compares has passed in this process."""
        files = {path for path in TESTS.rglob("test_*.py") if "\n@pytest.mark.compares" in path.read_text()}
        return files <= self._files and not self._awaited

    def pytest_configure(self, config):
        config.addinivalue_line("markers", "compares: it compares all that it runs on a bench with expected values")

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items):
        """The tests that read the traces come last, and one process of xdist runs them and those that add to them."""
        readers = [item for item in items if "compared" in getattr(item, "fixturenames", ())]
        self._awaited = {item for item in items if item.get_closest_marker("compares")}
        self._files = {item.path for item in self._awaited}
        for item in (*self._awaited, *readers):
            item.add_marker(pytest.mark.xdist_group("model-tables"))
        for item in readers:
            items.append(items.pop(items.index(item)))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item):
        self.current = Trace()
        result = yield  # It raises if the test fails or skips.
        if item in self._awaited:
            self._awaited.remove(item)
            self.compared.add(self.current)
        return result


TRACES = TraceCollector()
