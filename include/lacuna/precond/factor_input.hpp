// The pattern that a factorisation works on, and a matrix's values on it.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include <lacuna/sparse/block_pattern.hpp>
#include <lacuna/sparse/matrix.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

inline bool has_whole_diagonal(const sparsity& a) {
  std::size_t place = 0;  // within the row above, which is a good guess
  for (std::size_t i = 0; i < a.rows; ++i) {
    if (place < a.row(i).size() && a.columns[a.offsets[i] + place] == i) continue;
    const auto found = a.find(i, i);
    if (!found) return false;
    place = *found - a.offsets[i];
  }
  return true;
}

/// A square pattern with its diagonal completed, and each `size` x `size` block that has an entry.
inline sparsity with_whole_blocks(const sparsity& a, std::size_t size) {
  sparsity out{.rows = a.rows, .cols = a.cols};
  out.columns.reserve(a.entries() + a.rows);
  buffer<local_index> blocks;
  for_each_piece({0, a.rows}, size, [&](index_range rows) {
    blocks.clear();
    append_block_columns(
        rows, size, [&](std::size_t i) { return a.columns_of(i); }, blocks);
    const auto middle = std::ranges::lower_bound(blocks, rows.first / size);
    if (middle == blocks.end() || *middle != rows.first / size)
      blocks.insert(middle, to_local(rows.first / size));
    for (std::size_t i = rows.first; i < rows.last; ++i) {
      for (const std::size_t block : blocks) {
        for (std::size_t j = block * size; j < std::min(a.cols, (block + 1) * size); ++j)
          out.columns.push_back(to_local(j));
      }
      require_local_entries(out.columns.size());
      out.offsets.push_back(to_local(out.columns.size()));
    }
  });
  return out;
}

/// A matrix of full blocks, which a factorisation can read without a copy by rows.
template <number F>
struct lent_blocks {
  std::size_t size = 0;
  sparsity pattern = {};
  const F* values = nullptr;
};

/// The rows that a pattern of full blocks stands for: their offsets, and on request their columns.
inline sparsity rows_of_blocks(const sparsity& blocks, std::size_t size, bool with_columns) {
  sparsity a{blocks.rows * size, blocks.rows * size};
  for (std::size_t i = 0; i < a.rows; ++i) {
    const auto columns = blocks.columns_of(i / size);
    a.offsets.push_back(to_local(a.offsets.back() + columns.size() * size));
    for (std::size_t k = 0; with_columns && k < columns.size() * size; ++k)
      a.columns.push_back(to_local(columns[k / size] * size + k % size));
  }
  return a;
}

/// Its values are null unless `a` is stored so, with its whole diagonal.
template <number F, sparse_matrix A>
lent_blocks<F> blocks_of(const A& a) {
  lent_blocks<F> lent;
  const auto borrow = [&lent, order = a.range_space().size()](const auto& s) {
    if constexpr (requires {
                    { s.full_blocks() } -> std::same_as<std::span<const F>>;
                  }) {
      if (s.full_blocks().empty() || order % s.granule() != 0) return;
      const std::size_t rows = order / s.granule();
      lent = {s.granule(),
              {rows,
               rows,
               {s.block_offsets().begin(), s.block_offsets().end()},
               {s.block_columns().begin(), s.block_columns().end()}}};
      if (has_whole_diagonal(lent.pattern)) lent.values = s.full_blocks().data();
    }
  };
  if constexpr (requires { a.stored().dispatch(borrow); }) a.stored().dispatch(borrow);
  return lent;
}

template <number F>
class factor_input {
 public:
  template <sparse_matrix A>
  factor_input(const A& a, std::size_t block_size) {
    if constexpr (lends_values<A, F>) {
      pattern_ = a.storage().pattern(a.cols(), a.threads());
    } else {
      auto rows = a.to_rows();
      if constexpr (std::same_as<value_t<A>, F>) first_values_ = std::move(rows.values);
      pattern_ = std::move(static_cast<sparsity&>(rows));
    }
    const std::size_t given = pattern_.entries();
    if (block_size > 1 || !has_whole_diagonal(pattern_))
      pattern_ = with_whole_blocks(pattern_, std::max<std::size_t>(block_size, 1));
    if (pattern_.entries() != given) {
      first_values_ = {};
    } else if constexpr (lends_values<A, F>) {
      identity_ = a.pattern_identity();
    }
  }

  explicit factor_input(sparsity pattern) : pattern_(std::move(pattern)) {}

  [[nodiscard]] const sparsity& pattern() const { return pattern_; }

  /// A value for each entry of the pattern, in the matrix's own array or else in `copy`. Entries that the
  /// matrix lacks are zeros, and one outside the pattern is an error.
  template <sparse_matrix A>
  const F* values(const A& a, buffer<F>& copy, std::size_t threads) {
    if constexpr (lends_values<A, F>) {
      if (a.pattern_identity() != identity_ && a.entries() == pattern_.entries() &&
          same_pattern(a.storage().pattern(a.cols(), threads), pattern_)) {
        identity_ = a.pattern_identity();
      }
      if (a.pattern_identity() == identity_) return a.storage().values().data();
    }
    copy = std::exchange(first_values_, {});
    if (copy.empty()) {
      copy.resize(pattern_.entries());
      read(a, copy.data(), threads);
    }
    return copy.data();
  }

 private:
  template <sparse_matrix A>
  void read(const A& a, F* to, std::size_t threads) const {
    if constexpr (requires { a.stored().walks_rows(); }) {
      for_each_row_share(pattern_, threads, 1, [&](std::size_t, index_range share) {
        for_each_piece(share, a.stored().walks_rows() ? chunk_rows : a.rows(), [&](index_range rows) {
          std::size_t k = pattern_.offsets[rows.first];  // most formats visit in order
          std::fill(to + k, to + pattern_.offsets[rows.last], F(0));
          a.for_each_entry(rows, {0, a.cols()}, [&](std::size_t i, std::size_t j, const value_t<A>& value) {
            if (!pattern_.row(i).contains(k) || pattern_.columns[k] != j) [[unlikely]]
              k = place_of(i, j);
            to[k++] += convert<F>(value);
          });
        });
      });
    } else {
      const auto rows = on_pattern(pattern_, a.to_rows(), {});
      std::ranges::transform(rows.values, to, [](const auto& value) { return convert<F>(value); });
    }
  }

  [[nodiscard, gnu::noinline]] std::size_t place_of(std::size_t i, std::size_t j) const {
    const auto found = pattern_.find(i, j);
    if (!found) throw outside_pattern(i, j);
    return *found;
  }

  sparsity pattern_;
  std::shared_ptr<const void> identity_;  // of a matrix whose pattern is exactly this one
  buffer<F> first_values_;                // that came with the pattern
};

/// a_ii += share max_j |a_ij|, in the direction of a_ii. A row of zeros counts as one of ones.
template <number T>
buffer<T> with_shifted_diagonal(const sparsity& a, const T* given, double share) {
  using real = real_t<T>;
  buffer<T> values(given, given + a.entries());
  for (std::size_t i = 0; i < a.rows; ++i) {
    real largest(0);
    for (std::size_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k)
      largest = std::max(largest, magnitude(values[k]));
    T& entry = values[a.lower_bound(i, i)];
    const T direction = entry == T(0) ? T(1) : entry / convert<T>(magnitude(entry));
    entry += direction * convert<T>(convert<real>(share) * (largest == real(0) ? real(1) : largest));
  }
  return values;
}

}  // namespace lacuna::inline LACUNA_ABI::detail
