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
  /// Room for the vectors 0 to `last`.
  krylov_basis(vector_passes<T, Space>& passes, std::size_t last) : passes_(&passes), kept_(last + 1) {
    for (auto& each : kept_) each = passes.template new_vector<Stored>();
    if constexpr (is_narrow) drafts_ = {passes.new_vector(), passes.new_vector()};
  }

  /// Where vector `j` is in `T`. Two neighbours can be there at once.
  [[nodiscard]] vec draft(std::size_t j) const {
    if constexpr (is_narrow) {
      return drafts_[j % 2];
    } else {
      return kept_[j];
    }
  }

  /// Scales a chunk of the draft of vector `j`, rounds it, and keeps it.
  void keep(std::size_t j, const T& factor, index_range chunk) const {
    const vec u = draft(j);
    if constexpr (is_narrow) {
      for_each_lanes<T>(
          chunk, [u, to = kept_[j].data, lifted = factor * convert<T>(lift)]<std::size_t N>(lanes<N> i) {
            u[i] = lifted * u[i];
            if constexpr (number<Stored> && std::floating_point<real_t<T>>) {
              pack<Stored, N>::load(u.data + i.first).store(to + i.first);
            } else {
              for (std::size_t k = i.first; k < i.first + N; ++k) to[k] = convert<Stored>(u.data[k]);
            }
            u[i] = convert<T>(1 / lift) * i.template widened<T>(to);
          });
    } else {
      for_each_lanes<T>(chunk, [=](auto i) { u[i] = factor * u[i]; });
    }
  }

  /// u -= sum c_k v_k over the vectors `some`, on a chunk.
  void subtract(index_range some, const T* c, vec u, index_range chunk) const {
    for_each_piece(some, group, [&](index_range few) {
      std::array<T, group> a{};
      for (std::size_t k = 0; k < group; ++k)
        a[k] = k < few.size() ? c[few.first + k] / convert<T>(lift) : T(0);
      for_each_lanes<T>(chunk, [u, a, v = group_of(few)](auto i) {
        u[i] =
            u[i] - a[0] * read(v[0], i) - a[1] * read(v[1], i) - a[2] * read(v[2], i) - a[3] * read(v[3], i);
      });
    });
  }

  /// Adds a chunk's share to inner product k, for (v_k, w) over the vectors `some`.
  void project(index_range some, vec w, std::size_t part, index_range chunk) const {
    if (passes_->home().is_exact()) return project_exactly(some, w, part, chunk);
    for_each_piece(some, group, [&](index_range few) {
      const std::array<T, group> sums = inner_products_with(group_of(few), w, chunk);
      for (std::size_t k = 0; k < few.size(); ++k)
        passes_->partial().add(part, few.first + k, sums[k] / convert<T>(lift));
    });
  }

 private:
  // A group that is short is filled up with its last vector, which is in cache.
  [[nodiscard]] std::array<const Stored*, group> group_of(index_range few) const {
    std::array<const Stored*, group> v{};
    for (std::size_t k = 0; k < group; ++k) v[k] = kept_[std::min(few.first + k, few.last - 1)].data;
    return v;
  }

  template <std::size_t N>
  [[gnu::always_inline]] static pack<T, N> read(const Stored* v, lanes<N> i) {
    if constexpr (N > 1) prefetch_ahead(v + i.first, vector_lookahead / 2);
    return i.template widened<T>(v);
  }

  [[gnu::flatten]] static std::array<T, group> inner_products_with(const std::array<const Stored*, group> v,
                                                                   vec w, index_range chunk) {
    std::size_t at = chunk.first;
    const auto run = [&]<std::size_t N>(std::array<pack<T, N>, group> sums) {
      for (; at + N <= chunk.last; at += N) {
        const pack<T, N> along = w[lanes<N>{at}];
#pragma GCC unroll 4
        for (std::size_t k = 0; k < group; ++k)
          sums[k] = sums[k] + read(v[k], lanes<N>{at}).conjugate() * along;
      }
      return std::array{sums[0].sum(), sums[1].sum(), sums[2].sum(), sums[3].sum()};
    };
    const auto most = run(std::array<pack<T, register_lanes<T>>, group>{});
    const auto rest = run(std::array<pack<T, 1>, group>{});
    return {most[0] + rest[0], most[1] + rest[1], most[2] + rest[2], most[3] + rest[3]};
  }

  void project_exactly(index_range some, vec w, std::size_t part, index_range chunk) const {
    for (std::size_t k = some.first; k < some.last; ++k) {
      if constexpr (is_narrow) {
        std::array<T, 256> wide;
        for_each_piece(chunk, wide.size(), [&](index_range rows) {
          for (std::size_t i = 0; i < rows.size(); ++i)
            wide[i] = convert<T>(kept_[k].data[rows.first + i]) / convert<T>(lift);
          passes_->partial().add(part, k, {0, rows.size()}, wide.data(), w.data + rows.first);
        });
      } else {
        passes_->partial().add(part, k, chunk, kept_[k].data, w.data);
      }
    }
  }

  vector_passes<T, Space>* passes_;
  std::vector<vector_ref<Stored>> kept_;
  std::array<vec, 2> drafts_{};
};

}  // namespace lacuna::inline LACUNA_ABI::detail
