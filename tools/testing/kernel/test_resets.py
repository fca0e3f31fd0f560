# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What outlives a reset: the record of it, the device's name and description, and a way back."""
import datetime
import json

import pytest

from scenarios import within
from waiting import eventually

ADDRESS = "0000:01:00.0"
CARD = f"/sys/bus/pci/devices/{ADDRESS}"
REPORTER = f"pci/{ADDRESS} reporter fw_fatal"


def resets(lab, card=CARD):
    return [line.split(" ", 3) for line in lab.run(f"cat {card}/resets").splitlines()]


def await_state(lab, count, state="running", card=CARD):
    eventually(lambda: (resets(lab, card) or [["0"]])[-1][0] == str(count) and
               lab.run(f"cat {card}/state") == f"{state}\n")


def devlink(lab, words):
    return json.loads(lab.run(f"devlink -j {words}"))


def health(lab):
    reporter, = devlink(lab, f"health show {REPORTER}")["health"][f"pci/{ADDRESS}"]
    return reporter["state"], reporter["error"], reporter["recover"]


def rebind(lab):
    lab.run(f"cd /sys/bus/pci/drivers/ib_arbel; echo {ADDRESS} >unbind; echo {ADDRESS} >bind")


@pytest.mark.parametrize("where", [within(name) for name in ("twins", "oldest", "newest")])
def test_devlink_and_sysfs_keep_a_record(lab, where):
    rebind(lab)
    board, firmware = lab.run(f"cd {CARD}/infiniband/*; cat board_id fw_ver").split()
    info = devlink(lab, f"dev info pci/{ADDRESS}")["info"][f"pci/{ADDRESS}"]
    assert (info["driver"], info["versions"]["fixed"]["board.id"]) == ("ib_arbel", board)
    assert info["versions"]["running"] == {"fw": firmware}
    assert f"board {board}, firmware {firmware}, on MSI-X" in lab.run("dmesg | tail -n 20")
    assert (resets(lab), health(lab)) == ([], ("healthy", 0, 0))

    lab.model.ask("fault 0 catastrophic 5")
    await_state(lab, 1)
    lab.run(f"echo 1 >{CARD}/reset")
    eventually(lambda: health(lab) == ("healthy", 1, 1))
    failure, request = devlink(lab, f"health diagnose {REPORTER}")["resets"]
    assert (failure["failure"], failure["cause"]) == (True, "it reports a parity error")
    assert failure["error_buffer"].startswith("05") and len(failure["error_buffer"].split()) == 16
    assert (request["failure"], request["cause"]) == (False, "a PCI reset")
    assert "error_buffer" not in request
    assert devlink(lab, f"health dump show {REPORTER}") == failure
    seconds = int(datetime.datetime.fromisoformat(failure["time"]).timestamp())
    assert abs(int(lab.run("date +%s")) - seconds) < 600
    assert resets(lab)[0] == ["1", str(seconds), "failure", "it reports a parity error"]


@pytest.mark.parametrize("where", [within("stable")])
def test_a_card_that_stays_down_says_so_and_can_be_started(lab, where):
    rebind(lab)
    lab.model.ask("fault 0 command QUERY_FW every fail")
    lab.model.ask("fault 0 catastrophic")
    await_state(lab, 1, "down")
    assert health(lab) == ("error", 1, 0)
    assert f"to try again, run: arbelctl bind {ADDRESS}" in lab.run("dmesg | tail")
    for text, file in ("running", "state"), ("down", "state"), ("61", "sm_timeout"):
        assert lab.nodes[0].run(f"echo {text} >{CARD}/{file}", check=False).status

    lab.model.ask("fault 0 clear")
    lab.run(f"echo running >{CARD}/state")
    assert health(lab) == ("healthy", 1, 1)
    for _ in range(8):
        lab.run(f"echo 1 >{CARD}/reset")
    assert [int(line[0]) for line in resets(lab)] == list(range(2, 10))


@pytest.mark.parametrize("where", [within("twins")])
@pytest.mark.fresh
def test_each_card_keeps_its_name_and_description(lab, where):
    other = "/sys/bus/pci/devices/0000:02:00.0"

    def identities():
        return lab.run(f"grep . {CARD}/infiniband/*/node_desc {other}/infiniband/*/node_desc")

    def fail_both():
        counts = {card: len(resets(lab, card)) for card in (CARD, other)}
        for card in 1, 0:
            lab.model.ask(f"fault {card} catastrophic")
        for card, count in counts.items():
            await_state(lab, count + 1, card=card)

    lab.run(f"rdma dev set $(ls {CARD}/infiniband) name near; "
            f"rdma dev set $(ls {other}/infiniband) name mthca7; "
            "printf 'in rack 4' >/sys/class/infiniband/near/node_desc")
    before = identities()
    fail_both()
    assert identities() == before

    lab.run("rdma dev set near name 'odd%s%n'")
    fail_both()
    assert identities() == before.replace("/near/", "/mthca0/")
