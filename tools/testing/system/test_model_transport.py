# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The model's retries and checksum offload, under the stock pair and Linux's own IP stack."""
import pytest

pytestmark = [pytest.mark.long,
              pytest.mark.lab(driver="mthca", provider="mthca", nodes=2, switches=("checksum=on",))]


def copy_to_node2(lab):
    lab.run("head -c 4M /dev/urandom >/tmp/sent")
    server = lab.nodes[1].start("socat -u TCP-LISTEN:5001,reuseaddr - | sha256sum")
    lab.run("socat -u /tmp/sent TCP:192.0.2.2:5001,retry=100,interval=0.2")
    assert lab.nodes[1].wait(server).stdout == lab.run("sha256sum </tmp/sent")


def checksum_errors(node):
    return node.run("nstat -asz '*CsumErrors'").stdout


def test_linux_accepts_the_checksums_that_the_card_inserts(lab):
    before = checksum_errors(lab.nodes[1])
    assert "tx-checksum-ipv4: on" in lab.run("ethtool -k ib0")
    for verified_by_card in "off", "on":
        lab.nodes[1].run(f"ethtool -K ib0 rx {verified_by_card}")
        copy_to_node2(lab)
    assert "TcpInCsumErrors" in before and checksum_errors(lab.nodes[1]) == before


@pytest.mark.parametrize("program", ["ib_send_bw", "ib_write_bw", "ib_read_bw", "ib_atomic_bw"])
def test_rc_survives_a_lossy_cable(lab, program):
    lost = int(lab.model.ask("port 0.1")["lost"]) + int(lab.model.ask("port 1.1")["lost"])
    command = f"{program} -F -n 300 -u 10"
    server = lab.nodes[1].start(command)
    lab.nodes[1].run("until ss -ltn | grep -q :18515; do sleep 0.2; done")
    for port in "0.1", "1.1":
        lab.model.ask(f"loss {port} percent 2")
    lab.run(f"{command} 192.0.2.2")
    lab.nodes[1].wait(server)
    for port in "0.1", "1.1":
        lab.model.ask(f"loss {port} off")
        lost -= int(lab.model.ask(f"port {port}")["lost"])
    assert lost < 0
