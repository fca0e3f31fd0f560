# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The troubles that arbelctl finds on a made-up /sys, and their remedies."""
import re
import time

import pytest

from arbel_lab.common import TOP
from made_up import CARD, FOLDER, Machine

OTHER = "0000:02:00.0"
GUID = "0x0002c90200abcde2"
OPENSM = f"opensm --daemon --guid {GUID} --log_file /var/log/opensm.{GUID}.log"


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def test_the_manual_covers_every_trouble():
    source = "".join(path.read_text() for path in (TOP / "tools/arbelctl").glob("*.c"))
    ids = re.findall(r'add_trouble\(facts, "(\w+)"', source)
    assert len(ids) == source.count("add_trouble(facts,") > 0
    manual = (TOP / "Documentation/man/arbelctl.8").read_text().split(".SH TROUBLES")[1]
    tags = " ".join(re.findall(r"^\.TP\n\.BR? (.*)", manual.split(".SH")[0], re.M))
    assert set(re.findall(r"\w+", tags)) == set(ids)
    page = (TOP / "Documentation/troubleshooting.md").read_text()
    assert [name for name in ids if f"`{name}`" not in page] == []


def test_the_page_quotes_the_drivers_own_words():
    page = (TOP / "Documentation/troubleshooting.md").read_text()
    table = page.split("| The kernel log says")[1].split("\n\n")[0]
    quotes = re.findall(r'"(.*?)"', " ".join(re.findall(r"^\|(.*?)\|", table, re.M)))
    source = "".join(path.read_text() for path in (TOP / "drivers").rglob("*.[ch]"))
    # The driver puts that word before the name of a step.
    assert quotes and [text for text in quotes if text.removeprefix("cannot ") not in source] == []


@pytest.mark.parametrize("device, firmware, expected", [
    (0x6282, "5.3.0", set()), (0x6282, "5.1.400", {"old_firmware"}),
    (0x6274, "1.2.936", set()), (0x6274, "1.0.800", {"old_firmware"}),
    (0x6278, "4.8.200", set()), (0x6278, "4.8.930", set()), (0x6278, "4.6.2", {"old_firmware"}),
    (0x5a44, "3.5.0", set()), (0x5a44, "3.0.2", {"old_firmware"}),
    *((device, "", {"flash_recovery"}) for device in (0x6279, 0x5e8d, 0x5a45)),
])
def test_firmware_troubles(machine, device, firmware, expected):
    machine.add(CARD, device, "ib_mthca", "mthca0", firmware)
    found = machine.troubles()
    assert {name for name in found if "mstflint 4.1.0" in found[name]["remedy"]} == expected
    assert ("not_bound" in found) == bool(firmware)
    if "old_firmware" in found:
        assert "board ID (PSID) MT_0150000001" in found["old_firmware"]["remedy"]


@pytest.mark.parametrize("modinfo, secure_boot, expected", [
    ("exit 1", 0, "module_missing"), ("echo", 0, "not_bound"),
    ("echo", 1, "module_unsigned"), ("echo DKMS key", 1, "module_key"),
])
def test_why_our_driver_has_no_card(machine, modinfo, secure_boot, expected):
    machine.add(CARD, 0x6282)
    machine.program("modinfo", modinfo)
    machine.write("firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c",
                  f"\6\0\0\0{secure_boot:c}")
    found = machine.troubles()
    assert list(found) == [expected]
    assert f"remedy    {found[expected]['remedy']}\n" in machine.run().stdout


@pytest.mark.parametrize("has_stock", [True, False])
def test_going_back_is_offered_only_where_there_is_a_stock_driver(machine, has_stock):
    machine.add(CARD, 0x6282, "ib_arbel")
    machine.program("modinfo", "echo" if has_stock else "exit 1")
    assert ("unbind" in machine.troubles()["card_stopped"]["remedy"]) == has_stock
    if not has_stock:
        result = machine.run("unbind", "--force")
        assert (result.returncode, result.stderr) == (
            1, "arbelctl: this kernel has no ib_mthca to give a card to\n")


CAUSE = (3, CARD, "no interrupt arrives; try another slot")
SUMMARY = (3, CARD, "probe with driver ib_arbel failed with error -110")
STARTED = (6, CARD, "mthca0 runs")


@pytest.mark.parametrize("driver, log, expected, quoted", [
    (None, [], "probe_failed", False),
    (None, [STARTED, CAUSE, SUMMARY, (6, OTHER, "mthca0 runs")], "probe_failed", True),
    ("ib_mthca", [CAUSE, SUMMARY], "probe_failed", True),
    ("ib_mthca", [], "not_bound", False),
    (None, [CAUSE, SUMMARY, STARTED, (3, OTHER, "it failed")], "not_bound", False),
])
def test_a_failed_probe_is_told_from_the_owners_choice(machine, driver, log, expected, quoted):
    machine.add(CARD, 0x6282, driver)
    machine.attributes("module/ib_arbel", refcnt=0)
    machine.log(*log)
    (name, found), = machine.troubles().items()
    assert (name, found["trouble"].endswith(CAUSE[2])) == (expected, quoted)
    assert (f"dmesg | grep 'ib_arbel {CARD}'" in found["remedy"]) == (name == "probe_failed")
    assert found["remedy"].endswith(f"arbelctl bind {CARD}")


def test_a_reserved_card_has_not_failed_its_probe(machine):
    machine.add(CARD, 0x6282, driver_override="vfio-pci")
    machine.attributes("module/ib_arbel", refcnt=0)
    assert "reserved for vfio-pci" in machine.troubles()["not_bound"]["trouble"]


GOOD, FORGOTTEN, UNSET = "0x100000 0x1fffff 0x140204", "0x0 0x0 0x0", "0x0 0xfffff 0x20140204"


@pytest.mark.parametrize("device, bars, has_bar4, missing", [
    (0x6282, (GOOD, GOOD, FORGOTTEN), False, None),
    (0x6282, (FORGOTTEN, GOOD, FORGOTTEN), False, 0),
    (0x6282, (GOOD, UNSET, FORGOTTEN), False, 2),
    (0x6278, (GOOD, GOOD, FORGOTTEN), False, None),
    (0x6278, (GOOD, GOOD, FORGOTTEN), True, 4),
])
def test_unassigned_bars(machine, device, bars, has_bar4, missing):
    machine.add(CARD, device, resource=f"\n{FORGOTTEN}\n".join(bars),
                config="\0" * 0x20 + "\0\x0c"[has_bar4] + "\0" * 31)
    (name, found), = machine.troubles().items()
    assert name == ("not_bound" if missing is None else "bar_unassigned")
    if missing is not None:
        assert f"BAR{missing} " in found["trouble"] and "pci=realloc" in found["remedy"]
        assert machine.cards()[0]["ddr"] is None


@pytest.mark.parametrize("driver, state, expected", [
    (None, "", "not_responding"), ("ib_arbel", "down", "not_responding"),
    ("ib_arbel", "starting", "card_restarting")])
def test_a_card_reads_all_ones(machine, driver, state, expected):
    machine.add(CARD, 0x6282, driver, state=state, config="\xff" * 64)
    assert list(machine.troubles()) == [expected]


@pytest.mark.parametrize("state, name, expected, remedy", [
    ("down", None, "card_stopped", f"arbelctl bind {CARD}"),
    ("starting", None, "card_restarting", "wait"),
    ("stopping", "mthca0", "card_restarting", "removal of")])
def test_a_card_that_does_not_run(machine, state, name, expected, remedy):
    machine.add(CARD, 0x6282, "ib_arbel", name, state=state)
    machine.log(CAUSE, (3, CARD, "recovery failed: -EIO"))
    (trouble, found), = machine.troubles().items()
    assert trouble == expected and remedy in found["remedy"]
    assert (CAUSE[2] in found["trouble"]) == (state == "down")


@pytest.mark.parametrize("kind, hours, status", [
    ("failure", 23, 3), ("failure", 25, 0), ("request", 0, 0)])
def test_a_failure_is_a_trouble_for_a_day(machine, kind, hours, status):
    now = int(time.time())
    machine.add(CARD, 0x6282, "ib_arbel", state="running",
                resets=f"1 {now - hours * 3600} {kind} the cause\n2 {now} request a suspend")
    assert (machine.run("--check").returncode, machine.run().returncode) == (status, 0)
    assert [(name, found["trouble"]) for name, found in machine.troubles().items()] == [
        ("recent_failure", "the card has failed once within a day: the cause")] * bool(status)


@pytest.mark.parametrize("manager, runs, said, advice", [
    (None, False, "no subnet manager has set it up", "start one on any host"),
    (None, True, "opensm (process 77) is on no port", "kill -9 77"),
    (("mthca0", 1), True, "manager on mthca0 port 1 has not reached it", "a subnet of its own"),
    (("mlx4_0", 1), True, "manager on mlx4_0 port 1 has not reached it", "a subnet of its own"),
    (("mthca0", 2), True, "manager that runs on port 2 has not set it up", "read its log"),
])
def test_a_port_waits_for_a_subnet_manager(machine, manager, runs, said, advice):
    machine.add(CARD, 0x6282, "ib_arbel", "mthca0")
    for port, state in (("mthca0", 1), "4: ACTIVE"), (("mthca0", 2), "2: INIT"), \
            (("mlx4_0", 1), "4: ACTIVE"):
        machine.port(*port, state, is_sm=port == manager)
    machine.program("pidof", "echo 77" if runs else "exit 1")
    assert machine.troubles()["no_subnet_manager"]["remedy"].endswith(
        f": modprobe ib_umad && {OPENSM}")
    machine.attributes(f"{FOLDER}/infiniband_mad/umad0", dev="231:0")
    found = machine.troubles()["no_subnet_manager"]
    assert said in found["trouble"] and advice in found["remedy"]
    assert found["remedy"].endswith(f": {OPENSM}")


def test_the_device_has_no_file(machine):
    machine.add(CARD, 0x6282, "ib_arbel", "mthca0")
    assert {"no_uverbs", "no_link"} <= set(machine.troubles())
    machine.attributes(f"{FOLDER}/infiniband_verbs/uverbs99", dev="231:291")
    assert machine.troubles()["cannot_open"]["trouble"] == "there is no /dev/infiniband/uverbs99"


@pytest.mark.parametrize("stock, ours, named, advice", [
    ("msi_x=0 rdb_per_qp=16 tune_pci=1", "", "msi_x=0 rdb_per_qp=16 tune_pci=1",
     '"options ib_arbel msi_x=0 rdb_per_qp=16 tune_pci=1"'),
    ("msi-x=0 rdb_per_qp=16", "rdb-per-qp=8", "msi_x=0", '"options ib_arbel msi_x=0"'),
    ("tune_pci=2 rdb_per_qp=256", "", "tune_pci=2 rdb_per_qp=256",
     '"options ib_arbel tune_pci=1 rdb_per_qp=128"'),
    ("num_mtt=4194304", "", "num_mtt=4194304", "in place of num_mtt, give ib_arbel table_ram_gib"),
    ("debug_level=1 odd", "", "debug_level=1 odd", "no equivalent of debug_level odd,"),
    ("msi_x=0 num_qp=131072", "msi_x=0 table_ram_gib=0", None, None),
    ("msi_x=0\noptions ib-mthca msi_x=1", "", None, None),
])
def test_options_for_the_stock_driver(machine, stock, ours, named, advice):
    machine.add(CARD, 0x6282, "ib_arbel", state="running")
    machine.add(OTHER, 0x6282, "ib_mthca")
    machine.attributes("module/ib_arbel/parameters", msi_x="Y", tune_pci="N", rdb_per_qp=4,
                       table_ram_gib=0)
    machine.write("modprobe.d/owner.conf", f"options ib_mthca {stock}\noptions mlx4_core msi_x=0\n"
                  + f"options ib_arbel {ours}\n" * bool(ours))
    found = machine.troubles()
    assert list(found) == ["stock_options"] * bool(named)
    if named:
        assert f'"options ib_mthca {named}"' in found["stock_options"]["trouble"]
        assert advice in found["stock_options"]["remedy"]
    assert "options" not in machine.run("status", OTHER).stdout


def test_options_are_read_only_up_to_the_indexes(machine):
    machine.add(CARD, 0x6282, "ib_arbel", state="running")
    machine.program("modprobe", "echo '# End of configuration files. Dumping indexes now:'; "
                                "echo options ib_mthca msi_x=0")
    assert machine.troubles() == {}
