# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The lab's own promises: statuses, clear errors, and nothing left behind."""
import os
import re
import shutil
import subprocess

import pytest

from arbel_lab import kernels, sandbox, tree
from arbel_lab.common import LabError, staged

BARE = ["run", "--no-build", "--driver", "none", "--cpus", "1"]


def descendants():
    """The processes that bear the mark of our call, whoever their parent now is."""
    return subprocess.run("grep -lzx STARTED_BY=test_lab /proc/[0-9]*/environ", shell=True,
                          capture_output=True, text=True).stdout.split()


def call(*argv, stdin=""):
    result = subprocess.run(["python3", "-m", "arbel_lab.inside", *argv], input=stdin, text=True,
                            capture_output=True, timeout=600,
                            env={**os.environ, "STARTED_BY": "test_lab"})
    assert descendants() == []
    return result


def test_streams_arguments_and_status_pass_through():
    text = "a line\n" * 3000
    result = call(*BARE, "--chip", "Sinai", "--", "sh", "-c",
                  'cat; echo "$1"; echo aside >/dev/stderr; exit 7', "-", "$(id) 'x';", stdin=text)
    assert (result.returncode, result.stdout) == (7, text + "$(id) 'x';\n")
    assert result.stderr.endswith("aside\n")


@pytest.mark.parametrize("options,command,status,message", [
    ([], "echo c >/proc/sysrq-trigger", 125, "node 1 died in"),
    ([], "echo '<4>WARNING: on purpose' >/dev/kmsg", 125, "WARNING: on purpose"),
    (["--timeout", "1"], "sleep 100", 124, "its console ends"),
])
def test_trouble_fails_the_run(options, command, status, message):
    result = call(*BARE, *options, "--", "sh", "-c", command)
    assert result.returncode == status
    assert message in result.stderr


@pytest.mark.parametrize("argv,message", [
    (["run", "--param", "novalue"], "is not NAME=VALUE"),
    (["run", "--cpus", "0"], "is not a number from 1 to 64"),
    (["run", "--nodes", "1", "--peer", "true"], "need two nodes"),
    (["run", "--pcap-mib", "0"], "is not a number from 1 to"),
    (["run", "--env", "A-B=1"], "is not a variable's NAME"),
    (["run", "--env", "UNSET"], "--env UNSET: that variable is not set"),
    (["run", "--package=-y"], "is not the name of one Debian package"),
    (["exec", "--package", "gcc-"], "is not the name of one Debian package"),
    (["run", "--kernel", "16k"], "needs --arch arm64"),
    (["run", "--arch", "arm64", "--kernel", "debug"], "for arm64 are stable and 16k"),
    (["run", "--peer-arch", "arm64", "--iommu"], "needs --arch amd64"),
    (["exec", "--no-build", "--", "no-such-tool"], "the sysroot has no no-such-tool"),
])
def test_bad_input_is_named(argv, message):
    result = call(*argv)
    assert result.returncode and message in result.stderr.splitlines()[-1]


def test_a_trace_or_capture_is_a_file_on_the_host(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old").write_text("kept until the model starts")
    for name in "new", str(tmp_path / "new"), "/share/new":
        assert sandbox.host_file("trace", name, tmp_path) == tmp_path / "new"
    assert sandbox.host_file("trace", "old", None).read_text()
    with pytest.raises(LabError, match="--pcap: cannot write no/file: No such file"):
        sandbox.host_file("pcap", "no/file", None)


def as_built_by_hand(folder):
    """Lays the debug kernel out as its own build left it."""
    kernel = kernels.find("debug")
    modules = kernel.module_root / "lib/modules" / kernel.release
    shutil.copytree(kernel.kdir, folder, symlinks=True)
    shutil.copytree(modules / "kernel", folder, dirs_exist_ok=True)
    shutil.copy(modules / "modules.builtin", folder)
    (folder / "modules.order").write_text(
        re.sub("(?m)^kernel/", "", (modules / "modules.order").read_text()))
    (folder / tree.IMAGE).parent.mkdir(exist_ok=True)
    shutil.copy(kernel.image, folder / tree.IMAGE)


def test_what_a_kernel_tree_lacks_is_named(tmp_path):
    def refuses(message, *needed):
        with pytest.raises(LabError, match=message):
            tree.mounts(str(tmp_path), needed)

    refuses("nor a folder with a .config")
    config = (kernels.find("stable").kdir / ".config").read_text()
    (tmp_path / ".config").write_text(re.sub("CONFIG_9P_FS=.", "# CONFIG_9P_FS is not set", config))
    refuses("lacks CONFIG_9P_FS, CONFIG_OTHER;", "OTHER")
    (tmp_path / ".config").write_text(config + "CONFIG_MODULE_SIG_FORCE=y\n")
    refuses("would refuse our unsigned module")
    (tmp_path / ".config").write_text(config)
    refuses("has no arch/x86/boot/bzImage; run make")


@pytest.mark.long
def test_a_kernel_tree_with_its_source_apart_boots(tmp_path):
    as_built_by_hand(tmp_path / "objects")
    as_built_by_hand(tmp_path / "source")
    (tmp_path / "objects/Makefile").write_text("include /only/on/the/host/Makefile\n")
    (tmp_path / "objects/source").symlink_to(tmp_path / "source")
    # The host's half of the command would bind these.
    for mount, path in tree.mounts(str(tmp_path / "objects")).items():
        shutil.copytree(path, mount, symlinks=True)
    try:
        result = call("run", "--kernel", "./objects", "--", "sh", "-c", "uname -r; lab-stack")
    finally:
        shutil.rmtree(tree.MOUNT)
    assert result.stdout.startswith(f"{kernels.find('debug').release}\nmthca0 ib_arbel"), result


def test_an_interrupted_set_up_leaves_no_cache(tmp_path):
    with pytest.raises(KeyboardInterrupt), staged(tmp_path / "kernel") as out:
        (out / "half").touch()
        raise KeyboardInterrupt
    assert not (tmp_path / "kernel").exists()
    with staged(tmp_path / "kernel") as out:
        (out / "whole").touch()
    assert [file.name for file in (tmp_path / "kernel").iterdir()] == ["whole"]
