# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""In a guest: runs rdma-core's pyverbs suite from a folder, and prints "OUTCOME NAME" lines.

run.py FOLDER
"""
import os
import random
import sys
import unittest

folder = sys.argv[1]
sys.path[:0] = [folder, os.path.join(folder, "tests")]
sys.argv[1:] = ["--dev", "mthca0"]
suite_package = __import__("tests")
suite_package.parser.parse_args()


class Result(unittest.TestResult):
    def startTest(self, test):
        # Some cases draw the features that they ask for, and would pass or skip by chance.
        random.seed(test.id())

    def addSuccess(self, test):
        print("pass", test.id(), flush=True)

    def addSkip(self, test, reason):
        print("skip", test.id(), reason.splitlines()[:1], flush=True)

    def addError(self, test, err):
        print("fail", test.id(), flush=True)
        print(test.id(), self._exc_info_to_string(err, test), file=sys.stderr)

    addFailure = addError


unittest.defaultTestLoader.loadTestsFromModule(suite_package).run(Result())
