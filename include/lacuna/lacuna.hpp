// All of lacuna that needs no MPI. It needs only a C++20 compiler, and uses threads under -fopenmp.
#pragma once

#include <lacuna/automatic/named_format.hpp>
#include <lacuna/automatic/solve.hpp>
#include <lacuna/core/any_operator.hpp>
#include <lacuna/core/vector_kernels.hpp>
#include <lacuna/dense/dense_product.hpp>
#include <lacuna/gallery/gallery.hpp>
#include <lacuna/io/matrix_market.hpp>
#include <lacuna/krylov/bicgstab.hpp>
#include <lacuna/krylov/cg.hpp>
#include <lacuna/krylov/gmres.hpp>
#include <lacuna/ordering/rcm.hpp>
#include <lacuna/precond/ilu0.hpp>
#include <lacuna/precond/jacobi.hpp>
#include <lacuna/sparse/automatic.hpp>
#include <lacuna/sparse/bcsr.hpp>
#include <lacuna/sparse/coo.hpp>
#include <lacuna/sparse/csc.hpp>
#include <lacuna/sparse/csr.hpp>
#include <lacuna/sparse/diag.hpp>
#include <lacuna/sparse/matrix.hpp>
#include <lacuna/sparse/multiply_many.hpp>
#include <lacuna/sparse/sell.hpp>
#include <lacuna/sparse/symmetric.hpp>
#include <lacuna/triangular/triangular.hpp>
