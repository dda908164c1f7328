// Elimination without fill, row by row.
#pragma once

#include <string_view>
#include <vector>

#include <lacuna/precond/factorisation.hpp>
#include <lacuna/triangular/layout_choice.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// A matrix to factor on its own pattern, which has the whole diagonal. From row i and each earlier row k
/// that it has an entry for, w_ij -= w_ik (D^-1 U)_kj; then L_ik = w_ik / d_k and (D^-1 U)_ij = w_ij / w_ii.
template <number F>
struct elimination {
  std::string_view name;
  const sparsity& pattern;
  const F* values;
  bool diagonal_only;  // whether the other entries stay as they are
  std::size_t first_row;
  bool by_blocks = false;  // whether the values come block after block, and the pattern lacks its columns

  /// 1 / `pivot`, which it also rounds into `stored`.
  template <number Stored>
  [[gnu::always_inline]] F invert(const F& pivot, std::size_t row, Stored& stored) const {
    const F inverse = F(1) / pivot;
    stored = convert<Stored>(inverse);
    if (!is_usable(stored) || (!std::floating_point<F> && pivot == F(0))) [[unlikely]] {
      require_pivot(name, pivot, first_row + row);
      fail_to_invert<Stored>(pivot, first_row + row);
    }
    return inverse;
  }
};

template <number F, precision Precision>
class row_elimination {
  using layout = swept_windows<Precision>;

 public:
  row_elimination(const elimination<F>& job, layout& l, layout& u, std::size_t lanes)
      : job_(job), l_(l), u_(u), starts_(job.pattern.rows + 1), scattered_(lanes) {
    for (std::size_t i = 0; i < job.pattern.rows; ++i) starts_[i + 1] = to_local(u.slots(i).size() + 1);
    counts_to_offsets(starts_);
    finished_.resize(starts_.back());
    for (buffer<F>& row : scattered_) row.assign(job.pattern.rows, F(0));
  }

  void eliminate(std::size_t lane, index_range windows) {
    for (std::size_t w = windows.first; w < windows.last; ++w) {
      for (std::size_t i = l_.first_row(w); i < l_.first_row(w + 1); ++i)
        eliminate_row(i, scattered_[lane].data());
      require_finite(l_, {w, w + 1});
      require_finite(u_, {w, w + 1});
    }
  }

 private:
  /// What lands in `w` outside the row's pattern is never read.
  void eliminate_row(std::size_t i, F* w) {
    const sparsity& a = job_.pattern;
    const local_index* const columns = a.columns.data();
    const index_range row = a.row(i);
    for (std::size_t k = row.first; k < row.last; ++k) w[columns[k]] = job_.values[k];
    const auto left = l_.slots(i);
    for (std::size_t k = 0; k < left.size(); ++k) {
      const std::size_t above = columns[row.first + k];
      const F* const pivot_row = finished_.data() + starts_[above];
      const std::size_t length = starts_[above + 1] - starts_[above];
      const local_index* const targets = columns + a.offsets[above + 1] - length;
      const F weight = w[above];
      left[k] = convert<storage_t<Precision>>(times(weight, pivot_row[0]));
      if (!job_.diagonal_only && is_worth_walking(length, row.size() - k)) [[likely]] {
        scatter_row(targets + 1, pivot_row + 1, length - 1, -weight, w, value_reader<F, false>{});
        continue;
      }
      const std::size_t middle = row.first + left.size();
      const index_range wanted =
          job_.diagonal_only ? index_range{middle, middle + 1} : index_range{row.first + k + 1, row.last};
      for (std::size_t m = wanted.first; m < wanted.last; ++m) {
        if (const auto found = a.find(above, columns[m]))
          w[columns[m]] -= times(weight, pivot_row[*found + length - a.offsets[above + 1]]);
      }
    }
    F* const own = finished_.data() + starts_[i];
    const F inverse = own[0] = job_.invert(w[i], i, u_.inverse_slot(i));
    const auto right = u_.slots(i);
    for (std::size_t k = 0; k < right.size(); ++k) {
      own[k + 1] = times(w[columns[row.last - right.size() + k]], inverse);
      right[k] = convert<storage_t<Precision>>(own[k + 1]);
    }
  }

  const elimination<F>& job_;
  layout& l_;
  layout& u_;
  buffer<local_index> starts_;
  buffer<F> finished_;  // of each row the inverted pivot, and then D^-1 U
  std::vector<buffer<F>> scattered_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
