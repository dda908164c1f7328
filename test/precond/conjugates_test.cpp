// Where a lost conjugate would leave every real test passing.
#include <catch2/catch.hpp>

#include <lacuna/automatic/ordered_lu.hpp>
#include <lacuna/core/any_operator.hpp>
#include <lacuna/precond/block_jacobi.hpp>
#include <lacuna/precond/ic0.hpp>
#include <lacuna/precond/jacobi.hpp>
#include <lacuna/sparse/csc.hpp>

#include "support/dense_reference.hpp"
#include "support/systems.hpp"

namespace lc = lacuna;

namespace {

using complex = std::complex<double>;
using complexes = std::vector<complex>;
using matrix = lc::matrix<lc::csr, complex>;

constexpr std::size_t size = 42;

lc::triplets<complex> sample() {
  return support::narrowed<complex>(support::dominant(support::scattered(size, size, 2), true));
}

/// (u, M v) = (M^H u, v).
template <class M>
void check_adjoint(const char* name, const M& m) {
  const complexes u = support::exact_vector<complex>(size, 1);
  const complexes v = support::exact_vector<complex>(size, 2);
  complexes forth(size);
  complexes back(size);
  m.apply(v, forth);
  m.apply_transposed(u, back, true);
  CAPTURE(name);
  CHECK(std::abs(lc::dot(u, forth) / lc::dot(back, v) - 1.0) < 1e-13);
}

}  // namespace

TEST_CASE("the adjoints of complex preconditioners conjugate") {
  const matrix A(sample());
  check_adjoint("jacobi", lc::jacobi(A));
  check_adjoint("block_jacobi", lc::block_jacobi(A));
  check_adjoint("lu", lc::detail::ordered_lu<complex>(A.to_rows(), 1, 1e6, false));
}

TEST_CASE("the adjoint of an erased csc matrix conjugates") {
  const lc::any_operator<complex> erased(lc::matrix<lc::csc, complex>{sample()});
  const complexes x = support::exact_vector<complex>(size);
  complexes y(size);
  lc::multiply(lc::adjoint(erased), x, y);
  CHECK(y == support::dense_reference<complex>(sample()).transposed(true) * x);
}

TEST_CASE("ic0 is exact where a short Hermitian row meets a long one without fill") {
  support::pattern shape = support::with_long_row({size, size}, size - 2, size);
  shape.places.emplace_back(size - 1, 0);
  const auto entries = support::narrowed<complex>(
      support::dominant(support::mirrored(shape), true, support::values::hermitian));
  const complexes b = support::exact_vector<complex>(size);
  complexes x(size);
  lc::ic0<float>(matrix(entries)).apply(b, x);
  CHECK(support::relative_residual(entries, b, x) < 1e-6);
}
