#include <catch2/catch.hpp>

#include <lacuna/mpi/comm_named.hpp>
#include <lacuna/mpi/distributed_matrix.hpp>
#include <lacuna/sparse/automatic.hpp>
#include <lacuna/sparse/coo.hpp>
#include <lacuna/sparse/symmetric.hpp>

#include "mpi/ranks.hpp"
#include "support/allocations.hpp"

namespace lc = lacuna;
using support::narrowed;
using support::wide;
using support::wide_vector;

namespace {

enum class split : std::uint8_t { even, uneven };

struct question {
  lc::triplets<wide> first;
  lc::triplets<wide> second;
  split how;
  wide_vector x;
  wide_vector b;
  std::string comm = "automatic";
};

/// A x, then 2 A x - b / 2, and after an update A x + b and 2 A^H b - x, with what was seen on the way.
struct answers {
  std::array<wide_vector, 4> y;
  std::size_t entries;
  std::size_t allocations;
};

template <class Format, class Precision = double, class Comm = lc::comm::overlap>
answers products(const question& q) {
  using T = lc::compute_t<Precision>;
  using matrix = lc::distributed_matrix<Format, Precision, Comm>;
  const lc::triplets<T> mine = ranks::dealt(narrowed<T>(q.first));
  const lc::matrix_options options{.max_fill = 1e3, .comm = q.comm};
  matrix A = q.how == split::even
                 ? matrix(ranks::world(), mine, options)
                 : matrix(ranks::uneven(mine.rows(), 0), ranks::uneven(mine.cols(), 1), mine, options);
  const auto x = ranks::spread(A.domain_space(), narrowed<T>(q.x));
  const auto b = ranks::spread(A.range_space(), narrowed<T>(q.b));
  std::array y{A.make_range_vector(T(NAN)), b, A.make_range_vector(T(NAN)), x};
  const std::size_t before = support::allocations();
  lc::multiply(A, x, y[0]);
  lc::multiply(T(2), A, x, T(-0.5), y[1]);
  answers out{{}, A.entries(), support::allocations() - before};
  A.update(ranks::dealt(narrowed<T>(q.second)));
  lc::multiply_add(A, x, b, y[2]);
  lc::multiply(T(2), lc::adjoint(A), b, T(-1), y[3]);
  for (std::size_t k = 0; k < 4; ++k) out.y[k] = support::widened(ranks::collected(y[k]));
  return out;
}

using subject = answers (*)(const question&);

question make_question(const support::pattern& shape, bool complex, split how) {
  const auto values = [&](std::uint64_t seed) {
    lc::triplets<wide> out(shape.rows, shape.cols);
    for (const auto& t : support::with_values<wide>(shape, support::values::general, seed))
      out.add(t.row, t.col, complex ? t.value : t.value.real());
    return out;
  };
  return {values(1), values(2), how, support::right_hand_side(shape.cols, complex, 1),
          support::right_hand_side(shape.rows, complex, 2)};
}

void check_answers(subject run, const question& q) {
  CAPTURE(q.first.rows(), q.first.cols(), q.how);
  const wide_vector first = support::product_of(q.first, q.x);
  std::array expected{first, first, support::product_of(q.second, q.x), q.x};
  for (wide& value : expected[3]) value = -value;
  for (const auto& t : q.second) expected[3][t.col] += 2.0L * std::conj(t.value) * q.b[t.row];
  for (std::size_t i = 0; i < first.size(); ++i) {
    expected[1][i] = 2.0L * first[i] - q.b[i] / 2.0L;
    expected[2][i] += q.b[i];
  }
  const answers got = run(q);
  for (std::size_t k = 0; k < 4; ++k) CHECK(support::relative_distance(got.y[k], expected[k]) == 0);
  CHECK(got.entries == q.first.size());
  CHECK(got.allocations == 0);
}

void check_products(const char* name, subject run, bool complex = false) {
  CAPTURE(name);
  for (const auto& shape : {support::pattern{}, support::pattern{5, 5}, support::banded(2, 2, {-1, 0, 1}),
                            support::banded(101, 101, {-30, -1, 0, 1, 9}), support::blocked(50, 50, 3, 3),
                            support::scattered(23, 57, 4), support::scattered(40, 1, 1)}) {
    for (const split how : {split::even, split::uneven})
      check_answers(run, make_question(shape, complex, how));
  }
}

/// A user's policy, which sends at the start and receives only at the finish.
struct late_receives {
  class exchange {
   public:
    explicit exchange(lc::exchange_pattern pattern)
        : pattern_(std::move(pattern)),
          outgoing_(pattern_.bytes_of(pattern_.readers)),
          ghosts_(pattern_.bytes_of(pattern_.sources)),
          requests_(pattern_.readers.size() + pattern_.sources.size()) {}

    void start(std::span<const std::byte> slice) {
      MPI_Request* request = requests_.data();
      std::byte* at = outgoing_.data();
      for (const auto& reader : pattern_.readers) {
        std::byte* const end = pattern_.pack(reader, slice.data(), at);
        MPI_Isend(at, static_cast<int>(end - at), MPI_BYTE, static_cast<int>(reader.rank), pattern_.tag,
                  pattern_.owners.group().handle(), request++);
        at = end;
      }
    }

    std::span<const std::byte> finish() {
      MPI_Request* request = requests_.data() + pattern_.readers.size();
      std::byte* at = ghosts_.data();
      for (const auto& source : pattern_.sources) {
        const std::size_t bytes = pattern_.bytes_of({&source, 1});
        MPI_Irecv(at, static_cast<int>(bytes), MPI_BYTE, static_cast<int>(source.rank), pattern_.tag,
                  pattern_.owners.group().handle(), request++);
        at += bytes;
      }
      pattern_.owners.group().wait(requests_);
      return ghosts_;
    }

   private:
    lc::exchange_pattern pattern_;
    std::vector<std::byte> outgoing_;
    std::vector<std::byte> ghosts_;
    std::vector<MPI_Request> requests_;
  };
};

constexpr subject with_overlap = products<lc::csr>;
constexpr subject by_name = products<lc::csr, double, lc::comm::named>;

}  // namespace

TEST_CASE("distributed products are exact under every policy", "[policies]") {
  for (const std::string_view name : lc::comm::named::names) {
    CAPTURE(name);
    for (question q : {make_question(support::scattered(23, 57, 4), false, split::uneven),
                       make_question(support::banded(101, 101, {-30, -1, 0, 1, 9}), false, split::even)}) {
      q.comm = name;
      check_answers(by_name, q);
    }
  }
  check_products("overlap", with_overlap);
  check_products("a user's", products<lc::csr, double, late_receives>);
}

TEST_CASE("the policies that a timing chooses among give the same bits", "[policies]") {
  question q = make_question(support::scattered(40, 40, 30), false, split::even);
  for (wide_vector* v : {&q.x, &q.b}) {
    for (wide& value : *v) value /= 7;
  }
  const answers expected = with_overlap(q);
  for (const char* name :
       {"automatic", "shared", "neighbor", "window_put", "window_get", "schedule", "allgather"}) {
    CAPTURE(q.comm = name);
    CHECK((by_name(q).y == expected.y));
  }
}

TEST_CASE("distributed products are exact in every format") {
  check_products("coo", products<lc::coo>);
  check_products("bcsr", products<lc::bcsr<3>>);
  check_products("diag", products<lc::diag>);
  check_products("automatic", products<lc::automatic>);
}

TEST_CASE("distributed products are exact in every precision") {
  check_products("float", products<lc::csr, float>);
  check_products("complex", products<lc::csr, std::complex<double>>, true);
  // The values of x have few digits, so half holds them.
  check_products("narrow ghosts",
                 products<lc::csr, std::complex<double>, lc::comm::narrow<lc::half, lc::comm::named>>, true);
  check_products("mixed", products<lc::csr, lc::mixed<float, double>>);
}

TEST_CASE("a NaN in x reaches only the rows that have an entry in its column") {
  question q = make_question(support::scattered(40, 40, 4), false, split::even);
  q.x[21] = NAN;
  const wide_vector expected = support::product_of(q.first, q.x);
  for (const subject run : {with_overlap, products<lc::diag>}) {
    const wide_vector y = run(q).y[0];
    for (std::size_t i = 0; i < 40; ++i)
      CHECK((std::isnan(expected[i].real()) ? std::isnan(y[i].real()) : y[i] == expected[i]));
  }
}

TEST_CASE("a block format's rows are split in whole blocks") {
  const lc::distributed_matrix<lc::bcsr<3>> A(ranks::world(), lc::triplets<double>(22, 22));
  CHECK(A.range_space().first() % 3 == 0);
}

TEST_CASE("an update that is no longer symmetric on one rank changes no rank") {
  const auto entries = [](double diagonal, double mirror) {
    lc::triplets<double> all(16, 16);
    for (int i = 0; i < 16; ++i) all.add(i, i, diagonal);
    all.add(14, 15, 1);
    all.add(15, 14, mirror);
    return ranks::dealt(all);
  };
  lc::distributed_matrix<lc::symmetric<lc::csr>> A(ranks::world(), entries(2, 1));
  ranks::check_error<lc::numeric_error>([&] { A.update(entries(3, 5)); },
                                        {"entry (14, 15)", "not symmetric"});
  CHECK(A.at(A.range_space().first(), A.range_space().first()) == 2);
}
