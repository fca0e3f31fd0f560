# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Shares the tests out among pytest's workers, so that they finish together."""
import collections
import dataclasses
import json
import math

from xdist.scheduler import LoadGroupScheduling

from arbel_lab.common import BUILD


def group_of(item, options):
    """A worker takes all the tests of one lab, or all of one file's tests that share no lab."""
    if not options:
        return f"{item.path.parent.name}/{item.path.name}"
    # Workers must agree on the name, and each has a capture file of its own.
    options = dataclasses.replace(options, pcap="on" if options.pcap else "")
    return "lab:" + ",".join(f"{field.name}={'+'.join(value) if type(value) is tuple else value}"
                             for field in dataclasses.fields(options)
                             if (value := getattr(options, field.name)) != field.default)


class LongestFirst(LoadGroupScheduling):
    """Hands out first the groups that took longest last time. xdist goes by the count of tests."""

    def __init__(self, config, log):
        super().__init__(config, log)
        self.file = BUILD / ("seconds-all.json" if config.getoption("--all") else "seconds.json")
        try:
            self.before = json.loads(self.file.read_text())
        except (FileNotFoundError, ValueError):
            self.before = {}
        self.seconds = collections.Counter()
        config.pluginmanager.register(self)

    def _assign_work_unit(self, node):
        longest = max(self.workqueue, key=lambda group: self.before.get(group, math.inf))
        self.workqueue.move_to_end(longest, last=False)
        super()._assign_work_unit(node)

    def pytest_runtest_logreport(self, report):
        self.seconds[self._split_scope(report.nodeid)] += report.duration

    def pytest_terminal_summary(self, terminalreporter):
        self.file.write_text(json.dumps(self.before | self.seconds, indent=0))
        terminalreporter.section("slowest 15 groups")
        for group, seconds in self.seconds.most_common(15):
            terminalreporter.line(f"{seconds:.0f}s {group}")
