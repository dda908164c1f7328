// Rounding a matrix's values to their storage type.
#pragma once

#include <string_view>
#include <type_traits>

#include <lacuna/core/vector_kernels.hpp>
#include <lacuna/sparse/compressed_rows.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

template <storable Stored>
constexpr std::string_view type_name() {
  if constexpr (std::same_as<Stored, half>) return "half";
  if constexpr (std::same_as<Stored, bfloat16>) return "bfloat16";
  if constexpr (std::same_as<real_t<Stored>, float>) return "float";
  if constexpr (std::same_as<real_t<Stored>, double>) return "double";
  return "the storage type";
}

/// The power of two that values are divided by before they are stored. It is 1, except that `half`, whose
/// range ends at 6e-8, lifts a matrix until its largest value is near the top of that range.
template <storable Stored, number T>
double storage_scale([[maybe_unused]] const buffer<T>& values, [[maybe_unused]] std::size_t threads) {
  if constexpr (std::same_as<Stored, half>) {
    constexpr double top = 0x1p14;
    constexpr double least = sizeof(T) == sizeof(float) ? 0x1p-126 : 0x1p-1022;
    const auto largest = convert<double>(largest_in(serial_space(values.size(), threads), values.data()));
    if (largest > 0 && largest < top) return std::max(power_of_two_near(largest) / top, least);
  }
  return 1;
}

template <number T>
[[noreturn, gnu::cold]] void fail_overflow(const compressed_rows<T>& a, std::size_t k,
                                           std::string_view type) {
  const auto row = static_cast<std::size_t>(std::ranges::upper_bound(a.offsets, k) - a.offsets.begin()) - 1;
  throw entry_error(row, a.columns[k],
                    text("has the magnitude ", convert<double>(magnitude(a.values[k])), ", which overflows ",
                         type, "; scale the matrix or store it in a wider type"));
}

/// Entry `k` of `a` divided by `scale` and rounded to `Stored`. Throws if it was finite and overflows.
template <storable Stored, number T>
[[gnu::always_inline]] inline Stored narrow_entry(const compressed_rows<T>& a, std::size_t k, double scale) {
  using readable = std::conditional_t<number<Stored>, Stored, float>;
  const auto rounded = convert<Stored>(scale == 1 ? a.values[k] : a.values[k] / convert<T>(scale));
  if (!is_finite(convert<readable>(rounded)) && is_finite(a.values[k]))
    fail_overflow(a, k, type_name<Stored>());
  return rounded;
}

template <storable Stored, number T>
buffer<Stored> narrow_values(const compressed_rows<T>& a, double scale, std::size_t threads) {
  buffer<Stored> out(a.entries());
  for_each_share(out.size(), parts_for(out.size(), threads), [&, scale](std::size_t, index_range share) {
    for (std::size_t k = share.first; k < share.last; ++k) out[k] = narrow_entry<Stored>(a, k, scale);
  });
  return out;
}

/// Compressed rows in their storage type, whose true values are `scale` times as large.
template <storable Stored>
struct narrowed {
  compressed_rows<Stored> rows;
  double scale = 1;
};

/// `a` is a `compressed_rows`. Its pattern is taken if it is an rvalue.
template <storable Stored, class Rows>
narrowed<Stored> narrow(Rows&& a, std::size_t threads) {
  if constexpr (std::same_as<std::remove_cvref_t<Rows>, compressed_rows<Stored>>) {
    return {std::forward<Rows>(a)};
  } else {
    const double scale = storage_scale<Stored>(a.values, threads);
    buffer<Stored> values = narrow_values<Stored>(a, scale, threads);
    return {{sparsity(std::forward<Rows>(a)), std::move(values)}, scale};
  }
}

}  // namespace lacuna::inline LACUNA_ABI::detail
