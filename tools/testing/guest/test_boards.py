# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Both pairs on a DDR link, and on a board with memory of its own."""
import pytest

import perftests
import verbs_cases
from stacks import on

both_pairs = on(long=["board", "board-stock"])


@both_pairs
def test_ddr_link_shows_its_rate_and_moves_data(lab):
    assert lab.run("cat /sys/class/infiniband/mthca0/ports/1/rate") == "20 Gb/sec (4X DDR)\n"
    assert "4xDDR" in lab.run("ibnetdiscover -t 2000")
    for command in perftests.SAMPLE:
        perftests.perftest(lab, command)
    verbs_cases.run(lab, "classic", "query_returns_what_was_set")


@on(long=["board"])
def test_status_page_follows_the_rate_of_the_link(lab):
    verbs_cases.run(lab, "classic", "status_page_follows_the_rate_of_the_link")


@both_pairs
@pytest.mark.fresh
def test_memory_is_enabled_while_the_driver_runs(lab):
    assert "prefetchable) [size=128M]" in lab.run("lspci -vv -d 15b3: | grep 'Region 4'")
    assert lab.model.ask("stats 0")["lam_enabled"] == "1"
    verbs_cases.run(lab, "pattern", "'*_across_the_cable'")

    lab.run(f"kill $(pidof opensm) && rmmod ib_{lab.options.driver}")
    stats = lab.model.ask("stats 0")
    assert int(stats["cmd.DISABLE_LAM"]) + int(stats["cmd.SYS_DIS"]) == 1
    assert (stats["lam_enabled"], stats["state"]) == ("0", "cold")
    lab.load()
    assert lab.model.ask("stats 0")["lam_enabled"] == "1"
