# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Fixtures that build what an owner installs, and the places in which to install it.

Compiling happens in a writable copy of the sysroot. Guests install the results under udev and
systemd.
"""
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from arbel_lab import kernels
from arbel_lab.common import TOP, locked
from arbel_lab.sandbox import SYSTEM_PATH

SHARE = Path("/tmp/install")    # /share in the copy of the sysroot, and in guests
CARD = "/sys/bus/pci/devices/0000:01:00.0"
PACKAGES = "arbel-dkms arbel-provider arbelctl arbel-model libarbel-dispatch1 libarbel-dispatch-dev"
KEEP_OUT = re.search(r"add\s+`(\S+)`\s+to the kernel's", (TOP / "README.md").read_text())[1]
STOCK_GUEST = pytest.mark.lab(driver="none", share=str(SHARE))


def shell(command, **options):
    result = subprocess.run(command, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                            stdin=subprocess.DEVNULL, shell=isinstance(command, str), **options)
    assert result.returncode == 0, result.stdout[-6000:]
    return result.stdout


class System:
    """The sysroot under an overlay, with an empty /sys: nothing in it can reach a device."""

    def __init__(self):
        self.home = Path(tempfile.mkdtemp())
        for name in "changes", "work", "root":
            (self.home / name).mkdir()
        self.add_program("uname", f'[ "$*" != -r ] || exec echo {kernels.find("stable").release}\n'
                         'exec /usr/bin/uname "$@"')

    def add_program(self, name, script):
        path = self.home / "changes/usr/local/bin" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)

    def install(self, debs):
        """Returns what dpkg says. No initramfs is made."""
        self.add_program("update-initramfs", 'echo "update-initramfs $*"')
        return self.run(f"""rm -f /var/lib/man-db/auto-update
            dpkg -i {debs}/*.deb || ! tail -n 30 /var/lib/dkms/arbel/*/build/make.log""")

    def run(self, command):
        enter = f"""set -e; cd {self.home}
            mount -t overlay overlay root \\
                -o userxattr,lowerdir=/cache/sysroot,upperdir=changes,workdir=work
            for folder in dev proc cache; do mount --rbind /$folder root/$folder; done
            mount --bind {SHARE} root/share
            exec chroot root sh -ec "cd /share; $0" """
        return shell(["unshare", "--map-root-user", "--mount", "sh", "-c", enter, command], env={
            "PATH": f"/usr/lib/ccache:{SYSTEM_PATH}", "HOME": "/tmp", "LANG": "C.UTF-8",
            "CCACHE_DIR": os.environ["CCACHE_DIR"]})


def once(name, work):
    """Of all pytest's workers, the first to ask does the work, and the others wait for it."""
    done = SHARE / f"{name}.done"
    with locked(done.with_suffix(".lock")):
        if not done.exists():
            work()
            done.touch()


def clone_and_make(origin, folder, goal):
    def make():
        System().run(f"git clone -q {origin} {folder}; make -j$(nproc) -C {folder} {goal}")
        assert shell("git status --porcelain", cwd=SHARE / folder) == ""
    once(folder, make)
    return f"/share/{folder}"


@pytest.fixture(scope="session")
def origin():
    """A repository of the checkout as it stands."""
    def commit():
        shutil.copytree(TOP, SHARE / "origin", symlinks=True,
                        ignore=lambda folder, _: ["build", ".git"] if Path(folder) == TOP else [])
        shell("git init -q && git add . && git -c user.name=test -c user.email= commit -qm all",
              cwd=SHARE / "origin")
    once("origin", commit)
    return "file:///share/origin"


@pytest.fixture(scope="session")
def built(origin):
    return clone_and_make(origin, "clone", "all")


@pytest.fixture(scope="session")
def debs(origin):
    return clone_and_make(origin, "packaged", "deb") + "/build/deb"


@pytest.fixture(scope="session")
def rpms(origin):
    return clone_and_make(origin, "for-rpm", "rpm") + "/build/rpm"


@pytest.fixture(scope="session")
def installed(debs):
    """A system with Debian's packages, and with the headers of the stable kernel alone."""
    system = System()
    system.run("cd /lib/modules; for other in *; do "
               "[ $other = $(uname -r) ] || rm -f $other/build; done")
    output = system.install(debs)
    assert "update-initramfs -u -k all" in output and KEEP_OUT in output
    return system


@pytest.fixture(scope="session")
def packages(request, debs):
    """For Host.install(): Debian's packages, with a DKMS tarball of the stable kernel's module."""
    once("tarball", lambda: request.getfixturevalue("installed").run("""\
        version=$(dpkg-query -W -f '${Version}' arbel-dkms)
        dkms mktarball arbel/$version -k $(uname -r) --archive $PWD/arbel-$version.dkms.tar.gz"""))
    return debs


class Host:
    """A guest as its owner's machine: none of the lab's settings, and udev under systemd."""

    def __init__(self, lab, node=0):
        self.lab, self.node, self.init = lab, lab.nodes[node], None
        del self.node.env["RDMAV_DRIVERS"], self.node.env["RDMA_CORE_SRC"]
        self.node.env.update(PATH=f"{SYSTEM_PATH}:{self.node.env['PATH']}",
                             SYSTEMD_IGNORE_CHROOT="1")
        lab.model.ask(f"exceptions {self.node.cards[0]} stock")
        # An emulated depmod would take minutes over all of the modules, and all of the kernels.
        self.run("""cd /lib/modules; for other in *; do
                [ $other = $(uname -r) ] || mount -t tmpfs none $other; done
            cd $(uname -r)/kernel; mkdir /tmp/few
            cp -R --parents fs/configfs drivers/infiniband/core drivers/infiniband/hw/mthca \\
                drivers/infiniband/ulp/ipoib /tmp/few
            mount --bind /tmp/few .; cd /; depmod""")
        # systemd gets only udev's and rdma-core's units, and is spared its first-boot work.
        self.run("mkdir /tmp/units; cd /usr/lib/systemd/system; cp -R systemd-udevd* rdma-* "
                 "/tmp/units; tr -d - </proc/sys/kernel/random/uuid >/etc/machine-id")

    def run(self, command):
        return self.node.run(f"set -e; cd /; {command}", 900).stdout

    def until(self, condition):
        self.run(f"for i in $(seq 300); do {condition} && exit; sleep 0.5; done; false")

    def install(self, packages):
        """DKMS takes its module from the tarball, not from the compiler. man-db skips its index."""
        self.run("install -D -t /usr/share/arbel-dkms /share/arbel-*.dkms.tar.gz; "
                 f"rm -f /var/lib/man-db/auto-update; dpkg -i {packages}/*.deb")

    def boot(self):
        """Start udev afresh, with no RDMA module loaded, and let it find the card."""
        if self.init:
            self.init.signal(signal.SIGKILL)
            self.until("! pidof systemd systemd-udevd rdma-ndd")
        self.run("rm -rf /run/systemd /run/udev; for name in ib_ipoib rdma_ucm ib_umad ib_mthca "
                 "ib_arbel; do [ ! -d /sys/module/$name ] || rmmod $name; done")
        self.init = self.node.start(
            "container=lab SYSTEMD_UNIT_PATH=/tmp/units SYSTEMD_GENERATOR_PATH=/nowhere exec "
            "unshare --pid --kill-child --mount-proc /usr/lib/systemd/systemd "
            "--unit=systemd-udevd.service $(grep -o 'net.ifnames=.' /proc/cmdline | tail -n 1)")
        self.until("udevadm control --ping 2>/dev/null")
        self.run("udevadm trigger --action=add --subsystem-match=pci --attr-match=vendor=0x15b3")
        self.until("[ -e /sys/module/ib_ipoib -a -e /dev/infiniband/umad0 -a "
                   "-e /dev/infiniband/uverbs0 -a -d /sys/module/rdma_ucm ] && "
                   "ls /sys/class/net | grep -q ^ib")

    def stack(self):
        self.run("udevadm settle")
        return re.sub("-rdmav.*", "", self.run("lab-stack")).split()

    def use_ours(self, arbelctl):
        assert self.stack() == ["mthca0", "ib_arbel", "libarbel"]
        assert self.run("command -v arbelctl").strip() == arbelctl
        self.run("lab-connect")
        card = json.loads(self.run("arbelctl status --json"))["cards"][0]
        assert (card["driver"], card["provider"], card["troubles"]) == ("ib_arbel", "libarbel", [])
        self.pass_traffic()

    def pass_traffic(self):
        # lab-perftest wants the kernel's name, which udev changes on the stock driver.
        self.run("rdma dev set $(ls /sys/class/infiniband) name mthca0")
        self.run("lab-connect")
        assert "BW average" in self.run("lab-perftest ib_write_bw -n 100")
        self.run("pkill -9 opensm; ip link set ib0 down")
        self.until("! pidof opensm")

    def use_stock(self):
        assert self.stack()[1] == "ib_mthca"
        self.pass_traffic()

    def expect_stock(self):
        assert self.stack() == ["ibp1s0", "ib_mthca", "libmthca"]
        assert self.node.run("ibv_devinfo").stderr == ""
