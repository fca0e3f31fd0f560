# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A made-up machine for arbelctl."""
import json
import os
import shutil
import subprocess

from reports import troubles

CARD = "0000:01:00.0"
FOLDER = f"bus/pci/devices/{CARD}"


class Machine:
    """A /sys with no live device behind it, and programs that answer as told."""

    def __init__(self, root):
        self.root = root
        self.program("modinfo", "echo")
        self.program("pidof", "exit 1")
        self.program("dmesg", "exit 1")
        # The real one reads the options, and may do nothing else.
        self.write("modprobe.d/owner.conf", "")
        self.program("modprobe", f'[ "$*" = --showconfig ] && exec {shutil.which("modprobe")} '
                                 f"--config {root}/modprobe.d --showconfig")

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text, encoding="latin-1")

    def attributes(self, folder, **values):
        for name, value in values.items():
            self.write(f"{folder}/{name}", f"{value}\n")

    def program(self, name, script):
        self.write(f"bin/{name}", f"#!/bin/sh\n{script}\n")
        (self.root / "bin" / name).chmod(0o755)

    def log(self, *lines):
        """Each line is a level, a card's address and what ib_arbel says of it."""
        self.write("log", "".join(f"<{level}>[    1.000000] ib_arbel {address}: {text}\n"
                                  for level, address, text in lines))
        self.program("dmesg", f"cat {self.root}/log")

    def add(self, address, device, driver=None, name=None, firmware="5.3.0", vendor=0x15b3,
            **attributes):
        card = f"bus/pci/devices/{address}"
        self.attributes(card, modalias=f"pci:v{vendor:08X}d{device:08X}sv0", **attributes)
        if driver:
            self.write(f"bus/pci/drivers/{driver}/bind", "")
            (self.root / card / "driver").symlink_to(f"../../drivers/{driver}")
        if name:
            (self.root / card / "infiniband" / name).mkdir(parents=True)
            self.attributes(f"class/infiniband/{name}", fw_ver=firmware, board_id="MT_0150000001",
                            node_guid="0002:c902:00ab:cde0")

    def port(self, name, number, state, lid=0, is_sm=False):
        folder = f"class/infiniband/{name}/ports/{number}"
        self.attributes(folder, state=state, rate="10 Gb/sec (4X SDR)", lid=hex(lid),
                        sm_lid=hex(bool(lid)), cap_mask=hex(0x02510a68 | 2 * is_sm))
        self.write(f"{folder}/gids/0", f"fe80:0000:0000:0000:0002:c902:00ab:cde{number}\n")

    def interface(self, name, index, link=None, card=None, port=1, kind=32, up=True, carrier=1):
        self.attributes(f"class/net/{name}", ifindex=index, iflink=link or index, type=kind,
                        dev_port=port - 1, flags=hex(0x1002 | up), carrier=carrier)
        if card:
            (self.root / f"bus/pci/devices/{card}/net/{name}").mkdir(parents=True)

    def run(self, *arguments, under=()):
        return subprocess.run(
            [*under, "arbelctl", *arguments], capture_output=True, text=True, cwd=self.root,
            env={"SYSFS_PATH": str(self.root), "PATH": f"{self.root}/bin:{os.environ['PATH']}",
                 "TZ": "UTC"})

    def cards(self, *arguments):
        return json.loads(self.run("status", "--json", *arguments).stdout)["cards"]

    def troubles(self):
        return troubles(self.cards()[0])
