#!/usr/bin/env python3
"""Runs the examples that use ranks. Usage: ranks_test.py FOLDER MPIEXEC"""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

FOLDER, LAUNCHER = Path(sys.argv[1]).resolve(), sys.argv[2]
PATIENCE = int(os.environ.get("LACUNA_TEST_PATIENCE", 1))
# Heat's are from the table in C. Rúa Álvarez's thesis (2007), and transport's from NumPy.
HEAT = ["3.5243e-05", "8.8097e-06"]
TRANSPORT = ["1.7998e-03", "9.1315e-04", "4.6017e-04", "2.3104e-04"]


def run(ranks, program, *words):
    command = [LAUNCHER, "-n", str(ranks), FOLDER / program, *words]
    env = {**os.environ, "OMP_NUM_THREADS": "1"}
    return subprocess.run(command, env=env, timeout=60 * PATIENCE, encoding="utf-8", capture_output=True, check=False)


class Examples(unittest.TestCase):
    def rows(self, ranks, program, *words):
        done = run(ranks, program, *words)
        self.assertEqual(done.returncode, 0, done.stderr)
        return [line.split() for line in done.stdout.splitlines()]

    def check_study(self, ranks, program, policy, largest, errors, order):
        table = self.rows(ranks, program, policy, largest)[1:-1]
        self.assertEqual([row[2] for row in table], errors)
        for row in table[1:]:
            self.assertAlmostEqual(float(row[3]), order, delta=0.03)

    def test_heat_is_of_second_order_and_hottest_in_the_middle(self):
        for ranks, policy in (1, "overlap"), (2, "shared"), (3, "overlap"):
            self.check_study(ranks, "heat", policy, "160", HEAT, 2)
        cells = [cell.attrib for cell in ElementTree.parse("heat.svg").findall("{*}g/{*}rect")]
        hottest = max(cells, key=lambda cell: int(cell["fill"][4:].split(",")[0]))
        self.assertLessEqual({hottest["x"], hottest["y"]}, {"31", "32"})

    def test_transport_is_of_first_order(self):
        self.check_study(4, "transport", "overlap", "320", TRANSPORT, 1)

    def test_every_policy_is_compared_and_gives_the_same_transport(self):
        table = self.rows(2, "compare_policies", "gallery:poisson5:10")[2:]
        sent = {row[0].rstrip(":"): int(row[-3]) for row in table}
        self.assertEqual((sent["overlap"], sent["allgather"]), (2 * 10 * 8, 100 * 8))
        self.assertEqual({float(row[-1]) for row in table}, {0})
        for policy in sent:
            with self.subTest(policy):
                self.check_study(2, "transport", policy, "40", TRANSPORT[:1], 1)

    def test_the_ring_product_is_timed_at_each_order(self):
        for ranks, policy in (2, "overlap"), (3, "shared"):
            table = self.rows(ranks, "ring_multiply", policy, "32")[1:]
            self.assertEqual([row[0] for row in table], ["4", "8", "16", "32"])
            for _, one, ring, speedup, _ in table:
                self.assertAlmostEqual(float(speedup), float(one) / float(ring), delta=0.01 + float(speedup) / 500)

    def test_gauss_seidel_is_the_same_on_any_ranks(self):
        alone, together = ([float(row[-1]) for row in self.rows(n, "distributed_sweep", "20")[:-1]] for n in (1, 3))
        self.assertEqual(together, alone)
        self.assertLess(alone[-1], 0.6 * alone[0])

    def test_the_beam_bends_as_theory_says_in_few_iterations(self):
        for ranks in 1, 3:
            for _, iterations, found, theory in self.rows(ranks, "elasticity", "6")[-3:]:
                self.assertLess(int(iterations), 40)
                self.assertAlmostEqual(float(found) / float(theory), 1, delta=0.03)

    def test_newton_converges_with_few_linear_iterations(self):
        for ranks in 1, 3:
            last = self.rows(ranks, "reservoir", "16")[-1]
            self.assertLess(float(last[1]), 1e-9)
            self.assertLess(int(last[2]), 10)

    def test_a_file_is_compared(self):
        Path("a.mtx").write_text("%%MatrixMarket matrix coordinate real general\n2 3 2\n1 3 1\n2 1 2\n")
        self.assertEqual(self.rows(1, "compare_policies", "a.mtx")[0][:4], ["2", "x", "3,", "2"])

    def test_mistakes_are_named_once(self):
        for words, cause in [
            (["heat", "pigeon"], "unknown communication policy 'pigeon'"),
            (["heat", "overlap", "many"], "usage"),
            (["transport", "ring", "40", "no/folder.svg"], "no/folder.svg: cannot write"),
            (["ring_multiply", "allgather"], "unknown policy for a ring of blocks 'allgather'"),
            (["compare_policies", "missing.mtx"], "missing.mtx"),
        ]:
            done = run(2, *words)
            self.assertEqual((done.returncode, done.stderr.count(cause)), (2, 1), done.stderr)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        outcome = unittest.main(argv=sys.argv[:1], exit=False).result
    failed = len(outcome.failures) + len(outcome.errors)
    print(f"test cases: {outcome.testsRun - failed} passed, {failed} failed")
    sys.exit(1 if failed else 0)
