// Seeded random cases over format, precision, policy, partition and ranks, against a dense reference.
// LACUNA_STRESS_CASES says how many. Each runs on a random number of the world's ranks.
#include <cstdlib>
#include <random>

#include <catch2/catch.hpp>

#include <lacuna/mpi.hpp>

#include "mpi/ranks.hpp"
#include "support/dense_reference.hpp"

namespace lc = lacuna;

namespace {

/// All ranks of a case draw the same numbers.
class random_case {
 public:
  random_case(lc::mpi::communicator group, std::uint64_t seed) : group_(std::move(group)), random_(seed) {}

  template <class Format, class Precision>
  void multiply() {
    using T = lc::compute_t<Precision>;
    using reference = support::dense_reference<T>;
    constexpr bool mirrors = requires { typename Format::by_rows; };
    const support::pattern shape = draw_pattern(mirrors);
    const auto kind = static_cast<support::values>(mirrors ? 1 + below(2) : below(4));
    const lc::partition rows = draw_partition(shape.rows);
    const lc::partition cols =
        mirrors || (shape.rows == shape.cols && below(2) == 0) ? rows : draw_partition(shape.cols);
    const lc::matrix_options options{.threads = 1 + below(2), .max_fill = 1e6, .comm = draw_policy()};
    CAPTURE(shape.rows, shape.cols, shape.places.size(), options.comm);

    const auto first = support::with_values<T>(shape, kind, random_());
    lc::distributed_matrix<Format, Precision, lc::comm::named> A(rows, cols, share_of(first), options);
    CHECK(A.entries() == first.size());
    check_products(A, reference(first));

    const auto second = support::with_values<T>(support::thinned(shape, 5),
                                                mirrors ? kind : support::values::general, random_());
    const auto mine = share_of(second);
    std::vector<T> values;
    for (const auto& t : mine) values.push_back(t.value);
    below(2) == 0 ? A.update(mine) : lc::update_plan(A, mine).apply(values, A);
    check_products(A, reference(second));
  }

  /// A triangle, and then the whole, of a Hermitian matrix with a dominant diagonal.
  template <class Format, class Precision>
  void solve() {
    using T = lc::compute_t<Precision>;
    const auto entries = support::narrowed<T>(
        support::dominant(draw_pattern(true), lc::complex_number<T>, support::values::hermitian, random_()));
    const support::dense_reference<T> dense(entries);
    const lc::partition rows = draw_partition(dense.rows);
    const lc::matrix_options options{.threads = 1 + below(2), .max_fill = 1e6, .comm = draw_policy()};
    const lc::distributed_matrix<Format, Precision, lc::comm::named> A(rows, share_of(entries), options);
    const auto wanted = support::exact_vector<T>(dense.rows, random_());
    const auto epsilon = static_cast<double>(std::numeric_limits<lc::real_t<T>>::epsilon());
    const auto stored_epsilon =
        static_cast<double>(std::numeric_limits<lc::real_t<lc::storage_t<Precision>>>::epsilon());
    const lc::triangle side = below(2) == 0 ? lc::lower : lc::upper;
    CAPTURE(dense.rows, entries.size(), options.comm, side == lc::lower);

    auto half = dense;
    for (const auto& t : entries) {
      if (side == lc::lower ? t.col > t.row : t.col < t.row) half(t.row, t.col) = T(0);
    }
    auto x = ranks::spread(rows, half * wanted);
    lc::distributed_triangular<Format, Precision, lc::comm::named>(A, side, lc::stored_diagonal, options)
        .solve(x, x);
    CHECK(support::relative_distance(support::widened(ranks::collected(x)), support::widened(wanted)) <=
          100 * stored_epsilon);

    const std::array<lc::any_reduction, 4> reductions{lc::reduce::allreduce{}, lc::reduce::master{},
                                                      lc::reduce::ring{}, lc::reduce::reproducible{}};
    const lc::solve_options asked{
        .rtol = 1000 * epsilon, .zero_guess = true, .reduction = reductions.at(below(4))};
    const std::vector<T> b = dense * wanted;
    const auto check_method = [&](const auto& method) {
      CHECK(method(A, ranks::spread(A.range_space(), b), x, lc::jacobi(A), asked).converged());
    };
    const std::size_t method = below(3);
    CAPTURE(method);
    if (method == 0) check_method(lc::cg);
    if (method == 1) check_method(lc::gmres);
    if (method == 2) check_method(lc::bicgstab);
    CHECK(support::relative_residual(entries, b, ranks::collected(x)) <= 1010 * epsilon);
  }

 private:
  std::size_t below(std::size_t bound) { return random_() % bound; }

  support::pattern draw_pattern(bool mirrors) {
    const std::size_t most = std::array{4U, 40U, 300U}.at(below(3));
    const std::size_t rows = below(most);
    const std::size_t cols = mirrors || below(2) == 0 ? rows : below(most);
    const auto reach = static_cast<std::ptrdiff_t>(below(most));
    const std::array sizes{1 + below(5), below(5), below(most)};
    const std::array kinds{support::banded(rows, cols, {-reach, -1, 0, 1, reach}),
                           support::blocked(rows, cols, sizes[0], sizes[1], random_()),
                           support::scattered(rows, cols, sizes[1], random_())};
    support::pattern shape = kinds.at(below(3));
    if (below(3) == 0) shape = support::with_strays(shape, sizes[2], random_());
    if (below(4) == 0 && rows != 0) shape = support::with_long_row(shape, below(rows), cols);
    if (below(4) == 0) shape = support::with_empty_rows(shape, rows / 3, rows / 2);
    return mirrors ? support::mirrored(shape) : shape;
  }

  lc::partition draw_partition(std::size_t size) {
    if (below(3) == 0) return lc::partition::even(group_, size, 1 + below(4));
    std::vector<std::size_t> cuts(group_.size() + 1, size);
    for (std::size_t& cut : std::span(cuts).first(group_.size())) cut = below(size + 1);
    cuts[0] = 0;
    std::ranges::sort(cuts);
    return lc::partition::from_local_size(group_, cuts[group_.rank() + 1] - cuts[group_.rank()]);
  }

  std::string draw_policy() {
    return std::string(lc::comm::named::names.at(below(lc::comm::named::names.size())));
  }

  /// Each entry comes from any rank, and some in two halves from two.
  template <class T>
  lc::triplets<T> share_of(const lc::triplets<T>& all) {
    lc::triplets<T> mine(all.rows(), all.cols());
    for (const auto& t : all) {
      const std::size_t pieces = 1 + below(2);
      for (std::size_t k = 0; k < pieces; ++k) {
        if (below(group_.size()) == group_.rank())
          mine.add(t.row, t.col, pieces == 1 ? t.value : t.value / T(2));
      }
    }
    return mine;
  }

  template <class Matrix, class T>
  void check_products(const Matrix& A, const support::dense_reference<T>& dense) {
    const auto x = support::exact_vector<T>(dense.cols, random_());
    const auto b = support::exact_vector<T>(dense.rows, random_());
    std::vector<T> expected = dense * x;
    for (std::size_t i = 0; i < b.size(); ++i) expected[i] = T(2) * expected[i] - b[i];
    auto y = ranks::spread(A.range_space(), b);
    lc::multiply(T(2), A, ranks::spread(A.domain_space(), x), T(-1), y);
    CHECK(ranks::collected(y) == expected);

    auto z = A.make_domain_vector(T(NAN));
    lc::multiply(lc::adjoint(A), ranks::spread(A.range_space(), b), z);
    CHECK(ranks::collected(z) == dense.transposed(true) * b);
  }

  lc::mpi::communicator group_;
  std::mt19937_64 random_;
};

using complex = std::complex<double>;
using in_half = lc::mixed<lc::half, float>;
using in_float = lc::mixed<float, double>;

// Most formats have a real and a complex precision. All pairs would take too long to compile.
constexpr std::array subjects{&random_case::multiply<lc::csr, double>,
                              &random_case::multiply<lc::csr, complex>,
                              &random_case::multiply<lc::csc, float>,
                              &random_case::multiply<lc::csc, complex>,
                              &random_case::multiply<lc::coo, long double>,
                              &random_case::multiply<lc::coo, std::complex<float>>,
                              &random_case::multiply<lc::bcsr<3>, complex>,
                              &random_case::multiply<lc::bcsr<4>, in_half>,
                              &random_case::multiply<lc::diag, in_half>,
                              &random_case::multiply<lc::diag, complex>,
                              &random_case::multiply<lc::sell, lc::mixed<lc::bfloat16, double>>,
                              &random_case::multiply<lc::sell, std::complex<float>>,
                              &random_case::multiply<lc::symmetric<lc::csr>, std::complex<float>>,
                              &random_case::multiply<lc::symmetric<lc::diag>, double>,
                              &random_case::multiply<lc::automatic, in_float>,
                              &random_case::solve<lc::csr, double>,
                              &random_case::solve<lc::diag, complex>,
                              &random_case::solve<lc::bcsr<3>, complex>,
                              &random_case::solve<lc::automatic, in_float>};

}  // namespace

TEST_CASE("random matrices multiply and solve as their dense references do", "[random]") {
  const char* const asked = std::getenv("LACUNA_STRESS_CASES");
  const std::size_t cases = asked == nullptr ? 200 : std::stoul(asked);
  // The world is cut in two at each place in turn, and the two sides run cases of their own.
  const std::size_t cuts = ranks::size() / 2 + 1;
  for (std::size_t cut = 0; cut < cuts; ++cut) {
    const std::size_t side = ranks::rank() < cut ? 1 : 0;
    MPI_Comm part = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, static_cast<int>(side), 0, &part);
    const lc::mpi::communicator group(part);
    const std::size_t groups = 2 * cuts - 1;
    for (std::size_t seed = 2 * cut - side; seed < cases; seed += groups) {
      CAPTURE(seed, group.size());
      (random_case(group, seed).*subjects.at(seed / groups % subjects.size()))();
    }
    MPI_Comm_free(&part);
    ranks::world().barrier();
  }
}
