// A format's storage, completed with the default for whatever it does not provide itself.
#pragma once

#include <utility>
#include <vector>

#include <lacuna/sparse/format.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// The columns that each tile of rows reaches. It lets a walk by columns pass over most of a banded matrix.
class column_reach {
 public:
  static constexpr std::size_t tile = 1024;

  /// `used(rows)` gives the columns from the leftmost to the rightmost of those rows.
  column_reach(std::size_t rows, std::size_t threads, function_ref<index_range(index_range)> used)
      : tiles_(divide_up(rows, tile)) {
    for_each_share(tiles_.size(), parts_for(rows, threads), [&](std::size_t, index_range share) {
      for (std::size_t t = share.first; t < share.last; ++t) tiles_[t] = used(piece(rows, tile, t));
    });
  }

  column_reach(const sparsity& a, std::size_t threads)
      : column_reach(a.rows, threads, [&](index_range rows) { return a.columns_used(rows); }) {}

  /// Calls `visit(some)` on the stretches of `rows` that may have entries in `cols`.
  template <class Visit>
  void for_each_reaching(index_range rows, index_range cols, const Visit& visit) const {
    for (std::size_t t = rows.first / tile; t < divide_up(rows.last, tile); ++t) {
      if (!intersection(tiles_[t], cols).empty()) visit(intersection(rows, {t * tile, (t + 1) * tile}));
    }
  }

  /// Columns that hold all entries of `rows`.
  [[nodiscard]] index_range of(index_range rows) const {
    index_range used{max_local_size, 0};
    for (std::size_t t = rows.first / tile; t < divide_up(rows.last, tile); ++t) {
      if (!tiles_[t].empty())
        used = {std::min(used.first, tiles_[t].first), std::max(used.last, tiles_[t].last)};
    }
    return used.last == 0 ? index_range{} : used;
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_of(tiles_); }

 private:
  std::vector<index_range> tiles_;
};

/// The operations that matrices, and formats made of other formats, are written in.
template <class Storage>
class stored {
 public:
  stored(Storage storage, column_reach reach) : reach_(std::move(reach)), storage_(std::move(storage)) {}

  /// `a` is a `compressed_rows`, whose values the storage may take if it is an rvalue.
  template <class Rows>
  stored(Rows&& a, const matrix_options& options)
      : reach_(a, options.threads), storage_(std::forward<Rows>(a), options) {}

  /// Calls `use(s)` on the storage, or on the one that it chose.
  template <class Use>
  decltype(auto) dispatch(Use&& use) const {
    if constexpr (choice_storage<Storage>) {
      return storage_.dispatch(use);
    } else {
      return use(storage_);
    }
  }

  template <number T>
  void multiply(index_range rows, const product<T>& p) const {
    dispatch([&]<class Chosen>(const Chosen& s) {
      if constexpr (requires { s.multiply(rows, p); }) {
        s.multiply(rows, p);
      } else if constexpr (row_storage<Chosen>) {
        for (std::size_t i = rows.first; i < rows.last; ++i) p.set(i, exact_row_sum(s, i, p.x()));
      } else {
        p.clear(rows);
        s.visit_block(rows, everything, [p](std::size_t i, std::size_t j, const auto& value) {
          p.add(i, times(convert<T>(value), p.x()[j]));
        });
      }
    });
  }

  /// Adds the share of `rows` to a product with the transpose. `cols` covers `columns_of(rows)`, and `read`
  /// is a `value_reader`.
  template <number T, class Reader>
  void add_transposed(index_range rows, index_range cols, const product<T> p, Reader read) const {
    const auto add = [p, read](std::size_t i, std::size_t j, const auto& value) {
      p.y()[j] += times(read(value), p.scale(p.x()[i]));
    };
    dispatch([&]<class Chosen>(const Chosen& s) {
      if constexpr (requires { s.add_transposed(rows, cols, p, read); }) {
        s.add_transposed(rows, cols, p, read);
      } else if constexpr (row_storage<Chosen>) {
        visit_rows(s, rows, everything, add);
      } else {
        s.visit_block(rows, cols, add);
      }
    });
  }

  /// Whole granules of columns that hold all entries of `rows`.
  [[nodiscard]] index_range columns_of(index_range rows) const {
    const index_range used = reach_.of(rows);
    return {used.first / granule() * granule(), round_up(used.last, granule())};
  }

  /// Calls `visit(row, column, value)` on each entry in a rectangle, in an order that never varies.
  template <class Visit>
  void visit_block(index_range rows, index_range cols, const Visit& visit) const {
    dispatch([&]<class Chosen>(const Chosen& s) {
      if constexpr (row_storage<Chosen>) {
        reach_.for_each_reaching(rows, cols, [&](index_range some) { visit_rows(s, some, cols, visit); });
      } else {
        s.visit_block(rows, cols, visit);
      }
    });
  }

  /// Whether a range of rows costs no more than its own entries, so that a product can go chunk by chunk.
  [[nodiscard]] bool walks_rows() const {
    return dispatch([]<class Chosen>(const Chosen&) { return row_storage<Chosen>; });
  }

  template <class Value>
  void fill(const compressed_rows<Value>& a, const matrix_options& options) {
    refill(storage_, a, options);
  }

  [[nodiscard]] const Storage& get() const { return storage_; }
  [[nodiscard]] Storage& get() { return storage_; }
  [[nodiscard]] std::size_t granule() const {
    return dispatch([](const auto& s) { return granule_of(s); });
  }
  [[nodiscard]] std::size_t bytes() const { return storage_.bytes() + reach_.bytes(); }
  [[nodiscard]] std::string describe() const { return description_of(storage_); }

  static constexpr index_range everything{0, max_local_size};

 private:
  template <class Chosen, class Visit>
  [[gnu::flatten]] static void visit_rows(const Chosen& s, index_range rows, index_range cols, Visit visit) {
    for (std::size_t i = rows.first; i < rows.last; ++i) {
      s.visit_row(i, [&](std::size_t j, const auto& value) {
        if (cols.contains(j)) visit(i, j, value);
      });
    }
  }

  column_reach reach_;
  Storage storage_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
