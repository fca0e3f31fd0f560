# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""arbelctl on a made-up /sys, for what the model cannot be."""
import json
import os
import re
import subprocess

import pytest

from arbel_lab.common import TOP
from reports import troubles

CARD = "0000:01:00.0"


class Machine:
    """A /sys with no live device behind it, and a modinfo that answers as told."""

    def __init__(self, root):
        self.root = root
        self.modinfo("echo")

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def modinfo(self, script):
        self.write("bin/modinfo", f"#!/bin/sh\n{script}\n")
        (self.root / "bin/modinfo").chmod(0o755)

    def add(self, address, device, driver=None, name=None, firmware="5.3.0", vendor=0x15b3):
        card = f"bus/pci/devices/{address}"
        self.write(f"{card}/modalias", f"pci:v{vendor:08X}d{device:08X}sv0\n")
        if driver:
            self.write(f"bus/pci/drivers/{driver}/bind", "")
            (self.root / card / "driver").symlink_to(f"../../drivers/{driver}")
        if name:
            (self.root / card / "infiniband" / name).mkdir(parents=True)
            self.write(f"class/infiniband/{name}/fw_ver", f"{firmware}\n")

    def run(self, *arguments):
        return subprocess.run(["arbelctl", *arguments], capture_output=True, text=True, env={
            "SYSFS_PATH": str(self.root), "PATH": f"{self.root}/bin:{os.environ['PATH']}"})

    def cards(self, *arguments):
        return json.loads(self.run("status", "--json", *arguments).stdout)["cards"]


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def test_help_manual_completion_and_changelog_agree(machine):
    words = set(re.findall(r"--[a-z]+|(?<=\n  )[a-z]+", machine.run("--help").stdout))
    assert {"status", "selftest", "--json"} < words
    for file in "Documentation/man/arbelctl.8", "tools/arbelctl/completion.bash":
        text = (TOP / file).read_text().replace("\\-", "-")
        assert [word for word in words if word not in text] == []
    newest = re.search(r"^## (\S+)", (TOP / "CHANGELOG.md").read_text(), re.M)[1]
    assert machine.run("--version").stdout == f"arbelctl {newest}\n"


@pytest.mark.parametrize("line, status, cause", [
    ("frob", 2, "'frob' is not a command"),
    ("status --force", 2, "status has no option --force"),
    ("--frob", 2, "--frob"),
    ("top -i 0", 2, "--interval takes seconds"),
    ("top -i nan", 2, "--interval takes seconds"),
    ("bind --all mthca0", 2, "too many"),
    ("unbind", 2, "several cards"),
    ("status 09:00.0", 1, "no InfiniHost card has"),
    ("status 0a:00.0z", 1, "no InfiniHost card has"),
    ("status 03:00.0", 1, "could be 0000:03:00.0 or 0001:03:00.0"),
    ("bind 0b:00.0", 1, "recovery mode, which no driver can run"),
    ("selftest mthca1", 1, "run: arbelctl bind 0001:03:00.0"),
    ("top 0a:00.0", 1, "this needs ib_arbel"),
    ("selftest mthca0", 1, "run: arbelctl bind 0000:0a:00.0"),
    ("bind 0000:03:00.0", 1, "in use by the driver vfio-pci"),
])
def test_errors_name_their_cause(machine, line, status, cause):
    machine.add("0000:03:00.0", 0x6274, "vfio-pci")
    machine.add("0000:0a:00.0", 0x6282, "ib_mthca", "mthca0")
    machine.add("0001:03:00.0", 0x5a44, "ib_mthca", "mthca1")
    machine.add("0000:0b:00.0", 0x6279)
    machine.add("0000:09:00.0", 0x6282, vendor=0x8086)
    result = machine.run(*line.split())
    assert (result.returncode, result.stdout) == (status, "")
    assert cause in result.stderr


def test_no_card(machine):
    result = machine.run()
    assert result.returncode == 1 and "no InfiniHost card" in result.stderr
    assert machine.cards() == []
    assert machine.run("unbind", "--all").returncode == 0


@pytest.mark.parametrize("name", ["0000:0a:00.0", "0A:00.0", "0000:0A:00.0", "a:0.0", "MTHCA1"])
def test_ways_to_name_a_card(machine, name):
    machine.add("0000:03:00.0", 0x6274, "ib_mthca", "mthca0")
    machine.add("0000:0a:00.0", 0x6282, "ib_mthca", "mthca1", vendor=0x1867)
    assert [card["address"] for card in machine.cards(name)] == ["0000:0a:00.0"]


@pytest.mark.parametrize("device, firmware, expected", [
    (0x6282, "5.3.0", set()), (0x6282, "5.1.400", {"old_firmware"}),
    (0x6274, "1.2.936", set()), (0x6274, "1.0.800", {"old_firmware"}),
    (0x6278, "4.8.200", set()), (0x6278, "4.8.930", set()), (0x6278, "4.6.2", {"old_firmware"}),
    (0x5a44, "3.5.0", set()), (0x5a44, "3.0.2", {"old_firmware"}),
    *((device, "", {"flash_recovery"}) for device in (0x6279, 0x5e8d, 0x5a45)),
])
def test_firmware_troubles(machine, device, firmware, expected):
    machine.add(CARD, device, "ib_mthca", "mthca0", firmware)
    found = troubles(machine.cards()[0])
    assert {name for name in found if "mstflint" in found[name]["remedy"]} == expected
    assert ("not_bound" in found) == bool(firmware)


@pytest.mark.parametrize("modinfo, secure_boot, expected", [
    ("exit 1", 0, "module_missing"), ("echo", 0, "not_bound"),
    ("echo", 1, "module_unsigned"), ("echo DKMS key", 1, "module_key"),
])
def test_why_our_driver_has_no_card(machine, modinfo, secure_boot, expected):
    machine.add(CARD, 0x6282)
    machine.modinfo(modinfo)
    machine.write("firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c",
                  f"\6\0\0\0{secure_boot:c}")
    found = troubles(machine.cards()[0])
    assert list(found) == [expected]
    assert f"remedy    {found[expected]['remedy']}\n" in machine.run().stdout


@pytest.mark.parametrize("has_stock", [True, False])
def test_going_back_is_offered_only_where_there_is_a_stock_driver(machine, has_stock):
    machine.add(CARD, 0x6282, "ib_arbel")
    machine.modinfo("echo" if has_stock else "exit 1")
    assert ("unbind" in troubles(machine.cards()[0])["card_stopped"]["remedy"]) == has_stock
    if not has_stock:
        result = machine.run("unbind", "--force")
        assert (result.returncode, result.stderr) == (
            1, "arbelctl: this kernel has no ib_mthca to give a card to\n")


def test_status_shows_the_proofs(machine):
    proofs = {"vectors": "proved", "large_pages": "failed", "large_tables": "unneeded",
              "query_eq": "off", "new_name": "new_state"}
    machine.add(CARD, 0x6282, "ib_arbel", "mthca0")
    machine.add("0000:02:00.0", 0x6282, "ib_mthca", "mthca1")
    machine.write(f"bus/pci/devices/{CARD}/proofs",
                  "".join(f"{name} {state}\n" for name, state in proofs.items()))
    assert [card["proofs"] for card in machine.cards()] == [proofs, None]
    assert re.findall(r"^  proof +(.*)", machine.run().stdout, re.M) == [
        "vectors: proved", "large_pages: failed at probe, and fell back to stock's way",
        "large_tables: unneeded on this host", "query_eq: turned off by a module parameter",
        "new_name: new_state"]


@pytest.mark.parametrize("device, bar4, shown", [
    (0x6278, "0xfce0000000 0xfcefffffff", "256 MiB"), (0x5a44, "0x0 0x0", "hidden"),
    (0x6282, "0x0 0x0", None)])
def test_status_shows_the_memory_of_a_card_in_tavor_mode(machine, device, bar4, shown):
    machine.add(CARD, device, "ib_arbel")
    machine.write(f"bus/pci/devices/{CARD}/resource",
                  "0x100000 0x1fffff 0x200\n" * 4 + f"{bar4} 0x0\n0x0 0x0 0x0\n")
    assert machine.cards()[0]["ddr"] == shown
    assert re.findall(r"^  ddr +(.*)", machine.run().stdout, re.M) == [shown] * bool(shown)


def test_take_tavor_keeps_only_cards_in_tavor_mode_with_stock(machine):
    machine.add(CARD, 0x6278, "ib_mthca")
    machine.add("0000:02:00.0", 0x6282, "ib_arbel")
    machine.write("module/ib_arbel/parameters/take_tavor", "N\n")
    assert list(troubles(machine.cards()[0])) == ["tavor_declined"]
    for arguments in ["--all"], []:
        assert machine.run("bind", *arguments).stdout == "0000:02:00.0 already has ib_arbel\n"
    refused = machine.run("bind", CARD)
    assert refused.returncode == 1 and "take_tavor=0 leaves" in refused.stderr

    machine.write("module/ib_arbel/parameters/take_tavor", "Y\n")
    assert list(troubles(machine.cards()[0])) == ["not_bound"]
    assert "several cards" in machine.run("bind").stderr


def test_all_leaves_other_cards_alone(machine):
    machine.add("0000:03:00.0", 0x6274, "vfio-pci")
    machine.add("0000:04:00.0", 0x6279)
    result = machine.run("bind", "--all")
    assert result.returncode == 1 and "no card here is one that ib_arbel can take" in result.stderr
    machine.add("0000:05:00.0", 0x6282, "ib_arbel")
    result = machine.run("bind", "--all", "--force")
    assert (result.returncode, result.stdout) == (0, "0000:05:00.0 already has ib_arbel\n")
