#!/usr/bin/env python3
"""Runs the lacuna command as a user would. Usage: command_test.py LACUNA MPIEXEC [PATTERN...]"""

import gzip
import json
import math
import os
import pty
import random
import struct
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path
from xml.etree import ElementTree

from reference import Matrix, column, default_rhs, dense, grid, parse, product, read
from reference import relative_residual, text_of

PROGRAM, LAUNCHER = os.path.abspath(sys.argv[1]), sys.argv[2]
PATIENCE = int(os.environ.get("LACUNA_TEST_PATIENCE", 1))
BANNER = "%%MatrixMarket matrix coordinate real general\n"
FORMATS = "coo csr csc bcsr bcsr2 bcsr3 diag sell symmetric symmetric-diag".split()
SYMMETRIC = grid(7, diagonal=4.1, lower=-0.9, upper=-0.9)
UNSYMMETRIC = grid(7, diagonal=4.3, lower=-1.3, upper=-0.7)
WITH_RIGHT_HAND_SIDE = "Title\n4 1 1 1 1\nRUA 2 2 2 0\n(9I5) (9I5) (4E9.1) (4E9.1)\nF 1\n1 2 3\n1 2\n2. 4.\n6. 2.\n"


def save(name, content, layout="coordinate"):
    Path(name).write_text(content if isinstance(content, str) else text_of(content, layout), encoding="utf-8")
    return name


def launch(*words, ranks=1, env=None, **streams):
    start = [] if ranks == 1 else [LAUNCHER, "-n", str(ranks)]
    streams = {"input": "", "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
    env = {**os.environ, "OMP_NUM_THREADS": "1", **(env or {})}
    return subprocess.run([*start, *words], env=env, timeout=30 * PATIENCE, encoding="utf-8", check=False, **streams)


def small_integers(rows, cols, density=1.0, imaginary=0):
    """Products of these are exact in any order."""
    draw = random.Random(rows * 100 + cols)
    places = [(i, j) for i in range(rows) for j in range(cols) if draw.random() < density]
    return Matrix(rows, cols, {p: draw.randint(1, 9) + imaginary * draw.randint(1, 9) for p in places})


def without_zeros(a):
    return a._replace(entries={place: value for place, value in a.entries.items() if value})


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)

    def lacuna(self, *words, code=0, **how):
        done = launch(PROGRAM, *words, **how)
        self.assertEqual(done.returncode, code, (words, done.stdout, done.stderr))
        return done

    def report(self, *words, **how):
        return json.loads(self.lacuna(*words, "--json", **how).stdout, parse_constant=self.fail)

    def refused(self, words, *causes, **how):
        done = self.lacuna(*words, code=2, **how)
        self.assertFalse(done.stdout)
        self.assertEqual(done.stderr.count("lacuna: "), 1, done.stderr)
        for cause in causes:
            self.assertIn(cause, done.stderr)


class Solve(Case):
    def solved(self, a, *words, b=None, name=None, rtol=1e-8, ranks=1, **how):
        name = name or save("a.mtx", a)
        report = self.report("solve", name, *words, "--output", "x.mtx", ranks=ranks, **how)
        residual = relative_residual(a, read("x.mtx"), b or default_rhs(a))
        self.assertEqual((report["status"], report["ranks"]), ("converged", ranks))
        self.assertLess(residual, 1.01 * rtol, words)
        self.assertAlmostEqual(report["relative_residual"], residual, delta=rtol / 100)
        self.assertGreater(min(report["setup_seconds"], report["solve_seconds"]), 0)
        return report

    def test_defaults_on_one_to_three_ranks(self):
        for ranks in (1, 2, 3):
            self.assertEqual(self.solved(SYMMETRIC, ranks=ranks)["method"], "cg")
            self.solved(grid(7), name="gallery:poisson5:7", ranks=ranks)

    def test_more_ranks_than_rows(self):
        self.solved(dense([[2, -1], [-1, 2]]), ranks=3)
        self.solved(grid(1), name="gallery:poisson5:1", ranks=3)

    def test_a_file_that_is_split_between_blocks(self):
        self.solved(grid(50, diagonal=8), ranks=2)

    def test_least_squares(self):
        for ranks in 1, 3:
            path = save("tall.mtx", dense([[1, 0], [2, 0], [0, 4]]))
            report = self.report("solve", path, "--method", "lsqr", "--rhs", "ones", ranks=ranks)
            self.assertEqual(report["status"], "least_squares")
            self.assertAlmostEqual(report["residual"], 0.2**0.5)

    def test_methods_and_preconditioners(self):
        for method, precond in (("cg", "jacobi"), ("gmres", "none"), ("bicgstab", "ilu0")):
            words = ("--method", method, "--precond", precond, "--comm", "ring")
            report = self.solved(SYMMETRIC, *words, ranks=2)
            self.assertEqual((report["method"], report["precond"], report["comm"]), (method, precond, "ring"))

    def test_every_preconditioner_on_ranks(self):
        hermitian = grid(7, 4.1, -1j, 1j)
        for precond in "block_jacobi ssor dilu ic0 iluk ilut fsai".split():
            self.assertEqual(self.solved(hermitian, "--precond", precond, ranks=2)["precond"], precond)
        singular = save("singular.mtx", Matrix(4, 4, {(i, i): 1 for i in range(3)}))
        for precond in "block_jacobi ssor iluk ilut fsai".split():
            self.refused(["solve", singular, "--precond", precond], "row 3", ranks=2)

    def test_real_matrices_that_need_pivoting(self):
        folder = os.environ.get("LACUNA_MATRICES", "")
        paths = [Path(folder, name + ".mtx.gz") for name in ("west0479", "adder_dcop_05", "dw4096")]
        if not all(path.exists() for path in paths):
            self.skipTest("LACUNA_MATRICES lacks west0479, adder_dcop_05 or dw4096")
        for path in paths:
            self.assertIn(self.solved(read(path), name=path)["precond"], ("ilut", "lu"))

    def test_right_hand_sides(self):
        self.solved(UNSYMMETRIC, "--rhs", "ones", b=column([1] * 49))
        for b in (small_integers(49, 1), small_integers(49, 1, imaginary=1j)):
            self.solved(UNSYMMETRIC, "--rhs", save("b.mtx", b, "array"), b=b, ranks=2)

    def test_complex(self):
        for storage in ("f64", "f32"):
            self.solved(grid(7, 4.1 + 1j, -1.1, -0.7j), "--storage", storage, ranks=2)

    def test_narrow_storage_converges_against_the_unrounded_matrix(self):
        words = ("--format", "csr", "--rtol", "1e-12")
        sizes = [
            self.solved(UNSYMMETRIC, "--storage", storage, *words, rtol=1e-12)["bytes"]
            for storage in ("f64", "f32", "f16", "bf16")
        ]
        self.assertTrue(sizes[0] > sizes[1] > sizes[2] == sizes[3], sizes)

    def test_a_pipe(self):
        for ranks in (1, 2):
            self.solved(SYMMETRIC, name="/dev/stdin", input=text_of(SYMMETRIC, "coordinate"), ranks=ranks)

    def test_no_convergence_is_code_1_and_still_writes_x(self):
        words = ("solve", save("a.mtx", SYMMETRIC), "--max-iterations", "2", "--output", "x.mtx")
        report = self.report(*words, code=1, ranks=2)
        self.assertEqual((report["status"], report["iterations"]), ("iteration_limit", 2))
        residual = relative_residual(SYMMETRIC, read("x.mtx"), default_rhs(SYMMETRIC))
        self.assertAlmostEqual(report["relative_residual"], residual)

    def test_an_overflow_leaves_the_json_valid(self):
        report = self.report("solve", save("a.mtx", dense([[1.5e308, 1.5e308], [0, 1]])), code=1)
        self.assertEqual((report["status"], report["relative_residual"]), ("non_finite", None))

    def test_real_matrices(self):
        folder = os.environ.get("LACUNA_MATRICES")
        if not folder:
            self.skipTest("LACUNA_MATRICES is not set")
        names = ("sherman5", "orsirr_1", "add32", "bcsstk16", "nos3", "young1c")
        paths = [Path(folder, name + ".mtx.gz") for name in names]
        if not all(path.exists() for path in paths):
            self.skipTest("LACUNA_MATRICES lacks one of " + ", ".join(names))
        for k, path in enumerate(paths):
            self.solved(read(path), name=path, ranks=(2, 3, 1)[k % 3])


class Multiply(Case):
    def multiplied(self, a, b, *words, layouts=("coordinate", "array"), expected=None, ranks=1):
        files = save("a.mtx", a, layouts[0]), save("b.mtx", b, layouts[1])
        report = self.report("multiply", *files, *words, "--output", "c.mtx", ranks=ranks)
        expected = expected or product(a, b)
        layout, c = parse(Path("c.mtx").read_text(encoding="utf-8"))
        self.assertEqual(layout, layouts[1] if b.cols > 1 else "array")
        self.assertEqual(without_zeros(c), without_zeros(expected), words)
        self.assertEqual(report["ranks"], ranks)
        self.assertGreater(report["seconds_per_product"], 0)
        return report

    def test_vectors_and_columns(self):
        for ranks in (1, 2, 3):
            a, b = small_integers(11, 7, 0.4), small_integers(7, ranks)
            self.multiplied(a, b, "--repeat", "3", ranks=ranks)
        self.multiplied(small_integers(5, 7), small_integers(7, 1, 0.5), layouts=("array", "coordinate"))
        self.multiplied(small_integers(5, 7, 0.4), small_integers(7, 2, imaginary=1j), ranks=2)

    def test_formats(self):
        for name in FORMATS:
            report = self.multiplied(grid(7), small_integers(49, 1), "--format", name)
            self.assertIn(name[:3], report["format"])

    def test_storage_rounds_the_matrix(self):
        def through(code):
            return struct.unpack(code, struct.pack(code, 1.1))[0]

        rounded = {"f64": 1.1, "f32": through("f"), "f16": through("e"), "bf16": 141 / 128}
        for storage, value in rounded.items():
            for layout in ("array", "coordinate"):
                how = {"layouts": (layout, layout), "expected": dense([[value, 2 * value]])}
                self.multiplied(dense([[1.1]]), dense([[1, 2]]), "--storage", storage, **how)

    def test_sparse_times_sparse(self):
        for ranks, imaginary in ((1, 0), (2, 1j)):
            a, b = small_integers(9, 12, 0.2), small_integers(12, 8, 0.2, imaginary)
            self.multiplied(a, b, layouts=("coordinate", "coordinate"), ranks=ranks)

    def test_dense_matrices_go_round_the_ring(self):
        for ranks, comm, imaginary in ((1, "automatic", 0), (2, "overlap", 1j), (3, "ring", 0), (3, "shared", 0), (2, "window_get", 0)):
            a, b = small_integers(5, 7), small_integers(7, 4, imaginary=imaginary)
            words = ("--comm", comm, "--repeat", "2")
            report = self.multiplied(a, b, *words, layouts=("array", "array"), ranks=ranks)
            self.assertEqual(report["format"], "dense")

    def test_standard_output_holds_the_product_alone(self):
        done = self.lacuna("multiply", "gallery:poisson5:3", "ones", "--output", "/dev/stdout")
        self.assertEqual(parse(done.stdout)[1], column([2, 1, 2, 1, 0, 1, 2, 1, 2]))


class Info(Case):
    def test_counts(self):
        a = Matrix(4, 4, {(0, 0): 5, (0, 1): 1, (0, 2): 1, (1, 0): 2, (1, 1): 2, (3, 0): 7})
        report = self.report("info", save("a.mtx", a), ranks=2)
        lengths = {"min": 0, "max": 3, "mean": 1.5, "median": 1.5, "empty": 1, "histogram": [1, 1, 2]}
        expected = {
            **{"rows": 4, "cols": 4, "entries": 6, "lower_bandwidth": 3, "upper_bandwidth": 2},
            **{"per_row": lengths, "per_column": lengths},
            "symmetry": dict(pattern=False, symmetric=False, hermitian=False, skew=False, mirrored=0.5),
            "dominance": {"weak": 3, "strict": 1, "zero_diagonal": 0, "missing_diagonal": 2},
        }
        self.assertEqual({key: report[key] for key in expected}, expected)
        self.assertEqual(report["blocks"][0], {"size": 2, "blocks": 3, "strays": 0, "fill": 2})
        sizes = {each["format"]: each["bytes"] for each in report["formats"]}
        self.assertIsNone(sizes["symmetric<csr>"])
        self.assertGreater(sizes["csr"], 6 * 8)

    def test_the_choice_of_format(self):
        report = self.report("info", "gallery:reservoir4:5", ranks=3)
        self.assertEqual((report["entries"], report["format"]), (16 * (125 + 6 * 100), "bcsr<4>"))
        self.assertIn(report["reason"], self.lacuna("info", "gallery:reservoir4:5").stdout)

    def test_any_file_name_stays_text(self):
        name = os.fsencode(save('a "b"\n\\<&\udcff.mtx', SYMMETRIC))
        self.assertEqual(self.report("info", name)["matrix"], name.decode(errors="replace"))


class Convert(Case):
    def test_a_chain_through_every_format_keeps_every_bit(self):
        names = [save("a.mtx", UNSYMMETRIC), "b.petsc", "c.rua", "d.rows", "e.petsc", "f.mtx"]
        for k, (source, target) in enumerate(zip(names, names[1:])):
            report = self.report("convert", source, target, ranks=(3, 1)[k % 2])
            self.assertEqual(report["entries"], len(UNSYMMETRIC.entries))
        self.assertEqual(read("f.mtx"), UNSYMMETRIC)
        self.assertEqual(Path("b.petsc").read_bytes()[:16], struct.pack(">4i", 1211216, 49, 49, 217))

    def test_a_hermitian_matrix_on_ranks(self):
        a = dense([[2, 1 - 1j], [1 + 1j, 3]])
        self.lacuna("convert", save("a.mtx", a), "b.mtx", "--symmetry", "hermitian")
        self.assertIn("hermitian\n2 2 3\n", Path("b.mtx").read_text(encoding="utf-8"))
        self.lacuna("convert", "b.mtx", "c.petsc", ranks=3)
        self.assertEqual(Path("c.petsc").read_bytes()[-64:], struct.pack(">8d", 2, 0, 1, -1, 1, 1, 3, 0))

    def test_the_symmetry_the_field_and_the_layout_are_kept(self):
        for kind, body in (("coordinate pattern symmetric", "2 2 1\n2 1\n"), ("array integer general", "1 2\n3\n4\n")):
            file = f"%%MatrixMarket matrix {kind}\n{body}"
            self.assertEqual(self.lacuna("convert", "-", "-", input=file).stdout, file)
        twice = save("a.mtx", "%%MatrixMarket matrix coordinate pattern symmetric\n2 2 2\n2 1\n2 1\n")
        self.assertEqual(self.lacuna("convert", twice, "-", "--symmetry", "general").stdout, BANNER + "2 2 2\n1 2 2\n2 1 2\n")
        self.assertIn("A = sparse(", self.lacuna("convert", twice, "-", "--to", "matlab").stdout)

    def test_parts_are_written_merged_and_solved(self):
        self.lacuna("convert", save("a.mtx", UNSYMMETRIC), "p.rows", "--split", "3")
        self.assertEqual(Path("p-2.rows").read_text(encoding="utf-8").split()[:6], "49 49 3 17 16 16".split())
        self.refused(["info", "p.rows"], "--merge")
        self.lacuna("convert", "p.rows", "b.mtx", "--merge", ranks=2)
        self.assertEqual(read("b.mtx"), UNSYMMETRIC)
        self.lacuna("solve", "p.rows", "--merge", "--output", "x.petsc", ranks=3)
        x = column(struct.unpack(">49d", Path("x.petsc").read_bytes()[8:]))
        self.assertLess(relative_residual(UNSYMMETRIC, x, default_rhs(UNSYMMETRIC)), 1e-8)

    def test_right_hand_sides_in_the_file_of_a_matrix(self):
        a = save("a.rua", WITH_RIGHT_HAND_SIDE)
        self.assertIn("--rhs-output", self.lacuna("convert", a, "a.mtx").stdout)
        self.lacuna("convert", a, "a.mtx", "--rhs-output", "b.mtx")
        self.assertEqual(read("b.mtx"), column([6, 2]))
        self.lacuna("solve", a, "--rhs", a, "--output", "x.mtx", ranks=2)
        self.assertLess(relative_residual(read("a.mtx"), read("x.mtx"), column([6, 2])), 1e-8)

    def test_what_cannot_be_written_is_refused(self):
        a, z = save("a.mtx", UNSYMMETRIC), save("z.mtx", dense([[1j]]))
        self.refused(["convert", a, "a.npz"], "--to")
        self.refused(["convert", a, "a.rsa"], "not symmetric")
        self.refused(["convert", z, "z.rows", "--split", "2"], "real values only", ranks=3)
        self.refused(["convert", a, "b.mtx", "--split", "2"], "row text")
        self.refused(["convert", a, "b.mtx", "--rhs-output", "c.mtx"], "no right-hand side")
        self.refused(["spy", a, "b.mtx"], ".svg")
        self.assertEqual(sorted(os.listdir()), [a, z])

    def test_a_symmetry_is_checked_in_every_format(self):
        good = save("good.mtx", SYMMETRIC)
        bad = save("a.mtx", UNSYMMETRIC), save("array.mtx", dense([[1, 2], [3, 4]]), "array")
        for words, ranks in ((["b.petsc"], 2), (["b.rows"], 1), (["b.m"], 1), (["b.rows", "--split", "2"], 1)):
            for name in bad:
                self.refused(["convert", name, *words, "--symmetry", "symmetric"], "not symmetric", ranks=ranks)
            self.lacuna("convert", good, *words, "--symmetry", "symmetric", ranks=ranks)

    def test_integers_that_a_double_may_round_are_refused(self):
        start = "%%MatrixMarket matrix coordinate integer general\n1 1 1\n1 1 "
        self.assertEqual(self.lacuna("convert", "-", "-", input=f"{start}{2**53 - 1}\n").stdout, f"{start}{2**53 - 1}\n")
        for name, ranks in (("b.mtx", 1), ("b.petsc", 2)):
            self.refused(["convert", save("a.mtx", f"{start}{-(2**53) - 1}\n"), name], "2^53", ranks=ranks)

    def test_a_zero_on_a_skew_symmetric_diagonal_is_kept(self):
        start = "%%MatrixMarket matrix coordinate real skew-symmetric\n"
        kept = self.lacuna("convert", "-", "-", input=start + "2 2 2\n1 1 0\n2 1 4\n").stdout
        self.assertEqual(kept, BANNER + "2 2 3\n1 1 0\n1 2 -4\n2 1 4\n")
        self.assertIn(start, self.lacuna("convert", "-", "-", input=start + "2 2 1\n2 1 4\n").stdout)

    def test_plain_columns_are_not_taken_for_row_text(self):
        a = save("a.mtx", dense([[1, 0, 0], [0, 1, 0], [0, 0, 1]]))
        self.refused(["solve", a, "--rhs", save("b.txt", "1\n2\n3\n")], "b.txt", "plain column", "row text")
        self.refused(["solve", a, "--rhs", save("b.rows", "1\n2\n3\n")], "1 x 2, read as row text")
        self.refused(["convert", save("c.txt", "3\n5\n7\n1\n"), "c.mtx"], "ambiguous", ranks=2)
        self.lacuna("convert", save("c.rows", "3\n5\n7\n1\n"), "c.mtx")
        self.assertEqual(read("c.mtx"), column([5, 7, 1]))

    def test_gzip_on_ranks(self):
        if "zlib" not in self.lacuna("--version").stdout:
            self.skipTest("this build has no zlib")
        self.lacuna("convert", "gallery:poisson5:7", "a.petsc.gz", ranks=3)
        self.lacuna("convert", "a.petsc.gz", "a.mtx.gz", ranks=3)
        self.assertEqual(read("a.mtx.gz"), grid(7))
        Path("cut.gz").write_bytes(gzip.compress(text_of(grid(7), "coordinate").encode())[:-20])
        self.refused(["solve", "cut.gz"], "cut.gz: the gzip stream is cut off", ranks=3)


class Outputs(Case):
    def test_no_output_replaces_an_input_or_another_output(self):
        a, b = save("a.mtx", SYMMETRIC), save("b.mtx", column([1] * 49), "array")
        e = save("e.rua", WITH_RIGHT_HAND_SIDE)
        self.lacuna("convert", a, "p.rows", "--split", "2")
        os.link(a, "hard")
        os.symlink(a, "soft")
        os.symlink("new", "dangling")
        before = {path: path.exists() and path.read_bytes() for path in Path().iterdir()}
        for words in (
            ["solve", a, "--plot", a],
            ["solve", a, "--output", "./a.mtx"],
            ["solve", a, "--output", "hard"],
            ["solve", a, "--rhs", b, "--output", b],
            ["solve", a, "--output", "o.svg", "--plot", "./o.svg"],
            ["solve", a, "--output", "new", "--plot", "dangling"],
            ["solve", "p.rows", "--merge", "--output", "p-1.rows"],
            ["multiply", a, b, "--output", b],
            ["spy", a, "soft"],
            ["convert", e, "e.mtx", "--rhs-output", "e.mtx"],
            ["convert", e, "e.mtx", "--rhs-output", e],
            ["convert", "p-1.rows", "p.rows", "--split", "2"],
        ):
            self.refused(words, "is the same file as")
        self.refused(["solve", a, "--output", "soft"], "is the same file as", ranks=2)
        with open(a, "a", encoding="utf-8") as end:
            self.refused(["convert", a, "-"], "is the same file as", stdout=end)
        self.refused(["convert", e, e], "in place", "right-hand sides", ranks=2)
        self.refused(["convert", a, a, "--to", "matlab"], "in place")
        self.assertEqual({path: path.exists() and path.read_bytes() for path in Path().iterdir()}, before)
        self.assertEqual(self.lacuna("solve", a, "--output", os.devnull, "--plot", os.devnull).stderr, "")

    def test_convert_works_in_place_when_nothing_is_lost(self):
        a = save("a.mtx", UNSYMMETRIC)
        self.lacuna("convert", a, a, "--to", "petsc", ranks=2)
        self.refused(["convert", a, a], "in place", "objects")
        self.lacuna("convert", a, "p.rows", "--split", "2")
        self.lacuna("convert", "p.rows", "p.rows", "--merge", "--split", "3")
        self.lacuna("convert", "p.rows", "b.mtx", "--merge")
        self.lacuna("convert", "b.mtx", "b.mtx")
        self.assertEqual(read("b.mtx"), UNSYMMETRIC)

    def test_all_commands_refuse_the_same_misleading_names(self):
        a = save("a.mtx", dense([[2, 1], [0, 2]]))
        numbers = ["solve", a, "--output"], ["multiply", a, "ones", "--output"], ["convert", a]
        pictures = ["solve", a, "--plot"], ["spy", a]
        for words in numbers:
            for name in "x.npy", "x.csv", "x.svg":
                self.refused([*words, name], name, "--to")
        for words in pictures:
            self.refused([*words, "p.png"], "p.png", ".svg")
        self.assertEqual(os.listdir(), [a])
        for words in numbers + pictures:
            for name in "x", "x.txt", "x.out":
                self.lacuna(*words, name)
                self.assertRegex(Path(name).read_text(encoding="utf-8"), "^<svg" if words in pictures else "^%%Matrix")
        self.lacuna("solve", a, "--output", "x.csv", "--to", "matrix_market")

    def test_a_type_in_the_extension_is_obeyed_or_refused(self):
        a, s = save("a.mtx", UNSYMMETRIC), save("s.mtx", SYMMETRIC)
        for name in "b.pua", "b.cua", "b.rue":
            self.refused(["convert", a, name], "written as rua")
        self.refused(["convert", s, "b.rsa", "--symmetry", "general"], "extension says symmetric")
        self.refused(["multiply", a, a, "--output", "b.rsa"], "not symmetric")
        self.refused(["solve", a, "--output", "b.rsa"], "not square")
        self.lacuna("multiply", "gallery:poisson5:3", "gallery:poisson5:3", "--output", "b.rsa")
        self.assertIn("\nrsa ", Path("b.rsa").read_text(encoding="utf-8"))

    def test_the_summary_avoids_standard_output_under_any_name(self):
        a = save("a.mtx", UNSYMMETRIC)
        os.symlink("/dev/stdout", "link")
        for name in "/dev/fd/1", "link":
            done = self.lacuna("convert", a, name)
            self.assertEqual(done.stdout, self.lacuna("convert", a, "-").stdout)
            self.assertIn("wrote", done.stderr)


class Pictures(Case):
    NAME = 'a "b"\n<&\udcff.mtx'
    SHOWN = 'a "b"\ufffd<&\ufffd.mtx'

    def test_spy_shows_the_ranks_of_the_run_or_those_asked_for(self):
        a = save(self.NAME, UNSYMMETRIC)
        self.assertEqual(self.report("spy", a, "three.svg", ranks=3)["row_cuts"], [17, 33])
        self.lacuna("spy", a, "one.svg", "--ranks", "3", "--json")
        self.assertEqual(Path("one.svg").read_bytes(), Path("three.svg").read_bytes())
        words = [each.text for each in ElementTree.parse("one.svg").findall("{*}text")]
        self.assertEqual(words[:2], [self.SHOWN, "49 x 49, 217 entries, 3 ranks"])

    def test_the_plot_has_a_point_for_each_iteration_and_ends_below_the_tolerance(self):
        report = self.report("solve", save(self.NAME, SYMMETRIC), "--plot", "r.svg", "--precond", "none", ranks=2)
        picture = ElementTree.parse("r.svg")
        heights = [float(point.split(",")[1]) for point in picture.find("{*}polyline").get("points").split()]
        goal = float(picture.find("{*}path[@stroke-dasharray]").get("d").split()[1].partition("h")[0])
        self.assertEqual(len(heights), report["iterations"] + 1)
        self.assertTrue(heights[0] == 30 and heights[-2] <= goal <= heights[-1], (heights, goal))
        self.assertIn(self.SHOWN, [each.text for each in picture.findall("{*}text")])

    def test_the_plot_names_each_attempt_and_marks_the_true_residual(self):
        files = save("a.mtx", dense([[1, 2, 3], [4, 5, 6], [7, 8, 9]])), "--rhs", save("b.mtx", column([1, 0, 0]))
        report = self.report("solve", *files, "--plot", "r.svg", code=1)
        attempts = [line for line in report["report"].splitlines() if ", relative residual " in line]
        picture = ElementTree.parse("r.svg")
        labels = {each.text: float(each.get("y")) - 4 for each in picture.findall("{*}text")}
        self.assertGreater(len(attempts), 1)
        self.assertLessEqual(set(attempts), set(labels))
        curves = [each.get("points").split() for each in picture.findall("{*}polyline")]
        self.assertEqual((len(curves), sum(map(len, curves))), (len(attempts), report["iterations"] + 1))
        dots = [float(each.get("cy")) for each in picture.findall("{*}circle")]
        end = float(picture.find("{*}path[@stroke='black']").get("d").split()[1].partition("h")[0])
        self.assertAlmostEqual(max(dots), end, delta=0.2)
        self.assertTrue(labels["1e0"] < end < labels["1e-2"], (labels, end))

    def test_an_exact_zero_lies_below_the_scale(self):
        self.lacuna("solve", save("a.mtx", dense([[2]])), "--plot", "r.svg")
        picture = ElementTree.parse("r.svg")
        goal = float(picture.find("{*}path[@stroke-dasharray]").get("d").split()[1].partition("h")[0])
        self.assertGreater(float(picture.find("{*}polyline").get("points").split(",")[-1]), goal + 20)


class Usage(Case):
    def test_progress_shows_on_a_terminal_once_a_run_is_slow(self):
        self.assertEqual(self.lacuna("solve", "gallery:poisson5:9").stderr, "")
        self.assertEqual(self.lacuna("solve", "gallery:poisson5:9", "--progress", ranks=2).stderr.count("iteration 0,"), 1)
        os.mkfifo("slow")
        screen, terminal = pty.openpty()
        with subprocess.Popen([PROGRAM, "solve", "slow"], stdout=subprocess.DEVNULL, stderr=terminal) as child:
            with open("slow", "w", encoding="utf-8") as pipe:
                time.sleep(0.4)
                pipe.write(text_of(SYMMETRIC, "coordinate"))
        os.close(terminal)
        self.assertEqual(child.returncode, 0)
        with open(screen, "rb") as shown:
            self.assertRegex(shown.read1(), rb"\A\rreading: .*\rsolving: iteration 0.*\r\x1b\[K\Z")

    def test_help_and_version_are_printed_once(self):
        self.assertEqual(self.lacuna("--help", ranks=2).stdout.count("Examples:"), 1)
        self.assertIn("--max-iterations", self.lacuna("solve", "--help").stdout)
        self.assertRegex(self.lacuna("--version", ranks=2).stdout, r"\Alacuna \d+\.\d+.*\n\Z")

    def test_the_summary_names_the_choices(self):
        summary = self.lacuna("solve", "gallery:poisson5:20", ranks=2).stdout
        for words in ("diag:", "cg with ilu0", "converged"):
            self.assertEqual(summary.count(words), 1, summary)

    def test_common_options_go_on_either_side(self):
        words = "--json --format coo multiply gallery:mesh:99 ones --storage f32".split()
        report = json.loads(self.lacuna(*words).stdout)
        self.assertEqual((report["format"], report["storage"]), ("coo", "f32"))

    def test_bad_options(self):
        self.refused([], "command")
        self.refused(["invert", "a.mtx"], "invert")
        self.refused(["multiply", "a.mtx"], "OPERAND")
        self.refused(["solve", "a.mtx", "--json", "--fast"], "--fast", ranks=3)
        bad = {"--format": "ell", "--rtol": "nan", "--max-iterations": "-1", "--threads": "2x"}
        for option, value in bad.items():
            self.refused(["solve", "gallery:poisson5:3", option, value], option, value)

    def test_bad_input_on_one_and_three_ranks(self):
        good, wide = save("good.mtx", grid(2)), save("wide.mtx", small_integers(2, 3))
        huge = save("huge.mtx", BANNER + f"{10**12} {10**12} 1\n1 1 1\n")
        cases = [
            (["solve", "missing.mtx", "--json"], "missing.mtx"),
            (["info", save("zero.mtx", BANNER + "2 2 1\n0 1 1\n")], "line 3"),
            (["solve", "gallery:poisson9:4"], "poisson7"),
            (["solve", wide], "2 x 3"),
            (["solve", good, "--rhs", wide], "4 x 4", "2 x 3"),
            (["multiply", good, wide], "4 x 4", "2 x 3"),
            (["solve", save("nan.mtx", dense([[1, 0], [math.nan, 1]]))], "(2, 1)", "NaN"),
            (["solve", good, "--rhs", save("b.mtx", column([1, 1, math.nan, 1]))], "element 3", "NaN"),
            (["solve", save("complex.mtx", dense([[1j]])), "--storage", "f16"], "f16", "complex"),
            (["solve", save("singular.mtx", dense([[1, 0], [0, 0]])), "--precond", "ilu0"], "row 1"),
            (["solve", huge], "memory"),
            (["multiply", huge, "ones"], "memory"),
        ]
        for words, *causes in cases:
            for ranks in (1, 3):
                self.refused(words, *causes, ranks=ranks)

    def test_the_fill_limit_can_be_raised(self):
        a = save("a.mtx", Matrix(200, 200, {(i, 199 - i): 1 for i in range(200)}))
        self.refused(["multiply", a, "ones", "--format", "diag"], "--max-fill")
        self.lacuna("multiply", a, "ones", "--format", "diag", "--max-fill", "1000")

    def test_an_unwritable_output_is_refused_before_the_matrix_is_read(self):
        self.refused(["solve", "missing.mtx", "--output", "nowhere/x.mtx"], "nowhere/x.mtx", ranks=2)

    def test_a_failed_run_leaves_the_output_as_it_was(self):
        self.refused(["solve", "missing.mtx", "--output", save("x.mtx", "old")], "missing.mtx")
        self.assertEqual((os.listdir(), Path("x.mtx").read_text(encoding="utf-8")), (["x.mtx"], "old"))

    def test_all_ranks_end_with_the_same_code(self):
        for words, code in ((["missing.mtx"], "2"), (["gallery:poisson5:9", "--max-iterations", "1"], "1")):
            done = launch("sh", "-c", '"$@" >/dev/null; echo $?', "sh", PROGRAM, "solve", *words, ranks=3)
            self.assertEqual(done.stdout.split(), [code] * 3)

    def test_the_launcher_of_another_mpi(self):
        self.refused(["info", "gallery:poisson5:3"], "launcher", env={"OMPI_COMM_WORLD_SIZE": "2"})


if __name__ == "__main__":
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{pattern}*" for pattern in sys.argv[3:]] or None
    outcome = unittest.TextTestRunner().run(loader.loadTestsFromModule(sys.modules[__name__]))
    for _, reason in outcome.skipped:
        print("skipped:", reason)
    failed = len(outcome.failures) + len(outcome.errors)
    print(f"test cases: {outcome.testsRun - len(outcome.skipped) - failed} passed, {failed} failed")
    sys.exit(1 if failed else 0)
