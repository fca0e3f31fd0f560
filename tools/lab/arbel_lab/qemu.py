# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""QEMU's command line for a guest, and the initramfs that it boots."""
from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from . import build, tree
from .common import BUILD, LAB
from .kernels import TREE, Kernel
from .model import Model
from .options import Options

_BOOT_MODULES = ("virtio_pci", "virtio_console", "9pnet_virtio", "9p", "overlay")

# Most of these spare an emulated CPU work, or keep a busy host from looking like a fault.
_KERNEL_ARGS = ("loglevel=5 panic=-1 oops=panic mitigations=off nokaslr "
                "cryptomgr.notests no_timer_check tsc=reliable nosoftlockup "
                "rcupdate.rcu_cpu_stall_timeout=120 rcupdate.rcu_expedited=1 "
                "rodata=off lsm=capability audit=0 net.ifnames=0 random.trust_cpu=on")


def _kvm_works() -> bool:
    """Some hosts offer a /dev/kvm with no hardware behind it, which cannot run a stock kernel."""
    return (os.access("/dev/kvm", os.R_OK | os.W_OK) and
            bool(re.search(r"\b(vmx|svm)\b", Path("/proc/cpuinfo").read_text())))


def _computer(options: Options, node: int) -> list[str]:
    if options.arch_of(node) == "arm64":
        # This CPU has pages of 16 KiB, and no pointer authentication, which is slow to emulate.
        return ["qemu-system-aarch64", "-accel", "tcg", "-cpu", "neoverse-n1",
                "-machine", "virt,gic-version=3"]
    kvm = _kvm_works() and "-icount" not in options.qemu_args
    return ["qemu-system-x86_64", "-accel", "kvm,kernel-irqchip=split" if kvm else "tcg",
            "-cpu", "host" if kvm else "Nehalem,+rdrand",
            "-machine", "q35,sata=off,smbus=off,i8042=off,smm=off"]


def machine(options: Options, model: Model, node: int) -> list[str]:
    """A computer with the node's cards, each in a hot-plug slot, and nothing to boot."""
    argv = [*_computer(options, node), "-nodefaults", "-no-user-config", "-no-reboot",
            "-display", "none", "-smp", str(options.cpus), "-m", f"{options.memory}M",
            "-object", f"memory-backend-memfd,id=ram,size={options.memory}M,share=on",
            "-machine", "memory-backend=ram"]
    if options.iommu:
        argv += ["-device", "intel-iommu,caching-mode=on"]
    for card in options.cards_of(node):
        device = card_device(model, card)
        if options.chip_of(card) == "tavor":
            # QEMU has no bridge that could pass for the card's own, so this is an ordinary one.
            slot = f"pcie-pci-bridge,id=slot{card}"
            device["addr"] = "1"
        else:
            # The card's own speed. Behind a faster port, Linux ends a bus reset by waiting for a
            # link-active bit that QEMU never sets.
            slot = f"pcie-root-port,id=slot{card},chassis={card + 1},x-speed=2_5"
        argv += ["-device", slot, "-device", json.dumps(device)]
    return argv


def card_device(model: Model, card: int) -> dict[str, object]:
    return {"driver": "vfio-user-pci", "id": f"card{card}", "bus": f"slot{card}",
            "socket": {"type": "unix", "path": str(model.socket(card))}}


def _place(options: Options, function: int) -> str:
    """Linux resets a virtio device at a suspend, unless it is behind a port and says not to."""
    return (f",bus=virtio,addr=0.{function},multifunction=on,x-pcie-pm-no-soft-reset=on"
            if options.suspends else "")


def linux(options: Options, kernel: Kernel, node: int) -> list[str]:
    """What boots the sysroot on a machine()."""
    args = [_KERNEL_ARGS, f"lab_name=node{node}", *options.kernel_args]
    # ib_mthca hands ib_core a region from kmalloc(), and crashes unless that memory is zeroed.
    args.insert(1, f"init_on_alloc={int(options.driver_of(node) != 'arbel')}")
    folders = {"sysroot": f"{kernel.root},readonly=on", "cache": "/cache,readonly=on",
               "checkout": "/src"}
    if options.arch_of(node) == "arm64":
        args += ["console=ttyAMA0", f"lab_build={build.ARM64}"]
    else:
        args.append("console=ttyS0 pci=lastbus=8 i8042.noaux i8042.nokbd")
    if options.kernel_of(node) == TREE:
        folders["tree"] = f"{tree.MOUNT},readonly=on"
        args.append(f"lab_tree={tree.MOUNT}")
    if options.share:
        folders["share"] = options.share
        args.append("lab_share=1")
    if kernel.module_root != Path("/"):
        args.append(f"lab_modules={kernel.module_root}")
    if options.intx:
        args.append("pci=nomsi")
    if options.iommu:
        args.append("intel_iommu=on iommu.strict=1")
    argv = ["-kernel", str(kernel.image), "-initrd", str(_initramfs(kernel)),
            "-append", " ".join(args)]
    if options.suspends:
        argv += ["-device", "pcie-root-port,id=virtio,chassis=16"]
    for function, (tag, path) in enumerate(folders.items(), 1):
        argv += ["-fsdev", f"local,id={tag},security_model=none,multidevs=remap,path={path}",
                 "-device", f"virtio-9p-pci,fsdev={tag},mount_tag={tag}{_place(options, function)}"]
    argv += ["-device", f"virtio-serial-pci,max_ports=4{_place(options, 0)}"]
    return [*argv, *options.qemu_args]


def _initramfs(kernel: Kernel) -> Path:
    archive = BUILD / f"initramfs-{kernel.name}-{kernel.release}"
    init = LAB / "guest/init"
    if archive.exists() and archive.stat().st_mtime > max(init.stat().st_mtime,
                                                          kernel.image.stat().st_mtime):
        return archive
    plan = subprocess.check_output(["modprobe", "-a", "--show-depends", "-d", kernel.module_root,
                                    "-S", kernel.release, *_BOOT_MODULES], text=True)
    with tempfile.TemporaryDirectory(dir=BUILD) as work:
        root = Path(work, "root")
        (root / "modules").mkdir(parents=True)
        shutil.copy(kernel.root / "usr/bin/busybox", root)
        shutil.copy(init, root)
        for order, module in enumerate(dict.fromkeys(re.findall(r"^insmod (\S+)", plan, re.M))):
            (root / f"modules/{order:02}.ko").write_bytes(
                subprocess.check_output(["bsdcat", module]))
        subprocess.run(["bsdtar", "--format=newc", "-cf", "../archive", "."], cwd=root, check=True)
        Path(work, "archive").rename(archive)
    return archive
