#include <catch2/catch.hpp>

#include <lacuna/dense/dense_view.hpp>

#include "support/messages.hpp"

namespace lc = lacuna;

TEST_CASE("a dense view reads and writes memory in either order") {
  std::vector<double> elements(12);
  std::iota(elements.begin(), elements.end(), 0);
  const auto by_rows = lc::row_major(elements, 3, 4);
  const lc::dense_view<const double> by_columns = lc::column_major(elements, 3, 4);
  CHECK((by_rows(1, 2) == 6 && by_columns(1, 2) == 7));
  CHECK((by_rows.transposed().rows() == 4 && by_rows.transposed()(2, 1) == 6));

  const auto inner = by_rows.block({1, 3}, {1, 3});
  CHECK((inner.rows() == 2 && inner.stride() == 4 && inner(1, 0) == 9));
  CHECK((inner.footprint().data() == &elements[5] && inner.footprint().size() == 6));
  CHECK(by_columns.block({1, 3}, {2, 4})(1, 1) == 11);
  CHECK(by_rows.block({3, 3}, {0, 4}).footprint().empty());
  inner(0, 1) = -1;
  CHECK(elements[6] == -1);
}

TEST_CASE("a dense view refuses memory that does not fit its shape") {
  using support::check_error;
  std::vector<double> elements(12);
  check_error([&] { lc::row_major(elements, 3, 5); }, {"12 elements", "3 x 5"});
  check_error([&] { lc::row_major(elements, (std::size_t{1} << 62U) + 3, 4); }, {"12 elements"});
  check_error([&] { lc::dense_view(elements.data(), 4, 3, lc::order::column_major, 3); },
              {"stride of 3", "4 x 3"});
}
