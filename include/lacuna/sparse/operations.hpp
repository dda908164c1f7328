// The operations on whole matrices.
#pragma once

#include <lacuna/sparse/multiply_sparse.hpp>
#include <lacuna/sparse/norms.hpp>
#include <lacuna/sparse/parts.hpp>
#include <lacuna/sparse/sum.hpp>
#include <lacuna/sparse/transpose.hpp>
