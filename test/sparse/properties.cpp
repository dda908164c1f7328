// What must hold for every format and precision.

#include <algorithm>
#include <cmath>
#include <limits>

#include <catch2/catch.hpp>

#include "sparse/samples.hpp"
#include "sparse/subject.hpp"
#include "support/dense_reference.hpp"
#include "support/messages.hpp"

namespace support {
namespace {

namespace lc = lacuna;

constexpr double nan = std::numeric_limits<double>::quiet_NaN();

scalar_rows rows_for(const pattern& shape, values kind, bool complex, std::uint64_t seed) {
  return complex ? rows_of<scalar>(with_values<scalar>(shape, kind, seed))
                 : rows_of<scalar>(with_values<double>(shape, kind, seed));
}

scalars vector_for(std::size_t size, bool complex, std::uint64_t seed) {
  scalars out = exact_vector<scalar>(size, seed);
  for (scalar& value : out) value = complex ? value : value.real();
  return out;
}

void for_each_entry(const scalar_rows& a, lc::function_ref<void(std::size_t, std::size_t, scalar)> visit) {
  for (std::size_t i = 0; i < a.rows; ++i) {
    for (std::size_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) visit(i, a.columns[k], a.values[k]);
  }
}

/// op(A) x from the dense matrix, or entry by entry where that would be too large.
scalars reference_product(const scalar_rows& a, side op, const scalars& x) {
  if (a.rows * a.cols <= 10'000) {
    const dense_reference<scalar> dense(a);
    return op == side::plain ? dense * x : dense.transposed(op == side::adjoint) * x;
  }
  scalars y(op == side::plain ? a.rows : a.cols);
  for_each_entry(a, [&](std::size_t i, std::size_t j, scalar value) {
    if (op != side::plain) std::swap(i, j);
    y[i] += (op == side::adjoint ? std::conj(value) : value) * x[j];
  });
  return y;
}

void check_equal(const char* what, const scalars& found, const scalars& expected) {
  const auto [f, e] = std::ranges::mismatch(found, expected);
  if (f != found.end())
    UNSCOPED_INFO(what << ": element " << f - found.begin() << " is " << *f << ", not " << *e);
  CHECK((f == found.end()));
}

bool operator==(const scalar_rows& a, const scalar_rows& b) {
  return a.rows == b.rows && a.cols == b.cols && a.offsets == b.offsets && a.columns == b.columns &&
         a.values == b.values;
}

/// A matrix under test, and the entries that it should hold.
struct trial {
  const subject& a;
  const scalar_rows& truth;
  bool complex;

  [[nodiscard]] std::size_t inputs(side op) const { return op == side::plain ? truth.cols : truth.rows; }
  [[nodiscard]] std::size_t outputs(side op) const { return op == side::plain ? truth.rows : truth.cols; }

  void check_product(side op) const {
    CAPTURE(static_cast<int>(op));
    const scalars x = vector_for(inputs(op), complex, 1);
    scalars expected = reference_product(truth, op, x);
    scalars y(outputs(op), nan);
    CHECK(a.multiply(op, 1, x, 0, y) == 0);
    check_equal("y = A x over NaN", y, expected);

    const scalar alpha(-2, complex ? 1 : 0);
    const scalar beta(0.5, complex ? -1 : 0);
    y = vector_for(outputs(op), complex, 2);
    if (op == side::plain) {
      scalars sum = expected;
      for (std::size_t i = 0; i < y.size(); ++i) sum[i] += y[i];
      check_equal("the chunks of A x + b", a.multiply_add_by_chunks(x, y), sum);
    }
    for (std::size_t i = 0; i < y.size(); ++i) expected[i] = alpha * expected[i] + beta * y[i];
    a.multiply(op, alpha, x, beta, y);
    check_equal("y = alpha A x + beta y", y, expected);
  }

  void check_entries() const {
    const subject::facts facts = a.about();
    CHECK((facts.rows == truth.rows && facts.cols == truth.cols && facts.entries == truth.entries()));
    CHECK((a.to_rows({0, truth.rows}, {0, truth.cols}) == truth));
  }

  void check_lookup() const {
    const lc::index_range rows{truth.rows / 3, truth.rows - truth.rows / 4};
    const lc::index_range cols{truth.cols / 5, truth.cols - truth.cols / 3};
    lc::triplets<scalar> inside(rows.size(), cols.size());
    scalars found;
    scalars expected;
    std::size_t count = 0;
    for_each_entry(truth, [&](std::size_t i, std::size_t j, scalar value) {
      if (rows.contains(i) && cols.contains(j)) inside.add(i - rows.first, j - cols.first, value);
      if (count++ % (truth.entries() / 20 + 1) != 0) return;
      found.push_back(a.at(i, j));
      expected.push_back(value);
      if (j + 1 == truth.cols || truth.find(i, j + 1)) return;
      found.push_back(a.at(i, j + 1));
      expected.emplace_back(0);
    });
    check_equal("at", found, expected);
    CHECK((a.to_rows(rows, cols) == rows_of<scalar>(inside)));
  }

  /// A value that is not finite reaches the rows with an entry in its column, and none outside its blocks.
  void check_containment(side op, std::size_t place, double poison) const {
    CAPTURE(static_cast<int>(op), place, poison);
    const std::string description = a.about().description;
    const std::size_t name = description.find("bcsr<");
    const std::size_t block = name == std::string::npos ? 1 : std::stoul(description.substr(name + 5));
    std::vector<bool> must(outputs(op));
    std::vector<bool> may(outputs(op) / block + 1);
    for_each_entry(truth, [&](std::size_t i, std::size_t j, scalar) {
      if (op != side::plain) std::swap(i, j);
      if (j == place) must[i] = true;
      if (j / block == place / block) may[i / block] = true;
    });
    scalars x = vector_for(inputs(op), complex, 3);
    scalars expected = reference_product(truth, op, x);
    x[place] = poison;
    scalars y(outputs(op));
    a.multiply(op, 1, x, 0, y);
    constexpr double poisoned = 1e99;
    for (std::size_t i = 0; i < y.size(); ++i) {
      if (!std::isfinite(y[i].real() + y[i].imag())) y[i] = poisoned;
      if (must[i] || (may[i / block] && y[i] == poisoned)) expected[i] = poisoned;
    }
    check_equal("a product with one bad element", y, expected);
  }

  /// With an x that makes every sum round.
  void check_same_bits(const subject& twin, side op) const {
    scalars x = vector_for(inputs(op), complex, 4);
    for (scalar& value : x) value /= 3;
    scalars first(outputs(op));
    scalars second = first;
    a.multiply(op, 1, x, 0, first);
    twin.multiply(op, 1, x, 0, second);
    check_equal("a repeated product", second, first);
  }
};

/// A sample's entries, and those of the updates that it is given.
struct prepared {
  sample source;
  scalar_rows first;
  scalar_rows renewed;
  scalar_rows subset;
  scalar_rows subset_with_zeros;

  prepared(sample from, bool complex)
      : source(std::move(from)),
        first(rows_for(source.shape, source.kind, complex, 1)),
        renewed(rows_for(source.shape, source.kind, complex, 2)),
        subset(rows_for(thinned(source.shape, 3), source.kind, complex, 3)),
        subset_with_zeros(first) {
    std::ranges::fill(subset_with_zeros.values, 0);
    for_each_entry(subset, [&](std::size_t i, std::size_t j, scalar value) {
      subset_with_zeros.values.at(first.find(i, j).value_or(first.entries())) = value;
    });
  }
};

std::vector<prepared> prepare_samples(bool complex) {
  std::vector<prepared> out;
  for (sample& s : chosen_samples()) out.emplace_back(std::move(s), complex);
  for (std::uint64_t seed = 0; seed < 40; ++seed) out.emplace_back(random_sample(seed), complex);
  return out;
}

/// An update with as many entries as the pattern, one of which has moved outside it, changes nothing.
void check_refused_update(subject& a, const scalar_rows& held) {
  scalar_rows moved = held;
  for (std::size_t i = held.rows; i-- > 0;) {
    if (held.row(i).empty() || held.columns_of(i).back() + 1 == held.cols) continue;
    const std::string place = lc::detail::position_text(i, ++moved.columns[held.offsets[i + 1] - 1]);
    return check_error<lc::numeric_error>([&] { a.update(moved); }, {place, "not in the pattern"});
  }
}

void check_updates(subject& a, const prepared& sample, bool complex) {
  a.update(sample.subset);
  trial{a, sample.subset_with_zeros, complex}.check_entries();
  a.update(sample.renewed);
  check_refused_update(a, sample.first);
  trial{a, sample.renewed, complex}.check_entries();
  trial{a, sample.renewed, complex}.check_product(side::plain);
}

std::string check_sample(const maker& format, const prepared& sample, std::size_t threads) {
  const lc::matrix_options options{.threads = threads, .max_fill = HUGE_VAL};
  const auto a = format.make(sample.first, options);
  std::string description = a->about().description;
  CAPTURE(format.name, sample.source.name, threads, description);
  const trial t{*a, sample.first, format.complex};
  t.check_entries();
  t.check_product(side::plain);
  t.check_product(side::transposed);
  if (format.complex) t.check_product(side::adjoint);
  if (threads == 2) return description;

  t.check_lookup();
  if (sample.first.rows * sample.first.cols != 0) {
    t.check_containment(side::plain, threads == 1 ? 0 : sample.first.cols - 1, nan);
    t.check_containment(side::plain, sample.first.cols / 2, HUGE_VAL);
    t.check_containment(side::transposed, sample.first.rows / 2, nan);
  }
  if (threads == 3) {
    const auto twin = format.make(sample.first, options);
    t.check_same_bits(*twin, side::plain);
    t.check_same_bits(*twin, side::transposed);
  }
  check_updates(*a, sample, format.complex);
  return description;
}

}  // namespace

std::string check_properties(const maker& format) {
  static const std::vector<prepared> real_samples = prepare_samples(false);
  static const std::vector<prepared> complex_samples = prepare_samples(true);
  std::string descriptions;
  for (const prepared& sample : format.complex ? complex_samples : real_samples) {
    const values kind = sample.source.kind;
    if (format.needs_symmetry() && kind != values::symmetric && kind != values::hermitian) continue;
    if (sample.source.shapeless && format.name.find("diag") != std::string::npos) continue;
    const bool splits = sample.first.entries() > 12'000;
    for (std::size_t threads = 1; threads <= (splits ? 3 : 1); ++threads)
      descriptions += check_sample(format, sample, threads) + '\n';
  }
  return descriptions;
}

void check_sharing(const maker& format) {
  // Its outer diagonals reach past a thread's whole share.
  const pattern far_reaching = banded(66'001, 66'001, {-23'000, -1, 0, 1, 23'000});
  pattern shapeless{4099, 4099};
  for (std::size_t k = 0; k < 9 * shapeless.rows; ++k) shapeless.places.emplace_back(k / 9, k * 611 % 4099);
  const pattern grid = stencil();
  const std::initializer_list<std::tuple<const pattern*, values, const char*>> cases{
      {&grid, values::symmetric, "symmetric halves shared"},
      {&far_reaching, values::hermitian, "symmetric halves shared"},
      {&grid, values::constant, "repeated values shared"},
      {&shapeless, values::constant, "repeated values shared"}};
  for (const auto& [shape, kind, finding] : cases) {
    CAPTURE(format.name, shape->rows, finding);
    const scalar_rows regular = rows_for(*shape, kind, format.complex, 1);
    const auto a = format.make(regular, {.threads = 3});
    const subject::facts before = a->about();
    CHECK_THAT(before.description, Catch::Contains(finding));
    const auto take = [&](const scalar_rows& fresh) {
      a->update(fresh);
      trial{*a, fresh, format.complex}.check_product(side::plain);
      return a->about();
    };

    for (const std::size_t row : {std::size_t{0}, shape->rows * 2 / 3, shape->rows - 1}) {
      scalar_rows one_changed = regular;
      one_changed.values[regular.offsets[row == 0 ? 1 : row] - (row == 0 ? 1 : 0)] = 5;
      take(one_changed);
    }
    const subject::facts broken = take(rows_for(*shape, values::general, format.complex, 2));
    CHECK_THAT(broken.description, !Catch::Contains("shared"));
    CHECK(broken.bytes > before.bytes);
    const subject::facts restored = take(regular);
    CHECK(restored.description == before.description);
    CHECK(restored.bytes == before.bytes);
  }
}

}  // namespace support
