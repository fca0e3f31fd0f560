# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs the cases of the module ib_cq_test, through its file in debugfs."""
import functools

FILE = "/sys/kernel/debug/ib_cq_test"


@functools.cache
def load_module(node):
    node.run(f"test -e {FILE} || insmod $ARBEL_LAB_MODULES/ib_cq_test.ko")


class Cases:
    def __init__(self, lab):
        self.model = lab.model
        self.node = lab.nodes[0]
        self.undo = []
        load_module(self.node)

    def _tell(self, command, wanted):
        reply = self.node.run(f"echo {command} >{FILE} && read -r r <{FILE} && echo $r").stdout
        assert reply.split()[0] == wanted, reply
        return dict(note.split("=") for note in reply.split()[1:])

    def run(self, case, number=0, context="direct", until="pass", consumer=""):
        return self._tell(f"{case} {context} {number} {consumer}", until)

    def go(self, until="pass"):
        self._tell("go", until)

    def switch(self, **switches):
        for name, value in switches.items():
            self.undo.append(f"set 0 {name} {self.model.ask(f'get 0 {name}')[name]}")
            self.model.ask(f"set 0 {name} {value}")

    def cqs(self):
        return set(self.model.ask("cqs 0")["cqns"].split(","))

    def spoil_an_entry(self, field, value, completions):
        """Runs bad_entry up to its last pause, and returns the number of its CQ."""
        others = self.cqs()
        self.run("bad_entry", completions, until="paused")
        cqn, = (n for n in self.cqs() - others if self.model.ask(f"cq 0 {n}")["size"] == "2048")
        self.model.ask(f"fault 0 corrupt-cqe {cqn} 3 {field} {value}")
        self.go(until="paused")
        return int(cqn)

    def live(self):
        stats = self.model.ask("stats 0")
        return [stats[kind] for kind in ("cqs", "qps", "srqs", "regions")]
