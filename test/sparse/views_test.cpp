#include <catch2/catch.hpp>

#include <lacuna/sparse/views.hpp>

#include "support/allocations.hpp"
#include "support/dense_reference.hpp"
#include "support/messages.hpp"
#include "support/random_matrices.hpp"

namespace {

namespace lc = lacuna;
using support::check_error;
using ints = std::vector<int>;
using reals = std::vector<double>;

template <class Offsets, class Columns, class Values>
concept viewable = requires {
  lc::view_csr(1, 1, std::declval<Offsets>(), std::declval<Columns>(), std::declval<Values>());
};
template <class Values>
concept block_viewable = requires(ints& some) { lc::view_bcsr<2>(2, 2, some, some, std::declval<Values>()); };

static_assert(viewable<ints&, const ints&, reals&> &&
              viewable<std::span<int>, std::span<const long>, std::span<double>>);
static_assert(!viewable<ints, ints&, reals&> && !viewable<ints&, const ints, reals&> &&
              !viewable<ints&, ints&, reals>);
static_assert(!viewable<reals&, ints&, reals&> && block_viewable<reals&> && !block_viewable<reals>);

/// A user's arrays of blocks, with unsorted and repeated columns and empty rows, and the matrix that they
/// mean.
template <class Offset, class Index, class Value>
struct arrays {
  std::vector<Offset> offsets{0};
  std::vector<Index> columns;
  std::vector<Value> values;
  support::dense_reference<double> meant;

  arrays(std::size_t rows, std::size_t cols, std::size_t longest, std::size_t size = 1, bool by_rows = true)
      : meant(rows, cols) {
    std::mt19937_64 random(rows);
    for (std::size_t r = 0; r < rows / size; ++r) {
      for (std::size_t left = random() % (longest + 1); left > 0; --left) {
        const std::size_t c = random() % (cols / size);
        columns.push_back(static_cast<Index>(c));
        for (std::size_t slot = 0; slot < size * size; ++slot) {
          const auto value = support::exact_value<double>(values.size(), 1);
          values.push_back(static_cast<Value>(value));
          meant(r * size + (by_rows ? slot / size : slot % size),
                c * size + (by_rows ? slot % size : slot / size)) += value;
        }
      }
      offsets.push_back(static_cast<Offset>(columns.size()));
    }
  }
};

void check_results(const support::dense_reference<double>& meant, const lc::compressed_rows<double>& rows,
                   lc::function_ref<void(bool, const reals&, reals&)> multiply) {
  CHECK((support::dense_reference<double>(rows) == meant));
  bool ascending = true;
  for (std::size_t i = 0; i < rows.rows; ++i)
    ascending &=
        std::ranges::adjacent_find(rows.columns_of(i), std::greater_equal{}) == rows.columns_of(i).end();
  CHECK(ascending);
  for (const bool transposed : {false, true}) {
    const auto dense = transposed ? meant.transposed() : meant;
    const reals x = support::exact_vector<double>(dense.cols);
    reals y(dense.rows, NAN);
    const std::size_t before = support::allocations();
    multiply(transposed, x, y);
    CHECK(support::allocations() == before);
    CHECK((y == dense * x));
  }
}

template <class View>
void check_view(const View& a, const support::dense_reference<double>& meant) {
  check_results(meant, a.to_rows(), [&](bool transposed, const reals& x, reals& y) {
    transposed ? lc::multiply(lc::transposed(a), x, y) : lc::multiply(a, x, y);
  });
}

}  // namespace

TEST_CASE("views read CSR arrays of any index types") {
  const arrays<int, int, double> plain(2501, 700, 40);
  for (std::size_t threads = 1; threads <= 3; ++threads)
    check_view(lc::view_csr(2501, 700, plain.offsets, plain.columns, plain.values, {.threads = threads}),
               plain.meant);
  const arrays<std::uint8_t, std::int8_t, float> tiny(20, 128, 12);
  check_view(lc::view_csr<double>(20, 128, tiny.offsets, tiny.columns, tiny.values), tiny.meant);
  const arrays<std::uint64_t, std::uint16_t, lc::half> wide(9, 65'536, 30);
  check_view(lc::view_csr<double>(9, 65'536, wide.offsets, wide.columns, wide.values), wide.meant);
  const arrays<int, int, double> none(0, 0, 0);
  check_view(lc::view_csr(0, 0, none.offsets, none.columns, none.values), none.meant);
}

TEST_CASE("views read BCSR arrays with blocks in either order") {
  const arrays<long, int, double> by_rows(2103, 600, 14, 3);
  for (std::size_t threads = 1; threads <= 3; ++threads) {
    check_view(
        lc::view_bcsr<3>(2103, 600, by_rows.offsets, by_rows.columns, by_rows.values, {.threads = threads}),
        by_rows.meant);
  }
  const arrays<short, std::size_t, float> by_columns(40, 64, 5, 4, false);
  check_view(lc::view_bcsr<4, lc::order::column_major, double>(40, 64, by_columns.offsets, by_columns.columns,
                                                               by_columns.values),
             by_columns.meant);
}

TEST_CASE("a view copies nothing, and sees values that change") {
  const ints offsets{0, 3, 4};
  const ints columns{1, 0, 1, 0, 99};
  reals values{1, 4, 3, 2};
  const auto a = lc::view_csr(2, 2, offsets, columns, values);
  CHECK((a.at(0, 1) == 4 && a.at(1, 1) == 0 && a.entries() == 4 && a.bytes() < sizeof(double) * 4));
  values[2] = 30;
  reals y(2);
  lc::multiply(a, reals{1, 10}, y);
  CHECK(y == reals{314, 2});
}

TEST_CASE("views name what is wrong with their arrays") {
  const auto refuses = [](int rows, const ints& offsets, const ints& columns, std::size_t count,
                          std::initializer_list<std::string_view> phrases) {
    const reals values(count);
    check_error([&] { (void)lc::view_csr(rows, 3, offsets, columns, values); }, phrases);
  };
  refuses(2, {1, 2, 3}, {1, 3}, 2, {"start at 1", "1-based"});
  refuses(2, {0, 1, 2}, {1, 3}, 2, {"column 3 in row 1", "2 x 3", "1-based"});
  refuses(2, {0, 0, 2}, {7, 0}, 2, {"column 7 in row 1", "out of range"});
  refuses(2, {0, 1, 2}, {-1, 0}, 2, {"column -1 in row 0"});
  refuses(2, {0, 2, 1}, {0, 1}, 2, {"decrease from 2 to 1 in row 1"});
  refuses(2, {0, -1, 1}, {0, 1}, 2, {"decrease from 0 to -1 in row 0"});
  refuses(2, {0, 2}, {0, 1}, 2, {"offsets has 2 elements", "need 3"});
  refuses(0, {}, {}, 0, {"offsets has 0 elements"});
  refuses(2, {0, 1, 3}, {0, 1}, 3, {"end at 3", "columns has only 2"});
  refuses(2, {0, 1, 2}, {0, 1}, 1, {"2 values", "only 1"});
  refuses(-2, {0}, {}, 0, {"negative"});

  const std::vector<long> offsets{0, 1};
  const ints columns{1};
  const reals values(8);
  check_error([&] { (void)lc::view_bcsr<3>(1, 2, offsets, columns, values); }, {"3 x 3 blocks", "1 x 2"});
  check_error([&] { (void)lc::view_bcsr<3>(3, 6, offsets, columns, values); }, {"9 values", "only 8"});
  const reals enough(9);
  check_error([&] { (void)lc::view_bcsr<3>(3, 3, offsets, columns, enough); },
              {"block column 1 in block row 0"});
}
