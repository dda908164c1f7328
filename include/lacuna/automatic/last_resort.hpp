// The preconditioner for small systems on which the cheaper ones have failed.
#pragma once

#include <optional>

#include <lacuna/ordering/rcm.hpp>
#include <lacuna/precond/ilut.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// An ILUT of each process's block that drops almost nothing, in the reverse Cuthill-McKee order, which keeps
/// the fill within a band. It serves one solve at a time.
template <number T>
class nearly_complete_lu {
 public:
  /// The most that the factors of one process may take.
  static constexpr double byte_budget = 128 << 20U;

  /// Collective. Throws if the budget does not leave room for enough fill.
  template <assembled_operator A>
  explicit nearly_complete_lu(const A& a) {
    a.range_space().agree([&] { factor(a.local().to_rows(), a.range_space().threads()); });
  }

  void apply(std::span<const T> r, std::span<T> z) const {
    order_->reorder_right_side(r, scratch_);
    factors_->apply(scratch_, scratch_);
    order_->restore_solution(scratch_, z);
  }

 private:
  void factor(const compressed_rows<T>& a, std::size_t threads) {
    constexpr double least_fill = 30;
    const double fill =
        byte_budget / static_cast<double>((a.entries() + 1) * (sizeof(T) + sizeof(local_index)));
    if (fill < least_fill) fail<limit_error>("the matrix is too large for a nearly complete factorisation");
    order_.emplace(reverse_cuthill_mckee(a));
    factors_.emplace(matrix<csr, T>(reorder_rows(a, *order_, threads), {.threads = threads}),
                     factor_options{.drop_tolerance = 1e-10, .max_fill = fill / 2, .pivot_threshold = 0.5});
    scratch_.resize(a.rows);
  }

  std::optional<reordering> order_;
  std::optional<factored_for<ilut_method, same_precision, same_precision, matrix<csr, T>>> factors_;
  mutable buffer<T> scratch_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
