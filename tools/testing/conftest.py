# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The test runner's glue: shared labs, the long tests and the closing count."""
import contextlib
from pathlib import Path

import pytest

from arbel_lab import build, session
from arbel_lab.common import LabError
from arbel_lab.options import Options
from progress import Progress
from schedule import LongestFirst, group_of

pytest.register_assert_rewrite("kernel_cases", "perftests", "scenarios", "verbs_cases")
pytest_plugins = ["installation"]


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="run the long tests too")
    parser.addoption("--native", action="store_true", help="run only the tests of native/")
    parser.addoption("--soak-minutes", type=int, default=6, help="how long the soak runs")


def pytest_configure(config):
    if config.getoption("--all") and not hasattr(config, "workerinput"):
        config.pluginmanager.register(Progress(config))


def pytest_ignore_collect(collection_path, config):
    if config.getoption("--native") and collection_path.parent == Path(__file__).parent:
        return collection_path.name != "native"


def pytest_xdist_make_scheduler(config, log):
    if config.getoption("dist") == "loadgroup":
        return LongestFirst(config, log)


def options_of(item):
    """A test's lab. The closest marker wins for each option."""
    merged = {}
    for marker in reversed(list(item.iter_markers("lab"))):
        merged.update(marker.kwargs)
    return Options(**merged) if "lab" in item.fixturenames else None


def spoils_the_lab(item):
    return bool(item.get_closest_marker("fresh"))


def loses_interrupts(item):
    return bool(item.get_closest_marker("loses_interrupts"))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    if not config.getoption("--all"):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("long")])
        items[:] = [i for i in items if not i.get_closest_marker("long")]

    # Native tests first, then one boot for each kind of lab, with the tests that spoil it last.
    kinds = list(dict.fromkeys([None, *map(options_of, items)]))
    items.sort(key=lambda i: (kinds.index(options_of(i)), spoils_the_lab(i), loses_interrupts(i)))
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group_of(item, options_of(item))))


class SharedLab:
    """Keeps one lab up for as long as tests ask for the same kind."""

    def __init__(self):
        self.lab = None
        self.lost_interrupts = False
        self.stack = contextlib.ExitStack()

    def get(self, options):
        if self.lab:
            try:
                self.lab.confirm_stack()
            except LabError:
                self.abandon()
                raise
        else:
            build.guests(options)
            self.lab = self.stack.enter_context(session.boot(options))
            self.lost_interrupts = False
        return self.lab

    def check(self, item):
        self.lab.check()
        # The log outlives a reset, which clears the eq_rescues counter. A rescue shows a second
        # after its cause, so the excuse lasts for the boot, and those who need it run last.
        self.lost_interrupts |= loses_interrupts(item)
        for node in self.lab.nodes:
            if not self.lost_interrupts and b"lost an interrupt" in node.console.read_bytes():
                raise LabError(f"node {node.node}'s driver had to rescue an EQ")

    def power_off(self):
        self.lab = None
        self.stack.close()

    def abandon(self):
        """After a failure: end the guests without asking them."""
        self.lab = None
        with contextlib.suppress(Exception), self.stack:
            raise InterruptedError


shared = SharedLab()


@pytest.fixture
def lab(request):
    return shared.get(options_of(request.node))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """A kernel report, a model violation or a rescue fails the test during which it appears."""
    try:
        result = yield
        if shared.lab:
            shared.check(item)
        return result
    except BaseException as failure:
        if shared.lab and not isinstance(failure, pytest.skip.Exception):
            for node in shared.lab.nodes:
                item.add_report_section("call", str(node.console), node.new_console()[-8000:])
            item.add_report_section("call", "model", shared.lab.model.log.read_text()[-4000:])
            shared.abandon()
        raise


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item, nextitem):
    try:
        return (yield)
    finally:
        if not nextitem or options_of(nextitem) != options_of(item) or spoils_the_lab(item):
            shared.power_off()


def pytest_unconfigure(config):
    shared.abandon()
    if hasattr(config, "workerinput"):
        return
    stats = config.pluginmanager.get_plugin("terminalreporter").stats

    def count(*outcomes):
        return sum(len(stats.get(outcome, ())) for outcome in outcomes)
    print(f"{count('passed')} passed, {count('failed', 'error')} failed, "
          f"{count('skipped', 'xfailed')} skipped")
