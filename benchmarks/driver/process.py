"""A running contestant program, which sleeps between requests."""
import json
import os
import select
import subprocess
import sys
import tempfile
import time

from .build import Failure

PATIENCE_SECONDS = 600


def environment(threads, cores):
    # The first two can hold OpenBLAS to the kernels of an older processor.
    unwanted = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "OMP_PLACES", "OMP_PROC_BIND")
    env = {key: value for key, value in os.environ.items() if key not in unwanted}
    env.update(OMP_NUM_THREADS=str(threads), MKL_NUM_THREADS=str(threads), OPENBLAS_NUM_THREADS="1")
    # Threads that a program gives OpenBLAS spin for 2^22 cycles, not 2^28, which would reach into the next turn.
    env.update(OPENBLAS_THREAD_TIMEOUT="22")
    # Whether the heap keeps what was freed would otherwise depend on what happens to lie at its top.
    steady_heap = f"glibc.malloc.mmap_threshold={32 << 20}:glibc.malloc.trim_threshold={1 << 30}"
    env["GLIBC_TUNABLES"] = ":".join(filter(None, [steady_heap, env.get("GLIBC_TUNABLES")]))
    if threads > 1:
        env.update(OMP_PROC_BIND="close", OMP_PLACES=",".join(f"{{{core}}}" for core in cores))
    return env


def quoted(word):
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"') + '"' if isinstance(word, str) else str(word)


def combined(replies):
    """One reply from those of the ranks: bytes add up, and of other numbers the worst counts."""
    whole = {}
    for key in {key for reply in replies for key in reply}:
        values = [reply[key] for reply in replies if key in reply]
        whole[key] = sum(values) if key == "bytes" else max(values)
    return whole


class Process:
    """`program` on the cores whose numbers are `cores`. The requests are those of harness/serve.cpp."""

    def __init__(self, program, cores):
        self.name = program.path.name
        self.ranks = len(cores) * program.ranks_per_core if program.ranks else 1
        self.folder = tempfile.TemporaryDirectory(prefix="lacuna-bench-")
        self.requests = [self.pipe(str(rank)) for rank in range(self.ranks)]
        self.replies = self.pipe("replies")
        launch = [program.launcher(), "-n", str(self.ranks)] if program.ranks else []
        self.child = subprocess.Popen(
            [*launch, program.path, self.folder.name],
            env=environment(max(1, len(cores) // self.ranks), cores),
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
            preexec_fn=lambda: os.sched_setaffinity(0, cores),
        )

    def pipe(self, name):
        path = os.path.join(self.folder.name, name)
        os.mkfifo(path)
        return os.open(path, os.O_RDWR)  # which does not wait for the other end

    def ask(self, verb, *words):
        for pipe in self.requests:
            os.write(pipe, f"{verb} {' '.join(map(quoted, words))}\n".encode())
        text = b""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while text.count(b"\n") < self.ranks:
            if select.select([self.replies], [], [], 1)[0]:
                text += os.read(self.replies, 65536)
            elif self.child.poll() is not None:
                raise Failure(f"{self.name} ended with status {self.child.returncode} in '{verb}' {words}")
            elif time.monotonic() > deadline:
                raise Failure(f"{self.name} took over {PATIENCE_SECONDS} s to answer '{verb}' {words}")
        return combined([json.loads(line) for line in text.decode(errors="replace").splitlines()])

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        for pipe in self.requests:
            os.close(pipe)
        if failure:
            self.child.terminate()
        self.child.wait()
        os.close(self.replies)
        self.folder.cleanup()
