"""Builds an MPI program for SimGrid's SMPI, and runs it on a simulated cluster."""
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from driver.build import BUILD, TOP, Failure, call

HERE = Path(__file__).resolve().parent
WORK = BUILD / "cluster"

# SMPI loads a copy of the program for each rank. Unique symbols would be shared among the copies, and
# -Bsymbolic lets each copy keep its own operator new and MPI wrappers.
FLAGS = ["-std=c++20", "-O2", "-march=native", "-DNDEBUG", "-DSMPI_NO_OVERRIDE_MALLOC", "-fno-gnu-unique",
         "-fno-semantic-interposition", "-Wl,-Bsymbolic", f"-I{TOP / 'include'}"]

EAGER_BYTES = 65536
SETTINGS = {
    # Links are what the platform says, without SMPI's corrections for TCP on one particular cluster.
    "network/model": "CM02",
    "network/crosstraffic": 0,
    "network/TCP-gamma": 1e12,
    "smpi/async-small-thresh": EAGER_BYTES,
    "smpi/send-is-detached-thresh": EAGER_BYTES,
    "smpi/coll-selector": "mpich",
    "smpi/allreduce": "rdb",
    "smpi/barrier": "ompi_bruck",
    "smpi/bcast": "binomial_tree",  # the selector's own choice sends everything through rank 0
    # Only set-up uses these two, and the ones with the fewest messages are the quickest to simulate.
    "smpi/allgather": "rdb",
    "smpi/alltoall": "rdb",
    "smpi/wtime": 0,
    "maxmin/precision": 1e-7,  # which is also what MPI_Wtick returns
    "smpi/host-speed": "1Gf",
}


class Stopped(Failure):
    """The simulation ended with an error."""


@dataclass(frozen=True)
class Network:
    """Hosts with one rank each, and a full-duplex link from each to a switch that never limits them."""

    name: str
    title: str
    latency: float  # in seconds, from one program to the other
    bandwidth: float  # in bits a second
    resolution: float  # events this close are taken as one, which makes a crowded network far quicker to simulate

    @property
    def overhead(self):
        """The part of the latency for which a message occupies the processor at each end."""
        return self.latency / 10

    def platform(self, hosts, speed):
        return f"""<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="cluster" prefix="host" suffix="" radical="0-{hosts - 1}" speed="{speed}Gf"
           bw="{self.bandwidth}bps" lat="{self.latency / 2 - self.overhead}s" sharing_policy="SPLITDUPLEX"/>
</platform>
"""


ETHERNET = Network("ethernet", "100 Mbit, 50 us", 50e-6, 100e6, 1e-6)
FAST = Network("fast", "100 Gbit, 2 us", 2e-6, 100e9, 1e-9)


def require_simgrid():
    if shutil.which("smpicxx") and shutil.which("smpirun"):
        return
    as_root = [] if os.geteuid() == 0 else ["sudo"]
    if not all(map(shutil.which, [*as_root, "apt-get"])):
        raise Failure("this needs SimGrid's smpicxx and smpirun (Debian's libsimgrid-dev) on the PATH")
    call(*as_root, "apt-get", "update", "-qq")
    call(*as_root, "apt-get", "install", "-qq", "--no-install-recommends", "g++", "libsimgrid-dev")


class Program:
    """An MPI program that prints lines of JSON. Its results are kept in a file, for a run that resumes."""

    def __init__(self, name, sources, flags=(), settings=None):
        self.flags = flags
        self.settings = settings or {}
        self.path = WORK / name
        self.sources = [HERE / source for source in sources]
        self.journal = WORK / f"{name}.json"
        self.results = {}

    def build(self):
        require_simgrid()
        WORK.mkdir(parents=True, exist_ok=True)
        call("smpicxx", *FLAGS, *self.sources, *self.flags, "-o", self.path)
        self.journal.write_text("{}")

    def resume(self):
        if not self.journal.exists():
            raise Failure(f"there is no run to resume in {WORK}")
        self.results = json.loads(self.journal.read_text())

    def run(self, network, ranks, arguments, timed_at=None, attempt=0):
        """The printed lines. Computation takes no time, or its real time on hosts `timed_at` times as fast."""
        key = f"{network.name}, {ranks} ranks, timed at {timed_at}: {' | '.join(map(str, arguments))}" + "'" * attempt
        if key not in self.results:
            print(key[:110], file=sys.stderr, flush=True)
            self.results[key] = self.simulate(network, ranks, arguments, timed_at)
            self.journal.write_text(json.dumps(self.results, indent=1))
        if isinstance(self.results[key], str):
            raise Stopped(self.results[key])
        return self.results[key]

    def simulate(self, network, ranks, arguments, timed_at):
        """The lines, or else the text of the error."""
        (WORK / "platform.xml").write_text(network.platform(ranks, timed_at or 1))
        (WORK / "hosts").write_text("".join(f"host{rank}\n" for rank in range(ranks)))
        settings = {**SETTINGS, **self.settings, "smpi/simulate-computation": "yes" if timed_at else "no",
                    "surf/precision": network.resolution,
                    **{f"smpi/{call}": f"0:{network.overhead}:0" for call in ("os", "ois", "or")}}
        command = ["smpirun", "-quiet", "-np", ranks, "-platform", "platform.xml", "-hostfile", "hosts",
                   *(f"--cfg={name}:{value}" for name, value in settings.items()), "--log=root.thres:warning",
                   f"./{self.path.name}", *arguments]
        done = subprocess.run(list(map(str, command)), cwd=WORK, capture_output=True, text=True, check=False)
        if done.returncode != 0 or "Deadlock" in done.stderr:
            return done.stderr[:2000] or f"smpirun ended with code {done.returncode}"
        return [json.loads(line.replace("-nan", "nan").replace("nan", "NaN")) for line in done.stdout.splitlines()]
