// Every format, in double.

#include <catch2/catch.hpp>

#include <lacuna/sparse/automatic.hpp>
#include <lacuna/sparse/coo.hpp>
#include <lacuna/sparse/csc.hpp>
#include <lacuna/sparse/format_sizes.hpp>
#include <lacuna/sparse/symmetric.hpp>

#include "sparse/samples.hpp"
#include "sparse/subject_of.hpp"
#include "support/messages.hpp"

namespace {

namespace lc = lacuna;
using support::check_error;
using support::listed;
using support::maker;
using support::maker_of;
using support::rows_of;
using support::scalar;
using support::scalars;
using support::side;
using support::values;
using support::with_values;

/// A user's format with nothing but what `storage_format` demands. It keeps each row backwards.
struct backwards {
  template <class Value>
  struct storage {
    lc::compressed_rows<Value> held;

    storage(lc::compressed_rows<Value> a, const lc::matrix_options& /*options*/) : held(std::move(a)) {}
    [[nodiscard]] std::size_t bytes() const { return held.entries() * (sizeof(Value) + 4); }

    template <class Visit>
    void visit_row(std::size_t i, Visit&& visit) const {
      for (std::size_t k = held.offsets[i + 1]; k-- > held.offsets[i];)
        visit(held.columns[k], held.values[k]);
    }
  };
};

static_assert(lc::storage_format<backwards> && !lc::storage_format<double>);

const std::vector<maker> formats{
    maker_of<lc::coo>("coo"),
    maker_of<lc::csr>("csr"),
    maker_of<lc::csc>("csc"),
    maker_of<lc::bcsr<3>>("bcsr<3>"),
    maker_of<lc::diag>("diag"),
    maker_of<lc::sell>("sell"),
    maker_of<lc::symmetric<lc::csr>>("symmetric<csr>"),
    maker_of<lc::symmetric<lc::bcsr<3>>>("symmetric<bcsr<3>>"),
    maker_of<lc::symmetric<lc::diag>>("symmetric<diag>"),
    maker_of<lc::automatic>("automatic"),
    maker_of<backwards>("a user's own"),
};

const maker& format(std::string_view name) {
  return *std::ranges::find(formats, name, &maker::name);
}

lc::triplets<double> example() {
  return listed(5, 5,
                {{0, 0, 2},
                 {0, 1, 4},
                 {1, 1, -1},
                 {1, 2, -5},
                 {2, 2, 7},
                 {2, 3, 1},
                 {3, 0, 11},
                 {3, 3, 1},
                 {3, 4, 2},
                 {4, 1, 12},
                 {4, 4, 1}});
}

template <class Item>
std::vector<long> numbers(std::span<const Item> items) {
  return {items.begin(), items.end()};
}

}  // namespace

TEST_CASE("every format has the properties of a matrix") {
  for (const maker& f : formats) support::check_properties(f);
}

TEST_CASE("automatic follows updates that break and restore symmetry and repetition") {
  support::check_sharing(format("automatic"));
}

TEST_CASE("a small matrix has the known layouts and product") {
  using expected = std::vector<long>;
  CHECK(numbers(lc::matrix<lc::csr>(example()).storage().row_offsets()) == expected{0, 2, 4, 6, 9, 11});
  CHECK(numbers(lc::matrix<lc::csc>(example()).storage().column_offsets()) == expected{0, 2, 5, 7, 9, 11});
  CHECK(numbers(lc::matrix<lc::diag>(example()).storage().offsets()) == expected{-3, 0, 1});
  for (const maker& f : formats) {
    if (f.needs_symmetry()) continue;
    scalars y(5);
    f(example())->multiply(side::plain, 1, {1, 2, 3, 4, 5}, 0, y);
    CHECK(y == scalars{10, -17, 25, 25, 29});
  }

  const lc::matrix<lc::csr> gaps(listed(5, 5, {{1, 4, 2}, {3, 0, 6}}));
  CHECK(numbers(gaps.storage().row_offsets()) == expected{0, 0, 1, 1, 2, 2});
  const lc::bcsr<2>::storage<double> blocks(lc::assemble(listed(2, 4, {{0, 3, 1}, {1, 0, 2}})),
                                            {.threads = 1});
  CHECK(numbers(blocks.block_columns()) == expected{0, 1});
}

TEST_CASE("a matrix sums duplicates, keeps zeros and tiny entries, and drops only when asked") {
  const lc::matrix<lc::csr> summed(listed(2, 2, {{0, 0, 5}, {0, 0, -2}, {1, 1, 1}, {0, 0, 4}, {1, 1, 2}}));
  CHECK((summed.entries() == 2 && summed.at(0, 0) == 7 && summed.at(1, 1) == 3));

  const auto small = listed(2, 2, {{0, 0, 1e-30}, {0, 1, 0}, {1, 0, 0}, {1, 1, -0.5}});
  for (const maker& f : formats) {
    CAPTURE(f.name);
    const auto kept = f(small);
    CHECK((kept->about().entries == 4 && kept->at(0, 0) == 1e-30));
    const auto dropped = f(small, {.drop_tolerance = 0.5});
    CHECK((dropped->about().entries == 1 && dropped->at(1, 1) == -0.5));
    dropped->update(rows_of<scalar>(listed(2, 2, {{0, 0, 0.25}, {1, 1, 3}})));
    CHECK((dropped->at(0, 0) == 0.0 && dropped->at(1, 1) == 3.0));
  }
  const auto cancelling = listed(1, 3, {{0, 0, 9}, {0, 1, 0.4}, {0, 0, -8.9}, {0, 1, 0.4}, {0, 2, NAN}});
  const lc::matrix<lc::csr> after_summing(cancelling, {.drop_tolerance = 0.5});
  CHECK(
      (after_summing.entries() == 2 && after_summing.at(0, 1) == 0.8 && std::isnan(after_summing.at(0, 2))));
  check_error([&] { format("csr")(small, {.drop_tolerance = -1}); }, {"drop_tolerance is -1"});
}

TEST_CASE("a matrix converts from format to format, and is a value") {
  const auto entries =
      with_values<double>(support::mirrored(support::with_strays(support::stencil(), 30)), values::symmetric);
  const lc::matrix<lc::csc> first(entries);
  lc::matrix<lc::automatic> last;
  CHECK((last.rows() == 0 && last.cols() == 0));
  {
    const lc::matrix<lc::symmetric<lc::csr>> second(first);
    const lc::matrix<lc::automatic> third{lc::matrix<lc::bcsr<3>>(second)};
    last = third;
  }
  const lc::matrix<lc::automatic> serial(last, {.threads = 1});
  CHECK(serial.threads() == 1);
  const auto expected = lc::assemble(entries);
  for (const auto& rows : {last.to_rows(), serial.to_rows()})
    CHECK((rows.offsets == expected.offsets && rows.columns == expected.columns &&
           rows.values == expected.values));
}

TEST_CASE("padded formats refuse a matrix past the fill limit, which can be raised") {
  lc::triplets<double> anti_diagonal(500, 500);
  for (int i = 0; i < 500; ++i) anti_diagonal.add(i, 499 - i, 1);
  check_error<lc::limit_error>([&] { format("diag")(anti_diagonal); },
                               {"diag", "fill", "limit of 10", "csr", "max_fill"});
  CHECK(format("diag")(anti_diagonal, {.max_fill = 500})->at(3, 496) == 1.0);
  CHECK_THAT(format("automatic")(anti_diagonal)->about().description, !Catch::Contains("diag"));

  const auto scattered = lc::assemble(with_values<double>(support::scattered(2000, 2000, 2)));
  using eights = lc::bcsr<8>::storage<double>;
  check_error<lc::limit_error>([&] { eights(scattered, {.threads = 1}); }, {"bcsr<8>", "at least 6", "csr"});
  CHECK(eights(scattered, {.threads = 1, .max_fill = 64}).bytes() >
        50 * sizeof(double) * scattered.entries());
}

TEST_CASE("a symmetric format refuses any other matrix, and survives the attempt") {
  const auto good = listed(2, 2, {{0, 0, 1}, {0, 1, 2}, {1, 0, 2}});
  const auto bad = listed(2, 2, {{0, 0, 5}, {0, 1, 2}, {1, 0, 3}});
  for (const maker& f : formats) {
    if (!f.needs_symmetry()) continue;
    check_error([&] { f(listed(2, 3, {})); }, {"square", "2 x 3"});
    check_error<lc::numeric_error>([&] { f(listed(2, 2, {{1, 0, 2}})); }, {"(1, 0)", "both triangles"});
    check_error<lc::numeric_error>([&] { f(bad); }, {"(0, 1)", "not symmetric"});
    const auto a = f(good);
    check_error<lc::numeric_error>([&] { a->update(rows_of<scalar>(bad)); }, {"not symmetric"});
    CHECK((a->at(0, 0) == 1.0 && a->at(1, 0) == 2.0));
  }
}

TEST_CASE("wrong operands are errors that name the cause") {
  lc::matrix<lc::csr> a(example());
  std::vector<double> x(5);
  std::vector<double> longer(6);
  check_error([&] { lc::multiply(a, x, x); }, {"x and y are the same vector"});
  check_error([&] { lc::multiply(a, std::span(longer).first(5), std::span(longer).last(5)); }, {"overlap"});
  check_error([&] { lc::multiply(a, longer, x); }, {"x has length 6", "length 5"});
  check_error([&] { lc::multiply(a, x, longer); }, {"y has length 6", "length 5"});
  check_error([&] { (void)a.at(5, 0); }, {"(5, 0)", "5 x 5"});
  check_error([&] { (void)a.at(0, -1); }, {"(0, -1)"});
  check_error([&] { (void)a.to_rows({2, 6}, {0, 5}); }, {"[2, 6)", "5 x 5"});
  check_error([&] { a.update(listed(5, 4, {})); }, {"5 x 5", "5 x 4"});
  check_error([&] { (void)lc::matrix<lc::csr>(listed(2, 3, {})).make_vector(); },
              {"2 x 3", "make_domain_vector"});
}

TEST_CASE("a row of 17,000 entries wastes no memory and leaves the threads balanced") {
  const support::pattern grid = support::stencil(18'000, 18'000);
  const auto without = with_values<double>(grid);
  const auto entries = with_values<double>(support::with_long_row(grid, 4000, 17'000));
  const auto rows = rows_of<scalar>(entries);
  for (const maker& f : formats) {
    if (f.needs_symmetry()) continue;
    CAPTURE(f.name);
    const auto a = f(entries, {.threads = 3});
    CHECK(a->about().bytes < f(without)->about().bytes + std::size_t{13} * 17'000);
    std::vector<std::size_t> work(lc::thread_count(3));
    a->for_each_row_part([&](std::size_t part, lc::index_range share) {
      work.at(part) = rows.span_of(share).size() + 2 * share.size();
    });
    CHECK(10 * std::ranges::max(work) < 12 * std::ranges::min(work));
  }
}

TEST_CASE("products stay right for matrices that outgrow the cache, which take other paths") {
  const auto check = [](const maker& f, std::size_t size, std::size_t longest) {
    support::scalar_rows rows{{.rows = size, .cols = size + longest}};
    const scalars x = support::exact_vector<scalar>(rows.cols);
    scalars expected(size);
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t k = 0; k < (i % 4 == 3 ? longest : 3 + i % 2); ++k) {
        rows.columns.push_back(static_cast<lc::local_index>(i + k));
        rows.values.emplace_back(support::exact_value<double>(4 * i + k, 1));
        expected[i] += 2 * x[i + k].real() * rows.values.back();
      }
      rows.offsets.push_back(static_cast<lc::local_index>(rows.columns.size()));
    }
    scalars y(size, NAN);
    f.make(rows, {.threads = 2})->multiply(side::plain, 2, x, 0, y);
    CAPTURE(f.name);
    CHECK((y == expected));
  };
  for (const maker& f : formats) {
    if (f.needs_symmetry()) continue;
    // Rows of 14 make 7.75 numbers a row, with x and y. Diagonals write past the cache only from 32 MB on.
    f.name == "diag" ? check(f, 750'001, 4) : check(f, lc::detail::cached_numbers / 7 | 1U, 14);
  }
}

TEST_CASE("columns take 16 bits wherever their group of rows allows") {
  const auto described = [](std::size_t far_column, std::size_t rows) {
    auto shape = support::banded(rows, 70'000, {0});
    shape.places.emplace_back(0, far_column);
    return format("csr")(with_values<double>(shape))->about().description;
  };
  CHECK(described(65'535, 1000) == "csr: 16-bit columns");
  CHECK(described(65'536, 1000) == "csr: 16-bit and 32-bit columns");
  CHECK(described(65'536, 256) == "csr: 32-bit columns");
}

TEST_CASE("automatic finds diagonals, blocks and repetition, and says why") {
  const auto chosen = [](const support::pattern& shape, values kind = values::general, bool share = true) {
    return format("automatic")(with_values<double>(shape, kind), {.share_repeats = share})->about();
  };
  using Catch::StartsWith;
  CHECK_THAT(chosen(support::with_strays(support::stencil(), 20)).description,
             StartsWith("diag: 7 diagonals"));
  CHECK_THAT(chosen(support::scattered(3000, 3000, 9)).description, StartsWith("sell"));
  for (const std::size_t size : {3U, 4U, 5U, 6U, 8U}) {
    CHECK_THAT(chosen(support::blocked(1200, 1200, size, 6)).description,
               StartsWith("bcsr<" + std::to_string(size)));
  }
  const std::size_t plain = chosen(support::stencil()).bytes;
  CHECK(3 * chosen(support::stencil(), values::symmetric).bytes < 2 * plain);
  CHECK(4 * chosen(support::stencil(), values::constant).bytes < plain);
  CHECK_THAT(chosen(support::stencil(), values::constant, false).description, !Catch::Contains("repeated"));
  CHECK_THAT(lc::matrix<lc::automatic>(example()).storage().reason(),
             Catch::Contains("lowest estimated cost"));
}

TEST_CASE("format_sizes gives the bytes of real matrices, or the reason for a refusal") {
  const auto symmetric =
      with_values<double>(support::mirrored(support::blocked(60, 60, 3, 2)), values::symmetric);
  const lc::matrix_options generous{.max_fill = 100};
  const auto sizes = lc::format_sizes(lc::assemble(symmetric), generous);
  CHECK(sizes.size() == 9);
  for (const lc::format_size& size : sizes) {
    REQUIRE(std::ranges::count(formats, size.format, &maker::name) == 1);
    const auto facts = format(size.format)(symmetric, generous)->about();
    CHECK((size.bytes == facts.bytes && size.note == facts.description));
  }

  const auto wide = lc::assemble(with_values<double>(support::scattered(3000, 2'000'000'000, 2)));
  const std::size_t before = support::allocated_bytes();
  std::string refused;
  for (const lc::format_size& size : lc::format_sizes(wide)) {
    if (!size.bytes && !size.note.empty()) refused += size.format + " ";
  }
  CHECK(refused == "csc diag symmetric<csr> symmetric<diag> ");
  CHECK(support::allocated_bytes() - before < 10'000'000);
}

TEST_CASE("a matrix that was moved from has no rows, and refuses a product") {
  lc::matrix<lc::csr> a(listed(2, 2, {{0, 0, 1}}));
  const lc::matrix<lc::csr> b = std::move(a);
  const std::vector<double> x(2);
  std::vector<double> y(2);
  CHECK(b.rows() == 2);
  check_error([&] { lc::multiply(a, x, y); }, {"needs length 0"});  // NOLINT(bugprone-use-after-move)
}
