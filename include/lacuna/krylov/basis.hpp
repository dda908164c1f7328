// The vectors that GMRES keeps, and its kernels on a chunk of them.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include <lacuna/core/streams.hpp>
#include <lacuna/core/vector_passes.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Vectors of at most unit length, which are stored in `Stored` and computed with in `T`.
template <number T, storable Stored, space Space>
class krylov_basis {
  using vec = vector_ref<T>;
  static constexpr bool is_narrow = !std::same_as<T, Stored>;
  static constexpr std::size_t group = 4;
  // The elements of a long unit vector are too small for half.
  static constexpr double lift = std::same_as<Stored, half> ? 0x1p14 : 1;

 public:
  /// Room for `count` vectors, and for one more that is never kept.
  krylov_basis(vector_passes<T, Space>& passes, std::size_t count) : passes_(&passes) {
    while (kept_.size() < count + (is_narrow ? 0 : 1))
      kept_.push_back(passes.template new_vector<Stored>().data);
    if constexpr (is_narrow) drafts_ = {passes.new_vector(), passes.new_vector()};
  }

  /// Where vector `j` is worked on until it is kept. Two neighbours can be there at once.
  [[nodiscard]] vec draft(std::size_t j) const {
    if constexpr (is_narrow) {
      return drafts_[j % 2];
    } else {
      return {kept_[j]};
    }
  }

  /// Keeps a chunk of the draft of vector `j`, times `factor`.
  void keep(std::size_t j, const T& factor, index_range chunk) const {
    const vec from = draft(j);
    if constexpr (is_narrow) {
      const T lifted = factor * convert<T>(lift);
      for (std::size_t i = chunk.first; i < chunk.last; ++i)
        kept_[j][i] = convert<Stored>(times(lifted, from.data[i]));
    } else {
      for_each_lanes<T>(chunk, [=](auto i) { from[i] = factor * from[i]; });
    }
  }

  /// u -= sum c_k v_k over the vectors `some`, on a chunk.
  void subtract(index_range some, const T* c, vec u, index_range chunk) const {
    for_each_piece(some, group, [&](index_range few) { combine<true, false>(few, c, u, u, chunk); });
  }

  /// Adds a chunk's share to inner product k, for (v_k, w) over the vectors `some`.
  void project(index_range some, vec w, std::size_t part, index_range chunk) const {
    if (passes_->home().is_exact()) return project_exactly(some, w, part, chunk);
    for_each_piece(some, group, [&](index_range few) {
      add_sums(few, part, combine<false, true>(few, nullptr, w, w, chunk));
    });
  }

  /// Both, for one reading of the vectors.
  void subtract_and_project(index_range some, const T* c, vec u, vec w, std::size_t part,
                            index_range chunk) const {
    if (passes_->home().is_exact()) {
      subtract(some, c, u, chunk);
      return project_exactly(some, w, part, chunk);
    }
    for_each_piece(some, group,
                   [&](index_range few) { add_sums(few, part, combine<true, true>(few, c, u, w, chunk)); });
  }

 private:
  // A group that is short is filled up with its last vector, which is in cache, times 0.
  template <bool Subtracts, bool Projects>
  [[gnu::flatten]] std::array<T, group> combine(index_range few, const T* c, vec u, vec w,
                                                index_range chunk) const {
    std::array<const Stored*, group> v{};
    std::array<T, group> factors{};
    for (std::size_t k = 0; k < group; ++k) {
      v[k] = kept_[std::min(few.first + k, few.last - 1)];
      if constexpr (Subtracts) factors[k] = k < few.size() ? c[few.first + k] / convert<T>(lift) : T(0);
    }
    std::array<T, group> sums{};
    std::size_t at = chunk.first;
    const auto run = [&]<std::size_t N>(const pack<T, N> zero) {
      pack<T, N> sum0 = zero, sum1 = zero, sum2 = zero, sum3 = zero;  // NOLINT(*-isolate-declaration)
      for (; at + N <= chunk.last; at += N) {
        const lanes<N> i{at};
        const auto next = [&](const Stored* from) {
          if constexpr (N > 1) prefetch_ahead(from + at, vector_lookahead / 2);
          return i.template widened<T>(from);
        };
        const pack<T, N> v0 = next(v[0]), v1 = next(v[1]), v2 = next(v[2]),
                         v3 = next(v[3]);  // NOLINT(*-isolate-declaration)
        if constexpr (Projects) {
          const pack<T, N> along = w[i];
          sum0 = sum0 + v0.conjugate() * along;
          sum1 = sum1 + v1.conjugate() * along;
          sum2 = sum2 + v2.conjugate() * along;
          sum3 = sum3 + v3.conjugate() * along;
        }
        if constexpr (Subtracts)
          u[i] = u[i] - factors[0] * v0 - factors[1] * v1 - factors[2] * v2 - factors[3] * v3;
      }
      if constexpr (Projects)
        sums = {sums[0] + sum0.sum(), sums[1] + sum1.sum(), sums[2] + sum2.sum(), sums[3] + sum3.sum()};
    };
    run(pack<T, register_lanes<T>>{});
    run(pack<T, 1>{});
    return sums;
  }

  void add_sums(index_range few, std::size_t part, const std::array<T, group>& sums) const {
    for (std::size_t k = 0; k < few.size(); ++k)
      passes_->partial().add(part, few.first + k, sums[k] / convert<T>(lift));
  }

  void project_exactly(index_range some, vec w, std::size_t part, index_range chunk) const {
    for (std::size_t k = some.first; k < some.last; ++k) {
      if constexpr (is_narrow) {
        std::array<T, 256> wide;
        for_each_piece(chunk, wide.size(), [&](index_range rows) {
          for (std::size_t i = 0; i < rows.size(); ++i)
            wide[i] = convert<T>(kept_[k][rows.first + i]) / convert<T>(lift);
          passes_->partial().add(part, k, {0, rows.size()}, wide.data(), w.data + rows.first);
        });
      } else {
        passes_->partial().add(part, k, chunk, kept_[k], w.data);
      }
    }
  }

  vector_passes<T, Space>* passes_;
  std::vector<Stored*> kept_;
  std::array<vec, 2> drafts_{};
};

}  // namespace lacuna::inline LACUNA_ABI::detail
