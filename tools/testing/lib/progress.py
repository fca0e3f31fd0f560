# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A pytest plugin for long runs: a line as each test starts and ends, and a failure at once."""
import collections
import datetime
import time

import pytest


class Progress:
    """Writes whole lines, because the log of a CI job shows nothing less."""

    def __init__(self, config):
        self.config = config
        self.start = time.monotonic()
        self.ended = 0
        self.seconds = collections.Counter()
        self.outcomes = {}

    def say(self, word, nodeid, rest=""):
        terminal = self.config.pluginmanager.get_plugin("terminalreporter")
        elapsed = datetime.timedelta(seconds=int(time.monotonic() - self.start))
        # xdist has put the group's name after the test's.
        test = nodeid.rpartition("@")[0] if self.config.getoption("tx") else nodeid
        terminal.write_line(f"{elapsed} {self.ended:4}/{self.session.testscollected} "
                            f"{word:7} {test or nodeid}{rest}")
        terminal.flush()

    def pytest_sessionstart(self, session):
        self.session = session

    @pytest.hookimpl(wrapper=True)
    def pytest_report_teststatus(self):
        """No dots."""
        category, _, word = yield
        return category, "", word

    def pytest_runtest_logstart(self, nodeid):
        self.say("started", nodeid)

    def pytest_runtest_logreport(self, report):
        self.seconds[report.nodeid] += report.duration
        if report.failed:
            self.say("FAILED", report.nodeid, f"\n{report.longreprtext}")
        if not report.passed:
            self.outcomes[report.nodeid] = report.outcome

    def pytest_runtest_logfinish(self, nodeid):
        self.ended += 1
        self.say(self.outcomes.pop(nodeid, "passed"), nodeid,
                 f" ({self.seconds.pop(nodeid, 0):.0f} s)")
