# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Debian's iPXE, a driver written apart from Linux's, fetches a file through the model."""
import re
import subprocess

import pytest

from arbel_lab import qemu

SCRIPT = """#!ipxe
set net0/ip 192.0.2.2
set net0/netmask 255.255.255.0
ifopen net0
# The link can be up well before the server's IPoIB is.
:retry
iflinkwait --timeout 120000 net0 && chain http://192.0.2.1/file || goto retry
ifstat
ifclose
reboot
"""


def server(driver, chip):
    return pytest.param(id=f"{driver}-{chip}", marks=[pytest.mark.lab(
        driver=driver, provider=driver, chip=chip, nodes=2, peer_driver="absent", connect=False)])


@pytest.mark.long
@pytest.mark.fresh
@pytest.mark.parametrize((), [server("arbel", "arbel"), server("arbel", "sinai"),
                              server("mthca", "arbel")])
def test_ipxe_fetches_a_file_over_ipoib(lab, tmp_path):
    # Debian's iPXE has no digest command, so the file is a script that speaks every 4 KiB.
    lab.run("mkdir /tmp/www && cd /tmp/www && { echo '#!ipxe'; for i in $(seq 200); do"
            " printf '#%04095d\\necho mark=%d.\\n' 0 $i; done; } >file"
            " && busybox httpd >/dev/null 2>&1")
    (tmp_path / "script").write_text(SCRIPT)
    lab.model.ask("exceptions 1 ipxe")
    with subprocess.Popen([*qemu.machine(lab.options, lab.model, 2), "-machine", "graphics=off",
                           "-serial", "stdio", "-kernel", "/usr/lib/ipxe/ipxe.lkrn",
                           "-initrd", tmp_path / "script"],
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as ipxe:
        try:
            lab.connect()
            ipxe.wait(240)
        finally:
            ipxe.kill()
            console = ipxe.stdout.read().decode(errors="replace")
            print(console)
    assert re.findall(r"mark=(\d+)\.", console) == [str(i + 1) for i in range(200)]
