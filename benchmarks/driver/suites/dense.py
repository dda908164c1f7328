"""y = A x for a dense A, against the memory bandwidth and OpenBLAS's dgemv; a workload is an order"""
from .. import bandwidth
from ..build import Program
from ..contest import Entrant
from ..tables import Column, duration, each, percent, quotient, speedup, table
from ..workloads import orders

ORDERS = ["rows", "columns"]
WAYS = ["double", "f32", "f16", "graph", "dgemv"]
ENTRANTS = [Entrant(f"{way}-{order}", Program("dense"), way, "{order} " + order) for way in WAYS for order in ORDERS]
BANDWIDTH = True


def workloads(names):
    return orders("n", names or [256, 1024, 2048, 4096, 8192])


def report(run):
    shares = [Column(name, lambda o, name=name: quotient(bandwidth.rate(o, name), bandwidth.rate(o)), percent)
              for name in run.own]
    memory = Column("memory", bandwidth.rate, lambda rate: f"{rate / 1e9:.1f} GB/s")
    yield table("Share of the memory bandwidth (over 100% where the cache serves):", run.outcomes, [memory, *shares])
    ratios = [speedup(order, f"double-{order}", [f"dgemv-{order}"]) for order in ORDERS]
    yield table("Speed against dgemv:", run.outcomes, ratios)
    yield table("Time:", run.outcomes, each(run.own, "seconds", duration))
