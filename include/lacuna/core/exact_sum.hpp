// Sums without rounding, which are the same in any order.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>

#include <lacuna/core/function_ref.hpp>
#include <lacuna/core/index.hpp>
#include <lacuna/core/number.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// A fixed-point number that spans the whole range of `Real`, in digits of 32 bits (Kulisch's accumulator).
/// Each digit has 32 more bits for its carries, so two such numbers add as arrays of integers.
template <std::floating_point Real>
class long_accumulator {
  using limits = std::numeric_limits<Real>;

 public:
  static constexpr std::size_t batch = 1024;
  using terms = std::array<Real, batch>;

  /// Adds the first `count` of `all`, and overwrites them. Each pass splits off the leading 40 bits or more,
  /// which add up exactly in floating point and so in SIMD (Rump, Ogita and Oishi, 2008).
  [[gnu::noinline]] void add(terms& all, std::size_t count) {
    const std::size_t padded = round_up(count, width);
    std::fill(all.data() + count, all.data() + padded, Real(0));
    Real size = sum_of(all, padded, [](Real& term) { return std::abs(term); });
    while (size != 0 && size < limits::max() / 16) {
      const Real pivot = 8 * power_of_two_near(size);
      add(sum_of(all, padded, [pivot](Real& term) {
        const Real leading = (pivot + term) - pivot;
        term -= leading;
        return leading;
      }));
      size = sum_of(all, padded, [](Real& term) { return std::abs(term); });
    }
    for (std::size_t k = 0; size != 0 && k < count; ++k) add(all[k]);
    if (++batches_ % (1U << 18U) == 0) carry();
  }

  void add(const long_accumulator& other) {
    for (std::size_t k = 0; k < words_.size(); ++k) words_[k] += other.words_[k];
    carry();
  }

  /// The integers to add up over ranks.
  std::span<std::size_t> words() {
    carry();
    return words_;
  }

  [[nodiscard]] Real value() const {
    if (words_[upward] != 0 && words_[downward] != 0) return limits::quiet_NaN();
    if (words_[upward] != 0 || words_[downward] != 0)
      return words_[upward] != 0 ? limits::infinity() : -limits::infinity();
    long_accumulator plain = *this;
    plain.carry();
    const bool negative = static_cast<std::int64_t>(plain.words_[digits - 1]) < 0;
    for (std::size_t k = 0; negative && k < digits; ++k) plain.words_[k] = -plain.words_[k];
    plain.carry();
    long double size = 0;
    for (std::size_t k = 0; k < digits; ++k) {
      if (plain.words_[k] != 0) size += std::scalbn(static_cast<long double>(plain.words_[k]), unit_of(k));
    }
    return static_cast<Real>(negative ? -size : size);
  }

 private:
  static constexpr int lowest_bit = limits::min_exponent - limits::digits;
  static constexpr std::size_t digits = (limits::max_exponent - lowest_bit) / 32 + 3;
  // After the digits come the counts of infinite terms of either sign. A NaN counts as both.
  static constexpr std::size_t upward = digits;
  static constexpr std::size_t downward = digits + 1;
  static constexpr std::size_t width = 32;

  static constexpr int unit_of(std::size_t digit) { return lowest_bit + 32 * static_cast<int>(digit); }

  template <class Part>
  static Real sum_of(terms& all, std::size_t count, Part part) {
    std::array<Real, width> sums{};
    for (std::size_t k = 0; k < count; k += width) {
      for (std::size_t lane = 0; lane < width; ++lane) sums[lane] += part(all[k + lane]);
    }
    Real total = 0;
    for (const Real sum : sums) total += sum;
    return total;
  }

  void add(Real term) {
    if (!std::isfinite(term)) {
      words_[upward] += term < 0 ? 0U : 1U;
      words_[downward] += term > 0 ? 0U : 1U;
      return;
    }
    while (term != 0) {
      const auto k = static_cast<std::size_t>(std::ilogb(term) - lowest_bit) / 32;
      const auto digit = static_cast<std::int64_t>(std::scalbn(term, -unit_of(k)));
      words_[k] += static_cast<std::size_t>(digit);
      term -= std::scalbn(static_cast<Real>(digit), unit_of(k));
    }
  }

  void carry() {
    for (std::size_t k = 0; k + 1 < digits; ++k) {
      words_[k + 1] += static_cast<std::size_t>(static_cast<std::int64_t>(words_[k]) >> 32);
      words_[k] &= 0xffff'ffffU;
    }
  }

  std::array<std::size_t, digits + 2> words_{};  // in two's complement
  std::size_t batches_ = 0;
};

/// The number types that can be summed exactly.
template <class T>
concept exactly_summable = std::floating_point<real_t<T>>;

/// The exact sum of terms, each of which is rounded on its own. The products of floats are exact too.
template <exactly_summable T>
class exact_sum {
  using wide = std::common_type_t<real_t<T>, double>;
  using accumulator = long_accumulator<wide>;

 public:
  /// Adds the real `term(i)` for each of `indices`.
  template <class Term>
  void add(index_range indices, const Term& term) {
    add_to(parts_[0], indices, term);
  }

  /// Adds conj(x_i) y_i. Each real product is a term, which leaves the compiler nothing to fuse.
  void add_products(index_range indices, const T* x, const T* y) {
    const auto* const a = reinterpret_cast<const real_t<T>*>(x);
    const auto* const b = reinterpret_cast<const real_t<T>*>(y);
    const index_range reals{indices.first * parts_.size(), indices.last * parts_.size()};
    add_to(parts_[0], reals, [=](std::size_t i) { return wide{a[i]} * b[i]; });
    if constexpr (complex_number<T>)
      add_to(parts_[1], reals, [=](std::size_t i) { return wide{i % 2 == 0 ? a[i] : -a[i]} * b[i ^ 1U]; });
  }

  void add(const exact_sum& other) {
    for (std::size_t k = 0; k < parts_.size(); ++k) parts_[k].add(other.parts_[k]);
  }

  /// The total over the processes of a space.
  template <class Space>
  T total_over(const Space& home) {
    std::array<real_t<T>, 2> values{};
    for (std::size_t k = 0; k < parts_.size(); ++k) {
      home.sum(parts_[k].words());
      values[k] = static_cast<real_t<T>>(parts_[k].value());
    }
    if constexpr (complex_number<T>) return {values[0], values[1]};
    return values[0];
  }

 private:
  template <class Term>
  static void add_to(accumulator& sum, index_range indices, const Term& term) {
    typename accumulator::terms all;
    for_each_piece(indices, all.size(), [&](index_range some) {
      // A count that is known when compiling lets -O2 use SIMD.
      const auto gather = [&](auto count) {
        for (std::size_t k = 0; k < count; ++k) all[k] = term(some.first + k);
      };
      some.size() == all.size() ? gather(std::tuple_size<typename accumulator::terms>{})
                                : gather(some.size());
      sum.add(all, some.size());
    });
  }

  std::array<accumulator, complex_number<T> ? 2 : 1> parts_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
