// A preconditioner that is made from the matrix as a lower precision holds it (Higham, Pranesh and Zounon,
// 2019).
#pragma once

#include <array>
#include <limits>
#include <optional>
#include <utility>

#include <lacuna/krylov/options.hpp>
#include <lacuna/ordering/equilibrate.hpp>
#include <lacuna/sparse/csr.hpp>
#include <lacuna/sparse/matrix.hpp>
#include <lacuna/sparse/symmetry.hpp>

namespace lacuna::inline LACUNA_ABI {

/// The entries, over all ranks, that rounded to infinity, and those that fell below the least normal number.
struct range_losses {
  std::size_t overflows = 0;
  std::size_t underflows = 0;
};

/// `make.operator()<Precision>(B)` returns a preconditioner for a matrix B, whose `apply` may be given one
/// vector as both r and z. `[]<class P>(const auto& B) { return ilu0<P>(B); }` is one.
template <class Make, class Precision, class T>
concept preconditioner_maker = requires(const Make& make, const matrix<csr, T>& b, std::span<T> z) {
  make.template operator()<Precision>(b).apply(z, z);
};

namespace detail {

/// What a storage type, or a `mixed` pair, stores a `T` as.
template <class Precision, number T>
struct stored_as : std::type_identity<storage_t<mixed<Precision, T>>> {};
template <class Storage, class Compute, number T>
struct stored_as<mixed<Storage, Compute>, T> : stored_as<Storage, T> {};

template <storable Stored>
constexpr long double least_normal =
    std::same_as<Stored, half> ? 0x1p-14L
    : std::same_as<Stored, bfloat16>
        ? 0x1p-126L
        : std::numeric_limits<plain_real<std::conditional_t<number<Stored>, Stored, float>>>::min();

/// This process's block of a matrix, scaled by powers of two and rounded to `Stored`.
template <storable Stored, number T>
struct rounded_block {
  compressed_rows<T> rows;
  buffer<T> row_scale;  // both empty without scaling
  buffer<T> col_scale;
  range_losses losses;
  std::optional<std::size_t> first_overflow;  // which is left unrounded

  rounded_block(compressed_rows<T> given, const solve_options& options, std::size_t threads)
      : rows(std::move(given)) {
    if (options.scale) equilibrate(threads);
    for (std::size_t k = 0; k < rows.entries(); ++k) {
      T& value = rows.values[k];
      const T rounded = convert<T>(convert<Stored>(value));
      const bool overflows = is_finite(value) && !is_finite(rounded);
      if (overflows && !first_overflow) first_overflow = k;
      if (options.count_losses) {
        losses.overflows += overflows ? 1U : 0U;
        losses.underflows +=
            value != T(0) && convert<long double>(magnitude(rounded)) < least_normal<Stored> ? 1U : 0U;
      }
      if (!overflows) value = rounded;
    }
  }

 private:
  void equilibrate(std::size_t threads) {
    // Near the top of half's short range, with room for the growth in a factorisation.
    constexpr double lift = std::same_as<Stored, half> ? 0x1p11 : 1;
    const reordering found = equilibrate_rows(rows, is_hermitian(rows, threads), threads);
    for (const double scale : found.rows.scale()) row_scale.push_back(convert<T>(lift * scale));
    for (const double scale : found.cols.scale()) col_scale.push_back(convert<T>(scale));
    for (std::size_t i = 0; i < rows.rows; ++i) {
      for (std::size_t k = rows.offsets[i]; k < rows.offsets[i + 1]; ++k)
        rows.values[k] = row_scale[i] * rows.values[k] * col_scale[rows.columns[k]];
    }
  }
};

}  // namespace detail

/// z = C M^-1 R r, where M is made from R A C with its entries rounded. Make one with `in_precision`.
template <class M, number T, space Space>
class rounded_preconditioner {
 public:
  /// Collective. It sets `losses` even if it then throws.
  template <class Precision, assembled_operator A, class Make>
  rounded_preconditioner(std::type_identity<Precision> /*tag*/, const A& a, const Make& make,
                         const solve_options& options, range_losses& losses)
      : home_(a.range_space()) {
    using stored = typename detail::stored_as<Precision, T>::type;
    const auto agree = [&](function_ref<void()> step) {
      home_.agree([&] { detail::within_block(home_.first(), home_.first(), step); });
    };
    std::optional<detail::rounded_block<stored, T>> block;
    detail::require_square(a, "in_precision");
    agree([&] { block.emplace(a.local().to_rows(), options, home_.threads()); });
    std::array counts{block->losses.overflows, block->losses.underflows};
    home_.sum(std::span<std::size_t>(counts));
    losses = losses_ = {counts[0], counts[1]};
    agree([&] {
      if (block->first_overflow)
        detail::fail_overflow(block->rows, *block->first_overflow, detail::type_name<stored>());
      m_.emplace(make.template operator()<Precision>(
          matrix<csr, T>(std::move(block->rows), {.threads = home_.threads()})));
    });
    row_scale_ = std::move(block->row_scale);
    col_scale_ = std::move(block->col_scale);
  }

  /// r and z may be the same vector.
  template <vector_of<T> R, output_vector_of<T> Z>
  void apply(const R& r, Z&& z) const {
    const detail::applied_to<T> local(home_, r, z);
    if (row_scale_.empty()) return m_->apply(local.r, local.z);
    scale(row_scale_, local.r.data(), local.z.data());
    m_->apply(local.z, local.z);
    scale(col_scale_, local.z.data(), local.z.data());
  }

  [[nodiscard]] const range_losses& losses() const { return losses_; }
  [[nodiscard]] const Space& space() const { return home_; }

  /// This process's memory for the scales, and for M if that can tell.
  [[nodiscard]] std::size_t bytes() const {
    std::size_t sum = detail::bytes_of(row_scale_, col_scale_);
    if constexpr (requires { m_->bytes(); }) sum += m_->bytes();
    return sum;
  }

 private:
  void scale(const buffer<T>& factors, const T* from, T* to) const {
    detail::for_each_element<T>(home_.size(), home_.threads(),
                                [by = detail::vector_ref{factors.data()}, in = detail::vector_ref{from},
                                 out = detail::vector_ref{to}](auto i) { out[i] = by[i] * in[i]; });
  }

  Space home_;
  std::optional<M> m_;
  buffer<T> row_scale_;
  buffer<T> col_scale_;
  range_losses losses_;
};

/// Collective: equilibrates each process's block of A, rounds it to `Precision`, and has `make` turn it into
/// a preconditioner. Of the options it reads `scale` and `count_losses`. An overflow is an error that names
/// the entry, after which `losses` has the counts.
template <class Precision, assembled_operator A, preconditioner_maker<Precision, value_t<A>> Make>
auto in_precision(const A& a, const Make& make, const solve_options& options = {},
                  range_losses* losses = nullptr) {
  using made = decltype(make.template operator()<Precision>(std::declval<const matrix<csr, value_t<A>>&>()));
  range_losses unused;
  return rounded_preconditioner<made, value_t<A>, space_t<A>>(std::type_identity<Precision>{}, a, make,
                                                              options, losses != nullptr ? *losses : unused);
}

}  // namespace lacuna::inline LACUNA_ABI
