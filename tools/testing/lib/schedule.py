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
            self.known = json.loads(self.file.read_text())
        except (FileNotFoundError, ValueError):
            self.known = {}
        self.seconds = collections.Counter()
        config.pluginmanager.register(self)

    def _assign_work_unit(self, node):
        longest = max(self.workqueue, key=lambda group: self.known.get(group, math.inf))
        self.workqueue.move_to_end(longest, last=False)
        super()._assign_work_unit(node)

    def pytest_runtest_logreport(self, report):
        self.seconds[self._split_scope(report.nodeid)] += report.duration

    def mark_test_complete(self, node, item_index, duration=0):
        """Saves the seconds now, because a long run is often interrupted."""
        group = self._split_scope(self.registered_collections[node][item_index])
        super().mark_test_complete(node, item_index, duration)
        # A part of a group shows only that the whole takes at least as long.
        whole = all(self.assigned_work[node][group].values())
        self.known[group] = max(self.seconds[group], 0 if whole else self.known.get(group, 0))
        pending = self.file.with_suffix(".new")
        pending.write_text(json.dumps(self.known, indent=0))
        pending.rename(self.file)

    def pytest_terminal_summary(self, terminalreporter):
        terminalreporter.section("slowest 15 groups")
        for group, seconds in self.seconds.most_common(15):
            terminalreporter.line(f"{seconds:.0f}s {group}")
