// A triangle stored by rows of dense blocks, with the diagonal blocks inverted.
#pragma once

#include <array>
#include <string>
#include <vector>

#include <lacuna/sparse/block_pattern.hpp>
#include <lacuna/triangular/dense_block.hpp>
#include <lacuna/triangular/scaled_rows.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// A group is a row of blocks. The kernel is unrolled for `Sizes`, and takes any other size too. A sweep
/// reads one value per slot and 4 bytes per block.
template <precision Precision, std::size_t... Sizes>
class swept_blocks {
  using T = compute_t<Precision>;
  using stored = storage_t<Precision>;
  using stored_inverse = per_row_t<Precision>;

 public:
  swept_blocks(const sparsity& blocks, std::size_t rows, std::size_t size, const triangle_shape& shape)
      : shape_(shape), rows_(rows), size_(size), starts_(blocks.rows + 1, 0) {
    require_block_size(size);
    for (std::size_t g = 0; g < blocks.rows; ++g) {
      const index_range row = needed_entries(blocks, shape.side, g);
      columns_.insert(columns_.end(), blocks.columns.data() + row.first, blocks.columns.data() + row.last);
      starts_[g + 1] = to_local(columns_.size());
    }
    values_.resize(columns_.size() * area());
    if (shape.kind == stored_diagonal || !shape.whole_blocks) inverses_.resize(groups() * area());
  }

  swept_blocks(const sparsity& a, const triangle_shape& shape, const matrix_options& options)
    requires(sizeof...(Sizes) == 1)
      : swept_blocks(block_pattern(a, Sizes...), a.rows, Sizes..., shape) {
    require_fill(text("bcsr<", size_, ">"), static_cast<double>(values_.size()), a.entries(), options);
  }

  template <number U>
  void fill(const compressed_rows<U>& a, const matrix_options& options) {
    for_each_batch(*this, a.entries(), options.threads, [&](index_range some) {
      std::vector<assembly_t<U, T>> blocks;
      for (std::size_t g = some.first; g < some.last; ++g) {
        gather(a, g, options, blocks);
        with_size<Sizes...>(size_, [&](auto size) { scale_and_store(g, blocks.data(), size); });
      }
      require_finite(*this, some);
    });
  }

  /// Takes block `k` of a row of S, and that row's block of D^-1.
  template <number U, class Size>
  [[gnu::always_inline]] void store(std::size_t g, std::size_t k, const U* block, Size size) {
    store_block(block, values_.data() + (starts_[g] + k) * size * size, size);
  }
  template <number U, class Size>
  void store_inverse(std::size_t g, const U* block, Size size) {
    stored_inverse* const to = inverses_.data() + g * size * size;
    store_block(block, to, size);
    for (std::size_t r = 0; r < size; ++r) {
      stored_inverse any(0);
      for (std::size_t c = 0; c < size; ++c) any += magnitude(to[c * size + r]);
      if (is_usable(any)) continue;
      fail<numeric_error>("row ", shape_.first_row + g * size + r,
                          " has a diagonal block whose inverse is not finite or does not fit ",
                          type_name<stored_inverse>());
    }
  }

  template <number V>
  void solve(index_range some, const V* b, V* x) const {
    with_side(shape_.side, [&](auto side) {
      with_size<Sizes...>(size_, [&](auto size) { this->template sweep<side>(some, b, x, size); });
    });
  }

  template <class Visit>
  void visit_row(std::size_t i, const Visit& visit) const {
    for (std::size_t k = starts_[i / size_]; k < starts_[i / size_ + 1]; ++k) {
      const stored* value = values_.data() + k * area() + i % size_;
      for (std::size_t j = first_row(columns_[k]); j < first_row(columns_[k] + 1); ++j, value += size_)
        visit(j, convert<T>(*value));
    }
  }

  template <class Visit>
  void for_each_needed(std::size_t g, const Visit& visit) const {
    for (std::size_t k = starts_[g]; k < starts_[g + 1]; ++k) visit(columns_[k]);
  }

  [[nodiscard]] const triangle_shape& shape() const { return shape_; }
  [[nodiscard]] std::size_t groups() const { return starts_.size() - 1; }
  [[nodiscard]] std::size_t first_row(std::size_t g) const { return std::min(g * size_, rows_); }
  [[nodiscard]] std::size_t block_size() const { return size_; }

  [[nodiscard]] T inverse(std::size_t i, std::size_t k) const {
    return convert<T>(inverses_[i / size_ * area() + k * size_ + i % size_]);
  }
  [[nodiscard]] bool has_inverse() const { return !inverses_.empty(); }

  [[nodiscard]] std::span<const stored> values_of(index_range some) const {
    return {values_.data() + starts_[some.first] * area(), values_.data() + starts_[some.last] * area()};
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_of(starts_, columns_, values_, inverses_); }
  [[nodiscard]] std::string describe() const {
    return text("bcsr<", size_, ">: ", columns_.size(), " blocks");
  }

 private:
  [[nodiscard]] std::size_t area() const { return size_ * size_; }

  template <number U, storable To>
  static void store_block(const U* from, To* to, std::size_t size) {
    for (std::size_t k = 0; k < size * size; ++k) to[k] = convert<To>(from[k]);
  }
  template <number U, storable To, std::size_t B>
  [[gnu::always_inline]] static void store_block(const U* from, To* to, fixed_size<B> /*size*/) {
#pragma GCC unroll 8
    for (std::size_t c = 0; c < B; ++c) store_rounded<B>(from + c * B, to + c * B);
  }

  /// A spare block, the diagonal block, and then the others of a row. Ones complete a short last block.
  template <number U, number W>
  void gather(const compressed_rows<U>& a, std::size_t g, const matrix_options& options,
              std::vector<W>& blocks) const {
    blocks.assign((2 + starts_[g + 1] - starts_[g]) * area(), W(0));
    W* const diagonal = blocks.data() + area();
    for (std::size_t r = 0; r < size_; ++r) {
      const std::size_t i = first_row(g) + r;
      if (i < rows_) gather_row(a, g, r, options, diagonal);
      W& middle = diagonal[r * size_ + r];
      if (i >= rows_ || shape_.kind == unit_diagonal) middle = W(1);
      if (!shape_.whole_blocks && !is_usable(middle))
        fail_to_invert<stored_inverse>(middle, shape_.first_row + i);
    }
  }

  template <number U, number W>
  void gather_row(const compressed_rows<U>& a, std::size_t g, std::size_t r, const matrix_options& options,
                  W* diagonal) const {
    const index_range rows{first_row(g), first_row(g + 1)};
    const std::size_t i = rows.first + r;
    for (std::size_t k = a.offsets[i], block = starts_[g]; k < a.offsets[i + 1]; ++k) {
      const std::size_t j = a.columns[k];
      const bool on_side = shape_.side == lower ? j <= i : j >= i;
      if (rows.contains(j)) {
        if (on_side || shape_.whole_blocks) diagonal[(j - rows.first) * size_ + r] = convert<W>(a.values[k]);
      } else if (on_side) {
        while (block < starts_[g + 1] && (columns_[block] + 1) * size_ <= j) ++block;
        if (block < starts_[g + 1] && columns_[block] * size_ <= j) {
          diagonal[((1 + block - starts_[g] - columns_[block]) * size_ + j) * size_ + r] =
              convert<W>(a.values[k]);
        } else {
          require_dropped(a, i, k, options);
        }
      }
    }
  }

  template <number W, class Size>
  void scale_and_store(std::size_t g, W* blocks, Size size) {
    W* const diagonal = blocks + area();
    if (has_inverse()) {
      if (const std::size_t r = invert_block(diagonal, size); r != size) {
        fail<numeric_error>("the diagonal block has a pivot that is zero or not finite in row ",
                            shape_.first_row + g * size + r);
      }
      store_inverse(g, diagonal, size);
    }
    for (std::size_t k = 0; k < starts_[g + 1] - starts_[g]; ++k) {
      const W* const block = diagonal + (1 + k) * area();
      if (has_inverse()) multiply_block<false>(blocks, diagonal, block, size);
      store(g, k, has_inverse() ? blocks : block, size);
    }
  }

  template <triangle Side, number V>
  [[gnu::noinline]] void sweep(index_range some, const V* b, V* x, std::size_t size) const {
    std::array<T, max_block_size> sums;
    const auto subtract = [&](const auto* block, std::size_t g, const V* from, bool negated) {
      for (std::size_t j = first_row(g); j < first_row(g + 1); ++j, block += size) {
        const T weight = convert<T>(negated ? -from[j] : from[j]);
        for_each_lanes<T>({0, size}, [to = vector_ref{sums.data()}, block, weight](auto i) {
          to[i] -= weight * i.template widened<T>(block);
        });
      }
    };
    for (std::size_t step = 0; step < some.size(); ++step) {
      const std::size_t g = swept(Side, some, step);
      const index_range rows{first_row(g), first_row(g + 1)};
      for (std::size_t r = 0; r < size; ++r)
        sums[r] = has_inverse() || r >= rows.size() ? T(0) : convert<T>(b[rows.first + r]);
      if (has_inverse()) subtract(inverses_.data() + g * area(), g, b, true);
      for (std::size_t k = starts_[g]; k < starts_[g + 1]; ++k)
        subtract(values_.data() + k * area(), columns_[k], x, false);
      for (std::size_t r = 0; r < rows.size(); ++r) x[rows.first + r] = convert<V>(sums[r]);
    }
  }

  template <triangle Side, number V, std::size_t B>
  [[gnu::noinline]] void sweep(index_range some, const V* b, V* x, fixed_size<B> /*size*/) const {
    using column = pack<T, B>;
    const stored* const values = values_.data();
    const stored_inverse* const inverses = has_inverse() ? inverses_.data() : nullptr;
    const local_index* const starts = starts_.data();
    const local_index* const columns = columns_.data();
    const std::size_t short_block = rows_ / B;
    const auto product = [](const auto* block, const V* from) __attribute__((always_inline)) {
      prefetch_ahead<B * B * sizeof(*block)>(block, onwards(Side, matrix_lookahead / 2));
      return [&]<std::size_t... C>(std::index_sequence<C...>) __attribute__((always_inline)) {
        return (... + (convert<T>(from[C]) * column::load(block + C * B)));
      }
      (std::make_index_sequence<B>{});
    };
    for (std::size_t step = 0; step < some.size(); ++step) {
      const std::size_t g = swept(Side, some, step);
      const index_range row{starts[g], starts[g + 1]};
      if (g == short_block || (Side == upper && !row.empty() && columns[row.last - 1] == short_block))
          [[unlikely]] {
        sweep<Side>({g, g + 1}, b, x, B);
        continue;
      }
      prefetch_ahead(b + g * B, onwards(Side, vector_lookahead / 2));
      prefetch_ahead(x + g * B, onwards(Side, vector_lookahead / 2));
      column sums = inverses != nullptr ? product(inverses + g * B * B, b + g * B) : column::load(b + g * B);
      for (std::size_t done = 0; done < row.size(); ++done) {
        const std::size_t k = swept(Side, row, done);
        sums = sums - product(values + k * B * B, x + columns[k] * B);
      }
      std::array<T, B> each;
      sums.store(each.data());
      store_rounded<B>(each.data(), x + g * B);
    }
  }

  triangle_shape shape_;
  std::size_t rows_;
  std::size_t size_;
  buffer<local_index> starts_;
  buffer<local_index> columns_;
  buffer<stored> values_;
  buffer<stored_inverse> inverses_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
