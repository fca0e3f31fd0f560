# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""arbelctl's commands on a made-up /sys, for what the model cannot be."""
import json
import re

import pytest

from arbel_lab.common import TOP
from made_up import CARD, FOLDER, Machine
from reports import troubles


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
    ("top --check", 2, "top has no option --check"),
    ("selftest --all", 1, "run: arbelctl bind 0000:0a:00.0"),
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
    assert [machine.run(*line.split()).returncode
            for line in ("--check", "--check --json", "selftest --all")] == [1, 1, 1]
    assert machine.run("unbind", "--all").returncode == 0


@pytest.mark.parametrize("name", ["0000:0a:00.0", "0A:00.0", "0000:0A:00.0", "a:0.0", "MTHCA1",
                                  "ib1", "ib1.8001"])
def test_ways_to_name_a_card(machine, name):
    machine.add("0000:03:00.0", 0x6274, "ib_mthca", "mthca0")
    machine.add("0000:0a:00.0", 0x6282, "ib_mthca", "mthca1", vendor=0x1867)
    machine.interface("ib0", 2, card="0000:03:00.0")
    machine.interface("ib1", 3, card="0000:0a:00.0")
    machine.interface("ib1.8001", 4, link=3)
    assert [card["address"] for card in machine.cards(name)] == ["0000:0a:00.0"]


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


def test_status_shows_addresses_interfaces_and_resets(machine):
    machine.add(CARD, 0x6282, "ib_arbel", "mthca0", state="running",
                resets="9 86400 failure it reports an internal error\nnonsense\n"
                       "10 86461 request a PCI reset")
    machine.port("mthca0", 1, "4: ACTIVE", lid=26)
    machine.port("mthca0", 2, "1: DOWN", is_sm=True)
    machine.interface("ib0", 2, card=CARD)
    machine.interface("ib1", 3, card=CARD, port=2, up=False, carrier=0)
    machine.interface("ib1.8001", 4, link=3, carrier=0)
    machine.interface("veth0", 5, link=2, kind=1)
    assert re.findall(r"^  ((?:node|port|ipoib|reset) .*)", machine.run().stdout, re.M) == [
        "node      GUID 0x0002c90200abcde0",
        "port 1    active, 10 Gb/sec (4X SDR), LID 26, GUID 0x0002c90200abcde1, managed from LID 1",
        "port 2    down, GUID 0x0002c90200abcde2, runs a subnet manager",
        "ipoib     ib0 on port 1: up", "ipoib     ib1 on port 2: down",
        "ipoib     ib1.8001 on port 2: no carrier",
        "reset 9   1970-01-02 00:00:00, failure: it reports an internal error",
        "reset 10  1970-01-02 00:01:01, request: a PCI reset"]
    card, = machine.cards()
    assert [(port["lid"], port["sm_lid"], port["is_sm"]) for port in card["ports"]] == [
        (26, 1, False), (None, None, True)]
    assert card["interfaces"][0] == {"name": "ib0", "port": 1, "state": "up"}
    assert card["resets"][1] == {"number": 10, "time": 86461, "kind": "request",
                                 "cause": "a PCI reset"}
    manual = (TOP / "Documentation/man/arbelctl.8").read_text()
    keys = [*card, *card["ports"][0], *card["interfaces"][0], *card["resets"][0]]
    assert [key for key in keys if not re.search(rf"^\.BR? {key}\b", manual, re.M)] == []


@pytest.mark.parametrize("state, after, said", [
    ("down", "running", "was down, and now runs again"),
    ("stopping", "stopping\n", "already has ib_arbel, which is restarting it")])
def test_bind_starts_a_card_that_is_down(machine, state, after, said):
    machine.add(CARD, 0x6282, "ib_arbel", state=state)
    result = machine.run("bind")
    assert (result.returncode, result.stdout) == (0, f"{CARD} {said}\n")
    assert (machine.root / FOLDER / "state").read_text() == after


def test_a_card_in_another_namespace_is_said_to_be_there(machine):
    machine.add(CARD, 0x6282, "ib_arbel", state="running")
    card, = machine.cards()
    assert (card["other_namespace"], card["troubles"]) == (True, [])
    for command, status in ("status", 0), ("bind", 0), ("unbind", 1), ("top", 1), ("selftest", 1):
        result = machine.run(command)
        assert result.returncode == status
        assert "another network namespace" in result.stdout + result.stderr


# In a user namespace not even root may exceed the limit.
LITTLE_MEMLOCK = ("unshare", "--user", "prlimit", "--memlock=65536")


@pytest.mark.parametrize("state, under, reason, remedy", [
    ("1: DOWN", (), "no port is active", "check the cable"),
    ("2: INIT", (), "no port is active", "opensm --daemon --guid 0x0002c90200abcde1"),
    ("4: ACTIVE", LITTLE_MEMLOCK, "it needs a memlock limit", "memlock unlimited")])
def test_selftest_skips(machine, state, under, reason, remedy):
    machine.add(CARD, 0x6282, "ib_arbel", "mthca0", state="running")
    machine.port("mthca0", 1, state)
    result = machine.run("selftest", "--report", "report", under=under)
    report = (machine.root / "report").read_text()
    assert result.returncode == 0 and result.stdout.startswith(report) and remedy in result.stdout
    assert re.search(rf"Nothing was tested: {reason}.*\n\n0 passed, 0 failed, \d\d skip", report)
    as_json = machine.run("selftest", "--json", under=under).stdout
    assert json.loads(as_json)["cards"][0]["result"] == "skip"
    assert "cde" not in report + as_json


@pytest.mark.parametrize("state, result, status", [("running", "skip", 0), ("down", "fail", 1)])
def test_selftest_of_all_cards(machine, state, result, status):
    machine.add(CARD, 0x6282, "ib_arbel", "mthca0", state="running")
    machine.add("0000:02:00.0", 0x6282, "ib_arbel", state=state)
    machine.add("0000:03:00.0", 0x6274, "ib_mthca", "mthca1")
    done = machine.run("selftest", "--all", "--json")
    said = json.loads(done.stdout)
    assert done.returncode == status
    assert [card["result"] for card in said["cards"]] == ["skip", result, "skip"]
    assert re.findall(r"^card +(.*)", (machine.root / said["report"]).read_text(), re.M) == [
        CARD, "0000:02:00.0", "0000:03:00.0"]


@pytest.mark.parametrize("line, offered", [
    ("top ", [CARD, "mthca0", "ib0"]), ("status --c", ["--check"]),
    ("selftest -", ["--all", "--json", "--report"])])
def test_completion(machine, line, offered):
    machine.add(CARD, 0x6282, "ib_arbel", "mthca0")
    machine.interface("ib0", 2, card=CARD)
    # With stand-ins for two functions of bash-completion.
    script = f"""
        _init_completion() {{
            words=("${{line[@]}}") cword=$((${{#line[@]}} - 1)) cur=${{line[-1]}} prev=${{line[-2]}}
        }}
        __ltrim_colon_completions() {{ :; }}
        . {TOP}/tools/arbelctl/completion.bash
        line=("$0" "$@"); _arbelctl; echo "${{COMPREPLY[@]}}"
    """
    assert machine.run(*line.split(" "), under=("bash", "-c", script)).stdout.split() == offered
