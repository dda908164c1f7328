"""y = A x on threads, against the fastest of PETSc, MKL and Eigen"""
from .. import bandwidth, peers
from ..build import Program
from ..contest import Entrant
from ..tables import Column, duration, each, fastest, percent, size, speedup, table
from ..workloads import symmetric

FORMATS = ["automatic", "csr", "coo", "csc", "sell", "diag", "bcsr4", "symmetric-csr", "symmetric-diag"]
USUAL = ["automatic", "automatic-f32", "automatic-f16", "automatic-bf16", "automatic-plain", "csr"]


def own(name):
    entrant = Entrant(name, Program(name), "product", on_request=name not in USUAL)
    if name.startswith("symmetric"):
        entrant.suits = symmetric
    return entrant


ENTRANTS = [own(name + suffix) for name in FORMATS for suffix in ("", "-f32", "-f16", "-bf16", "-plain")]
ENTRANTS += peers.PRODUCTS
BANDWIDTH = True


def details(run):
    """The tables that any contest of products has."""
    outcomes = run.outcomes
    yield table("Time of lacuna's product:", outcomes, each(run.own, "seconds", duration))
    yield table("Time of the peers' products:", outcomes, each(run.peers, "seconds", duration))
    shares = [Column(n, lambda o, n=n: bandwidth.share(o, n), percent) for n in run.own]
    shares.insert(0, Column("memory", bandwidth.rate, lambda rate: f"{rate / 1e9:.1f} GB/s"))
    yield table("Share of the memory bandwidth (over 100% where the cache serves):", outcomes, shares)
    yield table("Matrix bytes:", outcomes, each([*run.own, "petsc-aij"], "bytes", size))
    best = Column("fastest peer", lambda o: o.get(o.fastest(run.peers), "setup_seconds"), duration)
    setups = [*each(run.own, "setup_seconds", duration), best]
    yield table("Set-up time, measured once:", outcomes, setups)
    yield table("Format:", outcomes, each(run.own[:1], "description", str))


def report(run):
    ratios = [speedup(name, name, run.peers) for name in run.own]
    yield table("Speed against the fastest peer:", run.outcomes, fastest("peer", run.peers) + ratios)
    pairs = [speedup("csr / peers' CSR", "csr", peers.CSR)]
    pairs.append(speedup("csr / mkl-csr-opt", "csr", ["mkl-csr-opt"]))
    for name in FORMATS:
        for narrow in f"{name}-f16", f"{name}-bf16":
            pairs.append(speedup(f"{narrow} / f32", narrow, [f"{name}-f32"]))
        plain = speedup(f"{name}-plain / tuned", f"{name}-plain", [name])
        plain.text = percent
        pairs.append(plain)
    yield table("Speed of like against like:", run.outcomes, pairs)
    yield from details(run)
