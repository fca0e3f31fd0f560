# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The lab's own promises: statuses, clear errors, and nothing left behind."""
import os
import subprocess

import pytest

from arbel_lab import sandbox
from arbel_lab.common import LabError, staged

BARE = ["run", "--no-build", "--driver", "none", "--cpus", "1"]


def descendants():
    """The processes that bear the mark of our call, whoever their parent now is."""
    return subprocess.run("grep -lzx STARTED_BY=test_lab /proc/[0-9]*/environ", shell=True,
                          capture_output=True, text=True).stdout.split()


def call(*argv, stdin=""):
    result = subprocess.run(["python3", "-m", "arbel_lab.inside", *argv], input=stdin, text=True,
                            capture_output=True, timeout=300,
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


def test_an_interrupted_set_up_leaves_no_cache(tmp_path):
    with pytest.raises(KeyboardInterrupt), staged(tmp_path / "kernel") as out:
        (out / "half").touch()
        raise KeyboardInterrupt
    assert not (tmp_path / "kernel").exists()
    with staged(tmp_path / "kernel") as out:
        (out / "whole").touch()
    assert [file.name for file in (tmp_path / "kernel").iterdir()] == ["whole"]
