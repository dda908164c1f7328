// Every precision, in `automatic`, which brings the kernels of four formats.

#include <catch2/catch.hpp>

#include <lacuna/sparse/automatic.hpp>
#include <lacuna/sparse/symmetric.hpp>

#include "sparse/subject_of.hpp"
#include "support/messages.hpp"
#include "support/own_number.hpp"

namespace {

namespace lc = lacuna;
using lc::bfloat16;
using lc::half;
using lc::mixed;
using support::maker;
using support::maker_of;
using support::rows_of;
using support::scalar;

const maker in_float = maker_of<lc::automatic, float>("float");
const maker in_long_double = maker_of<lc::automatic, long double>("long double");
const maker in_complex_float = maker_of<lc::automatic, std::complex<float>>("complex float");
const maker in_complex = maker_of<lc::automatic, scalar>("complex double");
const maker in_own_number = maker_of<lc::automatic, support::own_number>("a user's number");
const maker float_in_double = maker_of<lc::automatic, mixed<float, double>>("mixed<float, double>");
const maker half_in_double = maker_of<lc::automatic, mixed<half, double>>("mixed<half, double>");
const maker half_in_float = maker_of<lc::automatic, mixed<half, float>>("mixed<half, float>");
const maker bfloat_in_double = maker_of<lc::automatic, mixed<bfloat16, double>>("mixed<bfloat16, double>");
const maker float_in_complex = maker_of<lc::automatic, mixed<float, scalar>>("mixed<float, complex double>");

static_assert(std::same_as<lc::storage_t<mixed<float, scalar>>, std::complex<float>>);
static_assert(!lc::precision<int> && !lc::precision<half>);

lc::triplets<double> row_of(std::initializer_list<double> values) {
  lc::triplets<double> out(1, values.size());
  for (const double value : values) out.add(0, out.size(), value);
  return out;
}

double row_sum(const support::subject& a) {
  support::scalars y(1);
  a.multiply(support::side::plain, 1, support::scalars(a.about().cols, 1), 0, y);
  return y[0].real();
}

}  // namespace

TEST_CASE("every precision has the properties of a matrix, in each format that automatic chooses") {
  for (const maker* precision :
       {&in_float, &in_long_double, &in_complex_float, &in_complex, &in_own_number, &float_in_double,
        &half_in_double, &half_in_float, &bfloat_in_double, &float_in_complex}) {
    const std::string chosen = '\n' + support::check_properties(*precision);
    for (const char* format : {"\ncsr", "\nsell", "\ndiag", "\nbcsr"}) {
      CAPTURE(precision->name, format);
      CHECK((chosen.find(format) != std::string::npos));
    }
  }
}

TEST_CASE("sharing follows updates of complex and of 16-bit values") {
  support::check_sharing(in_complex);
  support::check_sharing(half_in_double);
}

TEST_CASE("a symmetric format holds Hermitian and complex symmetric matrices") {
  const maker format = maker_of<lc::symmetric<lc::csr>, scalar>("symmetric<csr>");
  support::check_properties(format);

  const auto with = [](scalar corner, scalar upper) {
    lc::triplets<scalar> entries(2, 2);
    entries.add(0, 0, corner);
    entries.add(0, 1, upper);
    entries.add(1, 0, {1, 1});
    return entries;
  };
  const auto a = format(with(2, {1, -1}));
  CHECK(a->at(0, 1) == scalar(1, -1));
  a->update(rows_of<scalar>(with({0, 2}, {1, 1})));
  CHECK(a->at(0, 1) == scalar(1, 1));
  support::check_error<lc::numeric_error>(
      [&] {
        format(with({0, 2}, {1, -1}));
      },
      {"(0, 1)", "not symmetric"});
}

TEST_CASE("values are rounded to the storage type and summed in the compute type") {
  const auto third = row_of({4.0 / 3});
  CHECK(float_in_double(third)->at(0, 0) == double{4.0F / 3});
  CHECK(float_in_complex(third)->at(0, 0) == double{4.0F / 3});
  CHECK(half_in_double(third)->at(0, 0) == 1365.0 / 1024);
  CHECK(bfloat_in_double(third)->at(0, 0) == 171.0 / 128);

  const auto spread = row_of({0x1p15, 0x1p-14});
  for (const maker* wide : {&float_in_double, &half_in_double, &bfloat_in_double, &float_in_complex})
    CHECK(row_sum(*(*wide)(spread)) == 0x1p15 + 0x1p-14);
  CHECK(row_sum(*half_in_float(spread)) == 0x1p15);

  constexpr long double least = std::numeric_limits<long double>::epsilon();
  const lc::matrix<lc::automatic, long double> a(
      lc::compressed_rows<long double>{{1, 2, {0, 2}, {0, 1}}, {1 + least, least}});
  std::vector<long double> y(1);
  lc::multiply(a, a.make_domain_vector(1), y);
  CHECK(y[0] == 1 + 2 * least);
}

TEST_CASE("a value too large for its storage is refused, and tiny ones are kept") {
  using support::check_error;
  check_error<lc::numeric_error>(
      [] {
        half_in_double(row_of({1, 1e6}));
      },
      {"(0, 1)", "1e+06", "overflows half"});
  check_error<lc::numeric_error>([] { float_in_double(row_of({-1e39})); }, {"(0, 0)", "overflows float"});
  check_error<lc::numeric_error>([] { float_in_complex(row_of({1e39})); }, {"overflows float"});
  check_error<lc::numeric_error>([] { bfloat_in_double(row_of({3.4e38})); }, {"overflows bfloat16"});
  CHECK(half_in_double(row_of({65'519}))->at(0, 0) == 65'504.0);
  CHECK(half_in_double(row_of({HUGE_VAL}))->at(0, 0) == HUGE_VAL);

  for (const maker* narrow : {&half_in_double, &half_in_float, &bfloat_in_double, &float_in_double}) {
    CAPTURE(narrow->name);
    const double too_large = narrow == &half_in_float ? 1e6 : 1e39;
    const auto a = (*narrow)(row_of({1e-30, 3e-30}));
    CHECK(a->at(0, 0).real() == Approx(1e-30).epsilon(0x1p-8));
    CHECK(row_sum(*a) == Approx(4e-30).epsilon(0x1p-8));
    check_error<lc::numeric_error>(
        [&] {
          a->update(rows_of<scalar>(row_of({1, too_large})));
        },
        {"overflows"});
    CHECK(row_sum(*a) == Approx(4e-30).epsilon(0x1p-8));
    a->update(rows_of<scalar>(row_of({1000, 24})));
    CHECK(row_sum(*a) == 1024);
  }
}

TEST_CASE("a matrix converts from precision to precision") {
  const lc::matrix<lc::automatic, mixed<half, double>> small(row_of({0x1p-40 * 4 / 3, -0x1p-41}));
  const lc::matrix<lc::csr, mixed<bfloat16, float>> rounded(small);
  const lc::matrix<lc::csr, support::own_number> own(rounded);
  const lc::matrix<lc::csr, scalar> complex(own);
  CHECK(small.at(0, 0) == 0x1p-40 * 1365 / 1024);
  CHECK(complex.at(0, 0) == 0x1p-40 * 171 / 128);
  CHECK(complex.at(0, 1) == -0x1p-41);
}
