"""The peers' programs, and each of their ways to multiply."""
from .build import Program
from .contest import Entrant
from .workloads import blocked, symmetric

PETSC = Program("petsc", peer=True, ranks=True)
MKL = Program("mkl", peer=True)
EIGEN = Program("eigen", peer=True)

PETSC_PRODUCTS = [
    Entrant("petsc-aij", PETSC, "product", "aij"),
    Entrant("petsc-aij-noinode", PETSC, "product", "aij no-inodes"),
    Entrant("petsc-sell", PETSC, "product", "sell"),
    Entrant("petsc-baij", PETSC, "product", "baij blocks", blocked),
    Entrant("petsc-sbaij", PETSC, "product", "sbaij", symmetric),
    Entrant("petsc-sbaij-block", PETSC, "product", "sbaij blocks", lambda a: symmetric(a) and blocked(a)),
]
PRODUCTS = PETSC_PRODUCTS + [
    Entrant("mkl-csr", MKL, "product"),
    Entrant("mkl-csr-opt", MKL, "product", "optimized"),
    Entrant("mkl-bsr", MKL, "product", "blocks", blocked),
    Entrant("mkl-bsr-opt", MKL, "product", "blocks optimized", blocked),
    Entrant("mkl-sym", MKL, "product", "symmetric", symmetric),
    Entrant("mkl-sym-opt", MKL, "product", "symmetric optimized", symmetric),
    Entrant("eigen-csr", EIGEN, "product"),
    Entrant("eigen-sym", EIGEN, "symmetric product", suits=symmetric),
]

# mkl_sparse_optimize is free to copy the matrix to another format, so it does not count as CSR.
CSR = ["petsc-aij", "petsc-aij-noinode", "mkl-csr", "eigen-csr"]
