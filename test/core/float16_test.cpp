#include <bit>
#include <cmath>

#include <catch2/catch.hpp>

#include <lacuna/core/pack.hpp>

namespace {

namespace lc = lacuna;

constexpr unsigned patterns = 0x1'0000;

/// What 16 bits mean by IEEE 754's definition. With `unbounded`, the top exponent is an ordinary one.
double decode(unsigned bits, int exponent_bits, bool unbounded = false) {
  const int fraction_bits = 15 - exponent_bits;
  const auto size = static_cast<int>(bits & 0x7fffU);
  const int exponent = size >> fraction_bits;
  const int fraction = size % (1 << fraction_bits);
  const int bias = (1 << (exponent_bits - 1)) - 1;
  double value = std::ldexp(fraction + (exponent == 0 ? 0 : 1 << fraction_bits),
                            std::max(exponent, 1) - bias - fraction_bits);
  if (exponent == 2 * bias + 1 && !unbounded) value = fraction == 0 ? HUGE_VAL : std::nan("");
  return bits >= 0x8000 ? -value : value;
}

template <class Real>
unsigned count_wrong(const std::vector<Real>& widened, int exponent_bits) {
  unsigned wrong = 0;
  for (unsigned bits = 0; bits < patterns; ++bits) {
    const double expected = decode(bits, exponent_bits);
    const auto found = static_cast<double>(widened[bits]);
    const bool same = std::bit_cast<std::uint64_t>(found) == std::bit_cast<std::uint64_t>(expected);
    if (std::isnan(expected) ? !std::isnan(found) : !same) ++wrong;
  }
  return wrong;
}

template <unsigned ExponentBits, class Real, std::size_t... Widths>
void check_widening() {
  using narrow = lc::float16<ExponentBits>;
  std::vector<narrow> all(patterns + 64);
  std::vector<Real> widened(all.size());
  for (unsigned bits = 0; bits < patterns; ++bits) {
    all[bits] = narrow::from_bits(static_cast<std::uint16_t>(bits));
    widened[bits] = static_cast<Real>(all[bits]);
  }
  std::vector wrong{count_wrong(widened, ExponentBits)};
  const auto in_packs = [&]<std::size_t N>(lc::pack<Real, N>) {
    std::ranges::fill(widened, Real{1});
    for (std::size_t k = 0; k < patterns; k += N) lc::pack<Real, N>::load(&all[k]).store(&widened[k]);
    wrong.push_back(count_wrong(widened, ExponentBits));
  };
  (in_packs(lc::pack<Real, Widths>{}), ...);
  CHECK(wrong == std::vector(wrong.size(), 0U));
}

/// Each value, each midpoint between two, and the nearest `Real`s on either side of it.
template <unsigned ExponentBits, class Real>
void check_rounding() {
  using narrow = lc::float16<ExponentBits>;
  std::vector<unsigned> wrong;
  for (unsigned bits = 0; bits < narrow::infinity_bits; ++bits) {
    const auto rounds_to = [](Real value, unsigned expected) {
      return narrow(value).bits() == expected && narrow(-value).bits() == (expected | 0x8000U);
    };
    const double value = decode(bits, ExponentBits);
    const auto tie = static_cast<Real>((value + decode(bits + 1, ExponentBits, true)) / 2);
    const bool right = rounds_to(static_cast<Real>(value), bits) && rounds_to(tie, bits + bits % 2) &&
                       rounds_to(std::nextafter(tie, Real{0}), bits) &&
                       rounds_to(std::nextafter(tie, std::numeric_limits<Real>::infinity()), bits + 1);
    if (!right && wrong.size() < 10) wrong.push_back(bits);
  }
  CAPTURE(wrong);
  CHECK(wrong.empty());

  using limits = std::numeric_limits<Real>;
  CHECK(narrow(limits::max()).bits() == narrow::infinity_bits);
  CHECK(narrow(-limits::infinity()).bits() == (narrow::infinity_bits | 0x8000U));
  CHECK(narrow(limits::denorm_min()).bits() == 0);
  CHECK(std::isnan(static_cast<float>(narrow(limits::quiet_NaN()))));
}

}  // namespace

TEST_CASE("all 65,536 values of half and bfloat16 widen exactly, alone and in packs") {
  check_widening<5, float, 1, 2, 3, 4, 8, 16, 32>();
  check_widening<5, double, 1, 2, 3, 4, 8, 16>();
  check_widening<8, float, 1, 2, 3, 4, 8, 16, 32>();
  check_widening<8, double, 1, 2, 3, 4, 8, 16>();
}

TEST_CASE("half and bfloat16 round once, to nearest with ties to even") {
  check_rounding<5, float>();
  check_rounding<5, double>();
  check_rounding<5, long double>();
  check_rounding<8, float>();
  check_rounding<8, double>();
  check_rounding<8, long double>();
}

TEST_CASE("16-bit values compare as numbers") {
  CHECK((lc::half(0.0) == lc::half(-0.0)));
  CHECK((lc::half(NAN) != lc::half(NAN)));
  CHECK((lc::half(2049) == lc::half(2048.0)));
}
