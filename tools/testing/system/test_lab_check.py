# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What "make check-all" shows and saves before it has ended."""
import json
import re
import subprocess

from arbel_lab.common import TOP

# The real conftest.py, less the place of the timings.
CONFTEST = f"""
import pathlib, schedule
schedule.BUILD = pathlib.Path(__file__).parent
{(TOP / "tools/testing/conftest.py").read_text()}
"""


def test_progress_and_timings_do_not_wait_for_the_end(tmp_path):
    (tmp_path / "conftest.py").write_text(CONFTEST)
    (tmp_path / "test_a.py").write_text("def test_wrong(): assert 6 * 7 == 41")
    (tmp_path / "test_b.py").write_text(
        "import signal\ndef test_right(): pass\ndef test_stuck(): signal.pause()")
    done, stuck = (f"{tmp_path.name}/test_{name}.py" for name in "ab")
    timings = tmp_path / "seconds-all.json"
    timings.write_text(json.dumps({done: 2000, stuck: 1000}))

    shown = ""
    with subprocess.Popen(["timeout", "120", "pytest", "--all", "-q", "--dist=loadgroup", "-n1",
                           "-o", f"pythonpath={TOP}/tools/testing/lib", "--rootdir=.", "."],
                          cwd=tmp_path, stdout=subprocess.PIPE, text=True) as run:
        for line in run.stdout:
            shown += line
            if "test_stuck" in line:
                break
        run.terminate()     # timeout passes it on to the worker too
    assert re.search(r"0/3 FAILED +test_a.py::test_wrong\n.*== 41.*"
                     r"2/3 passed +test_b.py::test_right \(\d+ s\)\n.*"
                     r"2/3 started test_b.py::test_stuck\n$", shown, re.S), shown
    saved = json.loads(timings.read_text())
    assert saved[done] < 2000 and saved[stuck] == 1000
