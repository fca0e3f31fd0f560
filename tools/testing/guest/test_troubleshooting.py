# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The troubleshooting page's commands as they are written, through one trouble after another."""
import json
import re

import pytest

from arbel_lab.common import TOP
from reports import troubles
from waiting import eventually

CARD = "0000:01:00.0"


class Owner:
    """Follows the page, and keeps count of the commands that are left."""

    def __init__(self, lab):
        self.lab = lab
        text = (TOP / "Documentation/troubleshooting.md").read_text().replace("\\|", "|")
        self.commands = dict(re.findall(r"^\| (.*?) \| `(.*?)` \| ", text, re.M))
        self.commands["Start"] = re.search(r"```sh\n(.*?)\n```", text, re.S)[1]
        self.left = set(self.commands)

    def sees(self, words, check=True):
        """Runs the command for the symptom that has these words, and returns its output."""
        symptom, = (symptom for symptom in self.commands if words in symptom)
        self.left.discard(symptom)
        job = self.lab.nodes[0].run(f'cd /tmp; sudo() {{ "$@"; }}; {self.commands[symptom]}',
                                    check=check)
        return job.stdout + job.stderr

    def card(self):
        return json.loads(self.lab.run("arbelctl status --json"))["cards"][0]

    def troubles(self):
        return troubles(self.card())

    def ports(self, key):
        return [port[key] for port in self.card()["ports"]]

    def has(self, trouble, check=True):
        assert trouble in self.troubles()
        return self.sees(f"`{trouble}`", check)


def an_idle_card(owner, lab):
    assert "opensm --daemon --guid 0x" in owner.sees("Start")
    assert "[15b3:6282]" in owner.sees("finds no card")
    assert owner.sees("`bar_unassigned`").count("Memory at") == 2
    assert "console=" in owner.sees("`module_blacklisted`")
    assert owner.sees("`tavor_declined`") == "Y\n"
    assert owner.sees("`old_firmware`").strip() == owner.card()["board"]
    assert "Physical state: LinkUp" in owner.sees("`no_link`")
    assert "uverbs0" in owner.sees("`cannot_open`")
    assert owner.sees("`low_memlock`") == "unlimited\n"
    assert "mthca0" in owner.sees("our provider alone")
    assert "Nothing was tested: no port is active" in owner.sees("nothing was tested")

    lab.run("mkdir -p /etc/modprobe.d; echo options ib_mthca msi_x=0 >/etc/modprobe.d/owner.conf")
    assert "options ib_mthca msi_x=0\n" in owner.has("stock_options")
    lab.run("rm /etc/modprobe.d/owner.conf; rmmod ib_ipoib")
    assert owner.sees("`no_uverbs`") == ""
    assert owner.card()["interfaces"] == []
    owner.sees("no `ib0`")
    assert (owner.card()["provider"], len(owner.card()["interfaces"])) == ("libarbel", 2)
    assert "state DOWN" in owner.sees("ping fails")


def a_card_in_a_container(owner, lab):
    lab.run("rdma system set netns exclusive && ip netns add box && rdma dev set mthca0 netns box")
    assert (owner.card()["other_namespace"], owner.troubles()) == (True, {})
    assert re.search(r"box\n\d+: mthca0", owner.sees("another network namespace"))
    assert "libarbel" in lab.run("ip netns exec box arbelctl status mthca0")
    lab.run("ip netns delete box")
    eventually(lambda: owner.card()["provider"])


def a_failed_probe(owner, lab):
    lab.run(f"echo {CARD} >/sys/bus/pci/drivers/ib_arbel/unbind")
    assert list(owner.troubles()) == ["not_bound"]
    lab.model.ask("fault 0 command QUERY_FW 1 fail")
    lab.run(f"! echo {CARD} >/sys/bus/pci/drivers/ib_arbel/bind")
    quoted = owner.troubles()["probe_failed"]["trouble"].split("logged: ")[1]
    assert quoted in owner.has("probe_failed") and "firmware" in quoted
    assert "now has ib_arbel" in owner.sees("`not_bound`")


def subnet_managers(owner, lab):
    eventually(lambda: owner.ports("state") == ["init"] * 2)
    owner.has("no_subnet_manager")
    eventually(lambda: owner.ports("state") == ["active"] * 2)
    assert "SymbolErrorCounter" in owner.sees("Traffic is slow")
    owner.sees("the second port")
    eventually(lambda: owner.ports("is_sm") == [True, True])


def a_card_that_fails(owner, lab):
    # Deprived of their card, they would fill the disk and take the guest's CPUs.
    lab.run("kill -STOP $(pidof opensm)")
    lab.model.ask("fault 0 remove")
    eventually(lambda: "recovery failed" in lab.run("dmesg"))
    assert "00: ff ff ff ff" in owner.has("not_responding")
    assert "does not start" in owner.sees("`card_stopped`", check=False)
    assert "stopping the card" in owner.sees("`card_restarting`")
    lab.model.ask("fault 0 clear")
    assert "now runs again" in owner.has("card_stopped")
    assert owner.card()["resets"][-1]["cause"] in owner.has("recent_failure")

    eventually(lambda: owner.ports("state") == ["init"] * 2)
    waiting = owner.troubles()["no_subnet_manager"]
    assert "is on no port" in waiting["trouble"]
    owner.sees("after a reset")
    lab.run(waiting["remedy"].rsplit(": ", 1)[1])
    eventually(lambda: owner.ports("state") == ["active"] * 2)
    assert owner.ports("is_sm") == [False, True]


@pytest.mark.long
@pytest.mark.fresh
@pytest.mark.lab(connect=False)
def test_every_command(lab):
    owner = Owner(lab)
    for story in (an_idle_card, a_card_in_a_container, a_failed_probe, subnet_managers,
                  a_card_that_fails):
        story(owner, lab)
    assert not owner.left
