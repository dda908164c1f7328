// The incomplete Cholesky factorisation without fill.
#pragma once

#include <string_view>
#include <vector>

#include <lacuna/precond/factored.hpp>

namespace lacuna::inline LACUNA_ABI {

/// L D L^H equals A on the pattern of A's lower triangle, which is all that it reads. U is D L^H.
class ic0_method {
 public:
  static constexpr std::string_view name = "ic0";

  ic0_method(const sparsity& a, const factor_options& options)
      : plan_(a, lower, options.threads), middles_(a.rows), threads_(options.threads) {
    buffer<local_index> lengths(a.rows, 0);
    for (std::size_t i = 0; i < a.rows; ++i) {
      const index_range left = detail::needed_entries(a, lower, i);
      lengths[i] = detail::to_local(left.size() + 1);
      for (std::size_t k = left.first; k < left.last; ++k) ++lengths[a.columns[k]];
    }
    pattern_ =
        detail::rows_of_lengths<float>(a.rows, a.cols, threads_, [&](std::size_t i) { return lengths[i]; });
    buffer<local_index>& next = lengths;
    for (std::size_t i = 0; i < a.rows; ++i) {
      std::size_t to = pattern_.offsets[i];
      for (std::size_t k = a.offsets[i]; a.columns[k] < i; ++k)
        pattern_.columns[next[pattern_.columns[to++] = a.columns[k]]++] = detail::to_local(i);
      pattern_.columns[to] = detail::to_local(i);
      next[i] = (middles_[i] = detail::to_local(to)) + 1;
    }
  }

  template <number F>
  [[nodiscard]] lu_factors<F> factor(const compressed_rows<F>& a, std::size_t first_row) const {
    compressed_rows<F> lu{pattern_, buffer<F>(pattern_.entries())};
    std::vector<buffer<F>> scattered(plan_.lanes(), buffer<F>(a.rows, F(0)));
    detail::eliminate_on(plan_, [&](std::size_t lane, index_range rows) {
      for (std::size_t i = rows.first; i < rows.last; ++i)
        factor_row(a, i, first_row, scattered[lane].data(), lu);
    });
    buffer<local_index> last = middles_;
    for (std::size_t i = 0; i < lu.rows; ++i) {
      for (std::size_t k = lu.offsets[i]; k < middles_[i]; ++k) {
        const std::size_t j = lu.columns[k];
        lu.values[++last[j]] = detail::times(lu.values[middles_[j]], detail::conjugate(lu.values[k]));
      }
    }
    return {std::move(lu)};
  }

 private:
  /// w_k = L_ik d_k = a_ik - sum_j w_j conj(L_kj), and d_i = a_ii - sum_k w_k conj(L_ik). `w` is all zeros
  /// before and after.
  template <number F>
  void factor_row(const compressed_rows<F>& a, std::size_t i, std::size_t first_row, F* w,
                  compressed_rows<F>& lu) const {
    const local_index* const columns = lu.columns.data();
    F* const values = lu.values.data();
    const index_range left{lu.offsets[i], middles_[i]};
    const F* const given = a.values.data() + a.offsets[i];
    F pivot = given[left.size()];
    for (std::size_t k = left.first; k < left.last; ++k) {
      const std::size_t above = columns[k];
      const index_range theirs{lu.offsets[above], middles_[above]};
      F sum = given[k - left.first];
      if (detail::is_worth_walking(theirs.size(), left.size())) {
        for (std::size_t m = theirs.first; m < theirs.last; ++m)
          sum -= detail::times(w[columns[m]], detail::conjugate(values[m]));
      } else {
        for (std::size_t m = left.first; m < k; ++m) {
          if (const auto found = lu.find(above, columns[m]))
            sum -= detail::times(w[columns[m]], detail::conjugate(values[*found]));
        }
      }
      w[above] = sum;
      values[k] = sum / values[theirs.last];
      pivot -= detail::times(sum, detail::conjugate(values[k]));
    }
    for (std::size_t k = left.first; k < left.last; ++k) w[columns[k]] = F(0);
    values[left.last] = detail::convert<F>(detail::real(pivot));
    detail::require_pivot(name, values[left.last], first_row + i);
    if (detail::real(pivot) < real_t<F>(0)) {
      detail::fail<numeric_error>(name, " met a negative pivot in row ", first_row + i,
                                  "; the matrix is not positive definite, or needs a shift");
    }
  }

  sweep::automatic::plan plan_;
  sparsity pattern_;             // the lower triangle and its mirror image
  buffer<local_index> middles_;  // where each of its rows has the diagonal
  std::size_t threads_;
};

/// The IC(0) preconditioner of a Hermitian positive definite A, with precisions as in `ilu0`.
template <class Storage = same_precision, class Factoring = same_precision, assembled_operator A>
factored_for<ic0_method, Storage, Factoring, A> ic0(const A& a, const factor_options& options = {}) {
  return factored_for<ic0_method, Storage, Factoring, A>(a, options);
}

}  // namespace lacuna::inline LACUNA_ABI
