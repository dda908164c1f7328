// Half of a symmetric or Hermitian matrix, in any other format.
#pragma once

#include <lacuna/sparse/diag.hpp>
#include <lacuna/sparse/rearrange.hpp>
#include <lacuna/sparse/stored.hpp>
#include <lacuna/sparse/symmetry.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// Returns false for a symmetric matrix and true for one that is only Hermitian. Throws for any other.
template <storable Value>
bool mirror_is_conjugate(const compressed_rows<Value>& a, std::size_t threads) {
  require_square(a.rows, a.cols, "a symmetric format");
  if (is_symmetric(a, threads)) return false;
  if (complex_number<Value> && is_hermitian(a, threads)) return true;
  // Of the two ways to mirror, blame the entry that breaks the one that held for longer.
  bool plain = true;
  bool conjugated = complex_number<Value>;
  for (std::size_t i = 0;; ++i) {
    for (std::size_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
      const auto mirror = find_mirror(a, i, k);
      plain = plain && mirror && a.values[k] == a.values[*mirror];
      conjugated = conjugated && mirror && a.values[k] == conjugate(a.values[*mirror]);
      if (!plain && !conjugated) {
        throw entry_error(i, a.columns[k],
                          mirror ? "differs from its mirror image, so the matrix is not symmetric"
                                 : "has no mirror image; a symmetric format needs both triangles");
      }
    }
  }
}

/// The lower triangle. A product multiplies a tile of it by rows, and then by columns while it is in cache.
template <class Format, storable Value>
class lower_half {
 public:
  lower_half(const compressed_rows<Value>& a, const matrix_options& options)
      : size_(a.rows),
        conjugated_(mirror_is_conjugate(a, options.threads)),
        lower_(lower_triangle(a, options), options) {}

  void fill(const compressed_rows<Value>& a, const matrix_options& options) {
    conjugated_ = mirror_is_conjugate(a, options.threads);
    lower_.fill(lower_triangle(a, options), options);
  }

  static void require_storable(const compressed_rows<Value>& a, std::size_t threads) {
    mirror_is_conjugate(a, threads);
  }

  template <number T>
  void multiply(index_range rows, const product<T>& p) const {
    const auto add = [p](std::size_t i, std::size_t j, const Value& value) {
      p.add(i, times(convert<T>(value), p.x()[j]));
    };
    const std::size_t step = lower_.walks_rows() ? round_up(column_reach::tile, granule()) : rows.size();
    for_each_piece(rows, step, [&](index_range tile) {
      lower_.multiply(tile, p);
      visit_upper(rows, tile, add);
    });
    visit_upper(rows, {rows.last, size_}, add);
  }

  template <class Visit>
  void visit_block(index_range rows, index_range cols, const Visit& visit) const {
    lower_.visit_block(rows, cols, visit);
    visit_upper(rows, intersection(cols, {0, size_}), visit);
  }

  [[nodiscard]] std::size_t granule() const { return lower_.granule(); }
  [[nodiscard]] std::size_t bytes() const { return lower_.bytes(); }
  [[nodiscard]] std::string describe() const { return "symmetric " + lower_.describe(); }

 private:
  static compressed_rows<Value> lower_triangle(const compressed_rows<Value>& a,
                                               const matrix_options& options) {
    return select_entries(a, options.threads,
                          [](std::size_t i, std::size_t j, const Value&) { return j <= i; });
  }

  template <class Visit>
  void visit_upper(index_range rows, index_range cols, const Visit& visit) const {
    lower_.visit_block(cols, rows,
                       [visit, conjugated = conjugated_](std::size_t j, std::size_t i, const Value& value) {
                         if (i != j) visit(i, j, conjugate_if(conjugated, value));
                       });
  }

  std::size_t size_;
  bool conjugated_;
  stored<typename Format::template storage<Value>> lower_;
};

/// Diagonals can read their own mirror image by rows, so they need no pass by columns.
template <storable Value>
class lower_half<diag, Value> : public diag::storage<Value> {
  using diagonals = diag::storage<Value>;

 public:
  lower_half(const compressed_rows<Value>& a, const matrix_options& options)
      : diagonals(checked(a, options), options, true) {}

  void fill(const compressed_rows<Value>& a, const matrix_options& options) {
    diagonals::fill(checked(a, options), options);
  }

  static void require_storable(const compressed_rows<Value>& a, std::size_t threads) {
    mirror_is_conjugate(a, threads);
  }

  [[nodiscard]] std::string describe() const { return "symmetric " + diagonals::describe(); }

 private:
  static const compressed_rows<Value>& checked(const compressed_rows<Value>& a,
                                               const matrix_options& options) {
    mirror_is_conjugate(a, options.threads);
    return a;
  }
};

}  // namespace detail

/// Stores half of a symmetric or Hermitian matrix in `Format`. It is built from the whole matrix, and
/// refuses one that is not exactly so.
template <storage_format Format>
struct symmetric {
  /// The format that a triangular solve uses in its place.
  using by_rows = Format;
  static constexpr std::size_t block_size = detail::block_size_of<Format>;

  template <storable Value>
  using storage = detail::lower_half<Format, Value>;
};

}  // namespace lacuna::inline LACUNA_ABI
