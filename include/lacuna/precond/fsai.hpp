// The factorised sparse approximate inverse of Kolotilina and Yeremin, for any square matrix.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <lacuna/ordering/undirected_graph.hpp>
#include <lacuna/precond/approximate_inverse.hpp>
#include <lacuna/precond/bordered_system.hpp>

namespace lacuna::inline LACUNA_ABI {

/// Triangles G and H with H G close to A^-1. G and H^T have the pattern of the lower triangle of A + A^T.
/// There, off the diagonal, G A and (A H)^T are zero, and G A H has a diagonal of ones. Row i of G and column
/// i of H come from A's rows and columns in that row's pattern alone, so all rows are independent. For a
/// Hermitian positive definite A, H is the adjoint of G.
class fsai_method {
 public:
  static constexpr std::string_view name = "fsai";

  /// A row of G costs the cube of its length, so a longer one keeps only its strongest couplings.
  static constexpr std::size_t longest_row = 64;

  template <number T>
  fsai_method(const sparsity& a, const T* values, const factor_options& options)
      : threads_(options.threads), pattern_{.rows = a.rows, .cols = a.cols} {
    const sparsity graph = detail::undirected_graph(a);
    pattern_.columns.reserve(graph.entries() / 2 + a.rows);
    for (std::size_t i = 0; i < a.rows; ++i) {
      const auto left = graph.columns_of(i).first(graph.lower_bound(i, i) - graph.offsets[i]);
      if (left.size() < longest_row) {
        pattern_.columns.insert(pattern_.columns.end(), left.begin(), left.end());
      } else {
        append_strongest(a, values, i, left);
      }
      pattern_.columns.push_back(detail::to_local(i));
      pattern_.offsets.push_back(detail::to_local(pattern_.columns.size()));
    }
    detail::require_local_entries(pattern_.columns.size());
  }

  template <number T>
  [[nodiscard]] std::vector<compressed_rows<T>> factors(const sparsity& a, const T* values,
                                                        std::size_t first_row) const {
    std::vector<compressed_rows<T>> out(2);
    for (auto& factor : out) factor = {pattern_, buffer<T>(pattern_.entries())};
    detail::for_each_row_share(pattern_, threads_, 1, [&](std::size_t, index_range share) {
      detail::bordered_system<T> system;
      std::vector<std::uint8_t> from_end(a.cols, 0);
      for (std::size_t i = share.first; i < share.last; ++i) {
        gather(a, values, pattern_.columns_of(i), from_end, system);
        const T pivot = system.eliminate();
        detail::require_pivot(name, pivot, first_row + i);
        const T root = detail::convert<T>(detail::square_root(detail::magnitude(pivot)));
        system.write_row(root / pivot, &out[0].values[pattern_.offsets[i]]);
        system.write_column(T(1) / root, &out[1].values[pattern_.offsets[i]]);
      }
    });
    out[1] = detail::transpose_rows(out[1]);
    return out;
  }

 private:
  template <number T>
  static T entry_of(const sparsity& a, const T* values, std::size_t i, std::size_t j) {
    const auto k = a.find(i, j);
    return k ? values[*k] : T(0);
  }

  template <number T>
  void append_strongest(const sparsity& a, const T* values, std::size_t i,
                        std::span<const local_index> left) {
    std::vector<std::pair<double, local_index>> ranked;
    for (const local_index j : left) {
      const auto strength = detail::convert<double>(detail::magnitude(entry_of(a, values, i, j)) +
                                                    detail::magnitude(entry_of(a, values, j, i)));
      ranked.emplace_back(std::isnan(strength) ? HUGE_VAL : strength, j);
    }
    std::ranges::sort(ranked, std::greater{});
    for (std::size_t k = 0; k + 1 < longest_row; ++k) pattern_.columns.push_back(ranked[k].second);
    detail::sort_tail(pattern_.columns, pattern_.offsets.back());
  }

  // `from_end` is 0 for the columns that are not chosen, which sends them to the spare one without a branch.
  template <number T>
  static void gather(const sparsity& a, const T* values, std::span<const local_index> chosen,
                     std::vector<std::uint8_t>& from_end, detail::bordered_system<T>& system) {
    const std::size_t size = chosen.size();
    system.reset(size);
    for (std::size_t r = 0; r < size; ++r) from_end[chosen[r]] = static_cast<std::uint8_t>(size - r);
    for (std::size_t r = 0; r < size; ++r) {
      T* const to = system.row(r);
      const index_range entries = a.row(chosen[r]);
      if (entries.size() > 16 * size) {
        for (std::size_t c = 0; c < size; ++c) to[c] = entry_of(a, values, chosen[r], chosen[c]);
      } else {
        for (std::size_t k = entries.first; k < entries.last; ++k)
          to[size - from_end[a.columns[k]]] = values[k];
      }
    }
    for (const local_index j : chosen) from_end[j] = 0;
  }

  std::size_t threads_;
  sparsity pattern_;
};

/// The factorised approximate inverse of A, computed in `Factoring` and stored in `Storage`. It applies as
/// two sparse products, which use threads as well as any product does.
template <class Storage = same_precision, class Factoring = same_precision, assembled_operator A>
inverse_for<fsai_method, Storage, Factoring, A> fsai(const A& a, const factor_options& options = {}) {
  return inverse_for<fsai_method, Storage, Factoring, A>(a, options);
}

}  // namespace lacuna::inline LACUNA_ABI
