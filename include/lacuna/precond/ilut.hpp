// The incomplete LU factorisation with a drop tolerance and pivoting.
#pragma once

#include <lacuna/ordering/matching.hpp>
#include <lacuna/precond/factored.hpp>
#include <lacuna/precond/threshold_elimination.hpp>

namespace lacuna::inline LACUNA_ABI {

/// The values decide the pattern, so there is no analysis to keep.
class ilut_method {
 public:
  static constexpr std::string_view name = "ilut";

  ilut_method(const sparsity& /*a*/, const factor_options& options) : options_(options) {
    require_between("drop_tolerance", options.drop_tolerance, 0, 1);
    require_between("max_fill", options.max_fill, 0, HUGE_VAL);
    require_between("pivot_threshold", options.pivot_threshold, 0, 1);
  }

  template <number T>
  [[nodiscard]] lu_factors<T> factor(compressed_rows<T> a, std::size_t first_row) const {
    const scaled_order columns = options_.matching ? detail::match_rows(a, options_.threads, first_row).cols
                                                   : scaled_order({}, std::vector<double>(a.cols, 1));
    return detail::threshold_elimination<T>(a, columns, options_, first_row).factors();
  }

 private:
  static void require_between(std::string_view option, double value, double least, double most) {
    if (!(value >= least) || value > most)
      detail::fail<argument_error>(option, " is ", value, "; it must be from ", least, " to ", most);
  }

  factor_options options_;
};

/// The ILUT preconditioner of A, factored in `Factoring` and stored in `Storage`. It reads `drop_tolerance`,
/// `max_fill`, `pivot_threshold` and `matching`, and copes with zeros on the diagonal.
template <class Storage = same_precision, class Factoring = same_precision, assembled_operator A>
factored_for<ilut_method, Storage, Factoring, A> ilut(const A& a, const factor_options& options = {}) {
  return factored_for<ilut_method, Storage, Factoring, A>(a, options);
}

}  // namespace lacuna::inline LACUNA_ABI
