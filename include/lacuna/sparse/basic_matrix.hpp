// All that can be done with a sparse matrix without changing it, whether it owns its arrays or views a
// user's.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include <lacuna/core/vector_kernels.hpp>
#include <lacuna/core/vector_maker.hpp>
#include <lacuna/sparse/extract.hpp>
#include <lacuna/sparse/transposed_product.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// A product that reads more numbers than this takes them from memory.
inline constexpr std::size_t cached_numbers = 1'000'000;

/// A matrix's sizes, and its rows cut into a range of equal work for each thread that is worth waking.
struct outline {
  std::size_t cols = 0;
  std::size_t entries = 0;
  std::size_t threads = 1;
  std::vector<std::size_t> cuts;

  outline(std::span<const local_index> offsets, std::size_t columns, std::size_t thread_limit)
      : cols(columns),
        entries(offsets.back()),
        threads(thread_limit),
        cuts(balanced_cuts(offsets, parts_for(entries + offsets.size(), threads), 1)) {}

  /// A matrix that was moved from has no cuts, and so no rows.
  [[nodiscard]] std::size_t rows() const { return cuts.empty() ? 0 : cuts.back(); }
  [[nodiscard]] std::size_t parts() const { return cuts.empty() ? 0 : cuts.size() - 1; }
};

/// Moves each inner cut to the nearest multiple of `granule`.
inline outline aligned(outline shape, std::size_t granule) {
  for (std::size_t part = 1; part < shape.parts(); ++part)
    shape.cuts[part] = std::min(shape.cuts[part] + granule / 2, shape.rows()) / granule * granule;
  return shape;
}

}  // namespace detail

/// A sparse matrix in `Storage` that computes in `T`. Users meet it as the base of `matrix`, and as the
/// result of `view_csr` and `view_bcsr`. Its const members are safe to call from several threads at once.
template <class Storage, number T>
class basic_matrix : public vector_maker<basic_matrix<Storage, T>, std::vector<T>> {
  static constexpr bool is_by_columns =
      requires(const Storage& s, const product<T>& p) { s.multiply_transposed(index_range{}, p); };

 public:
  using value_type = T;

  basic_matrix(detail::outline shape, detail::stored<Storage> stored, double scale)
      : shape_(detail::aligned(std::move(shape), stored.granule())),
        stored_(std::move(stored)),
        scale_(scale),
        transposed_(shape_.cuts, cols(), is_by_columns && !complex_number<T> ? 0 : entries(),
                    [&](index_range some) { return stored_.columns_of(some); }) {}

  [[nodiscard]] std::size_t rows() const { return shape_.rows(); }
  [[nodiscard]] std::size_t cols() const { return shape_.cols; }

  /// The entries in the pattern: stored zeros count, and a format's padding does not.
  [[nodiscard]] std::size_t entries() const { return shape_.entries; }
  [[nodiscard]] std::size_t threads() const { return shape_.threads; }

  /// The memory that the matrix takes.
  [[nodiscard]] std::size_t bytes() const { return stored_.bytes(); }

  /// The format and what it found, such as "diag: 7 diagonals, symmetric halves shared".
  [[nodiscard]] std::string describe() const { return stored_.describe(); }
  [[nodiscard]] const Storage& storage() const { return stored_.get(); }

  /// Entry (`row`, `col`), or 0 if it is not in the pattern.
  [[nodiscard]] T at(std::integral auto row, std::integral auto col) const {
    const auto i = static_cast<std::size_t>(row);
    const auto j = static_cast<std::size_t>(col);
    detail::require_inside(i, j, rows(), cols());
    T found(0);
    for_each_entry({i, i + 1}, {j, j + 1}, [&](std::size_t, std::size_t, const T& value) { found += value; });
    return found;
  }

  /// Calls `visit(row, column, value)` on each entry, or on each in a rectangle, in the format's own order.
  template <class Visit>
    requires std::invocable<const Visit&, std::size_t, std::size_t, T>
  void for_each_entry(const Visit& visit) const {
    for_each_entry({0, rows()}, {0, cols()}, visit);
  }
  template <class Visit>
    requires std::invocable<const Visit&, std::size_t, std::size_t, T>
  void for_each_entry(index_range some_rows, index_range some_cols, const Visit& visit) const {
    require_rectangle(some_rows, some_cols);
    stored_.visit_block(
        some_rows, some_cols,
        [visit, scale = scale_]<class Value>(std::size_t i, std::size_t j, const Value& value) {
          if constexpr (std::same_as<Value, half>) {
            visit(i, j, detail::convert<T>(value) * detail::convert<T>(scale));
          } else {
            visit(i, j, detail::convert<T>(value));
          }
        });
  }

  /// A copy as plain compressed rows, of the whole or of a rectangle.
  [[nodiscard]] compressed_rows<T> to_rows() const {
    if constexpr (requires { storage().pattern(cols(), threads()); }) {
      if (scale_ == 1) {
        compressed_rows<T> out{storage().pattern(cols(), threads())};
        detail::copy_into(out.values, storage().values(), threads());
        return out;
      }
    }
    return to_rows({0, rows()}, {0, cols()});
  }
  [[nodiscard]] compressed_rows<T> to_rows(index_range some_rows, index_range some_cols) const {
    require_rectangle(some_rows, some_cols);
    return detail::extract_rows<T>(*this, some_rows, some_cols, shape_.parts());
  }

  [[nodiscard]] serial_space domain_space() const { return {cols(), threads()}; }
  [[nodiscard]] serial_space range_space() const { return {rows(), threads()}; }

  /// The block that this process holds, which is everything.
  [[nodiscard]] const basic_matrix& local() const { return *this; }

  /// The product, unchecked; `multiply` is the checked form.
  void apply(const product<T>& p, chunk_hook done = {}) const {
    const product<T> scaled = for_storage(p);
    if (!done && shape_.parts() == 1) return stored_.multiply({0, rows()}, scaled);
    // By value, as each reference to this thread's stack would cost the others a cache miss.
    for_each_row_part([this, scaled, done](std::size_t part, index_range share) {
      const bool by_chunk = done && stored_.walks_rows();
      if (!by_chunk) stored_.multiply(share, scaled);
      if (!done) return;
      for_each_chunk(share, [&](index_range chunk) {
        if (by_chunk) stored_.multiply(chunk, scaled);
        done(part, chunk);
      });
    });
  }

  /// Several products. Each chunk of the matrix stays in cache from one vector to the next.
  void apply_each(std::span<const product<T>> all, batch_hook done = {}) const {
    for_each_row_part([this, all, done](std::size_t part, index_range share) {
      const bool by_chunk = stored_.walks_rows();
      for (std::size_t k = 0; !by_chunk && k < all.size(); ++k) stored_.multiply(share, for_storage(all[k]));
      for_each_chunk(share, [&](index_range chunk) {
        for (std::size_t k = 0; k < all.size(); ++k) {
          if (by_chunk) stored_.multiply(chunk, for_storage(all[k]));
          if (done) done(k, part, chunk);
        }
      });
    });
  }

  /// The product with the transpose.
  void apply_transposed(const product<T>& p, bool conjugated) const {
    const product<T> scaled = for_storage(p);
    const auto by_rows = [&](auto read) { transposed_.run(stored_, {0, rows()}, scaled, read); };
    if (complex_number<T> && conjugated) return by_rows(detail::value_reader<T, complex_number<T>>{});
    if constexpr (is_by_columns) {
      const std::size_t granule = stored_.granule();
      detail::for_each_share(
          detail::divide_up(cols(), granule), shape_.parts(), [&](std::size_t, index_range some) {
            storage().multiply_transposed(
                intersection({some.first * granule, some.last * granule}, {0, cols()}), scaled);
          });
    } else {
      by_rows(detail::value_reader<T, false>{});
    }
  }

  /// The shares of the rows that its threads take.
  [[nodiscard]] std::size_t row_parts() const { return shape_.parts(); }
  [[nodiscard]] index_range row_part(std::size_t part) const {
    return {shape_.cuts[part], shape_.cuts[part + 1]};
  }

  /// Calls `work(part, rows)` on each thread's share of the rows, in parallel.
  template <std::invocable<std::size_t, index_range> Work>
  void for_each_row_part(const Work& work) const {
    detail::for_each_part(shape_.parts(), [work, cuts = shape_.cuts.data()](std::size_t part) {
      work(part, {cuts[part], cuts[part + 1]});
    });
  }

  /// Cuts a thread's share into the chunks that `apply` reports.
  template <std::invocable<index_range> Visit>
  void for_each_chunk(index_range share, const Visit& visit) const {
    detail::for_each_piece(share, detail::round_up(detail::chunk_rows, stored_.granule()), visit);
  }

  /// For kernels built on this matrix: its storage with all defaults, the factor that its values lack, and
  /// a product as that storage must see it.
  [[nodiscard]] const detail::stored<Storage>& stored() const { return stored_; }
  [[nodiscard]] double stored_scale() const { return scale_; }
  [[nodiscard]] product<T> for_storage(const product<T>& p) const {
    const product<T> marked = p.from_memory(entries() + rows() + cols() > detail::cached_numbers);
    return scale_ == 1 ? marked : marked.times(detail::convert<T>(scale_));
  }

 protected:
  [[nodiscard]] Storage& changeable_storage() { return stored_.get(); }

  template <class Value>
  void replace_values(const compressed_rows<Value>& a, double scale, const matrix_options& options) {
    stored_.fill(a, options);
    scale_ = scale;
  }

 private:
  void require_rectangle(index_range some_rows, index_range some_cols) const {
    if (some_rows.first > some_rows.last || some_rows.last > rows() || some_cols.first > some_cols.last ||
        some_cols.last > cols()) {
      detail::fail<argument_error>("rows [", some_rows.first, ", ", some_rows.last, ") and columns [",
                                   some_cols.first, ", ", some_cols.last, ") are out of range for a ",
                                   detail::shape_text(rows(), cols()), " matrix");
    }
  }

  detail::outline shape_;
  detail::stored<Storage> stored_;
  double scale_;
  detail::transposed_product<T> transposed_;
};

/// A `matrix` or a view.
template <class A>
concept sparse_matrix = linear_operator<A> && requires(const A& a) {
  { a.to_rows() } -> std::same_as<compressed_rows<value_t<A>>>;
};

/// A `sparse_matrix`, or an operator across ranks whose `local()` diagonal block is one.
template <class A>
concept assembled_operator = linear_operator<A> && requires(const A& a) {
  requires sparse_matrix<std::remove_cvref_t<decltype(a.local())>>;
};

}  // namespace lacuna::inline LACUNA_ABI
