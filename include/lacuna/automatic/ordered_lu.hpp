// The preconditioner for systems on which the cheaper ones have failed.
#pragma once

#include <algorithm>
#include <optional>

#include <lacuna/ordering/minimum_degree.hpp>
#include <lacuna/precond/gathered.hpp>
#include <lacuna/precond/ilut.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// ILUT after the matching and its scaling, in the minimum degree order. It serves one solve at a time.
template <number T>
class ordered_lu {
 public:
  /// How many times a matrix's entries fit in some bytes, and the least that it needs.
  static double fill_within(double bytes, std::size_t entries) {
    return bytes / static_cast<double>((entries + 1) * (sizeof(T) + sizeof(local_index)));
  }
  static constexpr double least_fill = 25;

  /// It drops almost nothing if the factors fit the `bytes`, and either that costs no more than dropping or
  /// it is the `last_resort`.
  ordered_lu(const compressed_rows<T>& a, std::size_t threads, double bytes, bool last_resort)
      : order_(match_rows(a, threads, 0)), scratch_(a.rows) {
    // Further fill would be dropped, so it is not worth the time to order it.
    const double most_fill = std::max(8 * static_cast<double>(a.entries()),
                                      last_resort ? std::min(fill_within(bytes, 0) / 4, 1e18) : 0);
    fill_reducing_order sparse =
        minimum_degree(reorder_rows(a, order_, threads), static_cast<std::size_t>(most_fill));
    order_ = order_.then(reordering(std::move(sparse.order)));
    transposed_.emplace(order_.cols, order_.rows);
    const bool is_cheap = sparse.work <= cheap_work * static_cast<double>(a.entries());
    const bool is_complete = fill_within(bytes, 2 * sparse.fill) >= 2 && (is_cheap || last_resort);
    factor_options options{.drop_tolerance = 1e-4, .max_fill = 10, .matching = false};
    if (is_complete || last_resort) {
      options.drop_tolerance = is_complete ? 1e-14 : 1e-5;
      options.max_fill = std::max(options.max_fill, fill_within(bytes, a.entries()) / 2);
    }
    try {
      factors_.emplace(matrix<csr, T>(reorder_rows(a, order_, threads), {.threads = threads}), options);
    } catch (const numeric_error&) {
      // Its row would be one of the reordered matrix.
      fail<numeric_error>("elimination met a zero pivot, or a value that is not finite");
    }
  }

  void apply(std::span<const T> r, std::span<T> z) const {
    order_.reorder_right_side(r, scratch_);
    factors_->apply(scratch_, scratch_);
    order_.restore_solution(scratch_, z);
  }

  void apply_transposed(std::span<const T> r, std::span<T> z, bool conjugated) const {
    transposed_->reorder_right_side(r, scratch_);
    factors_->apply_transposed(scratch_, scratch_, conjugated);
    transposed_->restore_solution(scratch_, z);
  }

 private:
  static constexpr double cheap_work = 400;  // multiplications for each entry of A

  reordering order_;
  std::optional<reordering> transposed_;
  std::optional<factored_for<ilut_method, same_precision, same_precision, matrix<csr, T>>> factors_;
  mutable buffer<T> scratch_;
};

/// Collective: the last resort for all of A, which several ranks first gather on one.
template <assembled_operator A>
auto last_resort_for(const A& a, double bytes) {
  const auto factor = [bytes](const auto& all) {
    return ordered_lu<value_t<A>>(all.to_rows(), all.threads(), bytes, true);
  };
  if constexpr (across_ranks<space_t<A>>) {
    return gathered(a, factor);
  } else {
    return factor(a.local());
  }
}

}  // namespace lacuna::inline LACUNA_ABI::detail
