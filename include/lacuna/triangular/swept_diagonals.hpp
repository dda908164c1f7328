// A triangle stored by diagonals, for stencils on regular grids.
#pragma once

#include <array>
#include <memory>
#include <string>

#include <lacuna/triangular/row_runs.hpp>
#include <lacuna/triangular/scaled_rows.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// A group is a run. It holds chunks of 8 rows, one diagonal after another, and then its last rows singly.
/// The far diagonals of a chunk are summed as vectors, and the one beside the main diagonal is a recurrence
/// in a register. A sweep reads one value per entry and no index.
template <precision Precision>
class swept_diagonals {
  using T = compute_t<Precision>;
  using stored = storage_t<Precision>;
  static constexpr std::size_t chunk = row_runs::chunk;

 public:
  swept_diagonals(std::shared_ptr<const row_runs> runs, const triangle_shape& shape)
      : runs_(std::move(runs)), shape_(shape), starts_(groups() + 1) {
    for (std::size_t run = 0; run < groups(); ++run)
      starts_[run + 1] = to_local(runs_->rows(run).size() * runs_->offsets(run, shape.side).size());
    counts_to_offsets(starts_);
    values_.resize(starts_.back());
    if (shape.kind == stored_diagonal) inverses_.resize(first_row(groups()));
  }

  swept_diagonals(const sparsity& a, const triangle_shape& shape, const matrix_options& /*options*/)
      : swept_diagonals(std::make_shared<row_runs>(a), shape) {}

  template <number U>
  void fill(const compressed_rows<U>& a, const matrix_options& options) {
    fill_scaled_rows<Precision>(*this, a, options);
  }

  /// Takes a run of S, whose k-th diagonal starts at `from + k * stride`.
  template <number U>
  void store(std::size_t run, const U* from, std::size_t stride) {
    const outline o = outline_of(shape_.side, run);
    stored* to = values_.data() + starts_[run];
    const auto store_rows = [&](std::size_t r, auto height) {
      for (std::size_t k = 0; k < o.offsets.size(); ++k, to += height)
        store_rounded<height>(from + k * stride + r, to);
    };
    for (std::size_t r = 0; r < o.chunked; r += chunk) store_rows(r, constant<chunk>{});
    for (std::size_t r = o.chunked; r < o.rows.size(); ++r) store_rows(r, constant<1>{});
  }

  template <number V>
  void solve(index_range runs, const V* b, V* x) const {
    with_side(shape_.side, [&](auto side) { sweep<side>(runs, b, x); });
  }

  template <class Visit>
  void visit_row(std::size_t i, const Visit& visit) const {
    for_each_place(i, [&](std::size_t j, std::size_t k) { visit(j, convert<T>(values_[k])); });
  }
  template <class Visit>
  void visit_slots(std::size_t i, const Visit& visit) {
    for_each_place(i, [&](std::size_t j, std::size_t k) { visit(j, values_[k]); });
  }

  template <class Visit>
  void for_each_needed(std::size_t run, const Visit& visit) const {
    const index_range rows = runs_->rows(run);
    for (const std::int32_t offset : runs_->offsets(run, shape_.side)) {
      const std::size_t last = group_of(moved(rows.last - 1, offset));
      for (std::size_t other = group_of(moved(rows.first, offset)); other <= last; ++other) visit(other);
    }
  }

  [[nodiscard]] const triangle_shape& shape() const { return shape_; }
  [[nodiscard]] const row_runs& runs() const { return *runs_; }
  [[nodiscard]] std::size_t groups() const { return runs_->size(); }
  [[nodiscard]] std::size_t group_of(std::size_t row) const { return runs_->run_of(row); }
  [[nodiscard]] std::size_t first_row(std::size_t run) const { return runs_->first_row(run); }
  [[nodiscard]] static std::size_t block_size() { return 1; }

  [[nodiscard]] T inverse(std::size_t i, std::size_t /*k*/) const { return convert<T>(inverses_[i]); }
  [[nodiscard]] bool has_inverse() const { return !inverses_.empty(); }
  per_row_t<Precision>& inverse_slot(std::size_t i) { return inverses_[i]; }

  [[nodiscard]] std::span<const stored> values_of(index_range runs) const {
    return {values_.data() + starts_[runs.first], values_.data() + starts_[runs.last]};
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_of(starts_, values_, inverses_) + runs_->bytes(); }
  [[nodiscard]] std::string describe() const { return text("diag: ", groups(), " runs"); }

 private:
  template <std::size_t N>
  using constant = std::integral_constant<std::size_t, N>;

  struct outline {
    index_range rows;
    std::span<const std::int32_t> offsets;
    std::size_t far;      // all the offsets but one of 1 or -1
    std::size_t chunked;  // the rows in chunks: none if a far diagonal would reach into its own chunk
  };

  [[nodiscard, gnu::always_inline]] outline outline_of(triangle side, std::size_t run) const {
    const auto offsets = runs_->offsets(run, side);
    const auto distance = [&](std::size_t step) {
      return static_cast<std::size_t>(std::abs(offsets[swept(side, {0, offsets.size()}, step)]));
    };
    const std::size_t far = offsets.size() - (!offsets.empty() && distance(offsets.size() - 1) == 1 ? 1 : 0);
    const index_range rows = runs_->rows(run);
    return {rows, offsets, far, far == 0 || distance(far - 1) >= chunk ? rows.size() / chunk * chunk : 0};
  }

  template <class Visit>
  void for_each_place(std::size_t i, const Visit& visit) const {
    const std::size_t run = group_of(i);
    const outline o = outline_of(shape_.side, run);
    const std::size_t r = i - o.rows.first;
    const std::size_t lane = r < o.chunked ? r % chunk : 0;
    const std::size_t height = r < o.chunked ? chunk : 1;
    const std::size_t first = starts_[run] + (r - lane) * o.offsets.size() + lane;
    for (std::size_t k = 0; k < o.offsets.size(); ++k) visit(moved(i, o.offsets[k]), first + k * height);
  }

  template <triangle Side, number V>
  [[gnu::noinline]] void sweep(index_range runs, const V* b, V* x) const {
    const auto* const inverses = has_inverse() ? inverses_.data() : nullptr;
    for (std::size_t step = 0; step < runs.size(); ++step) {
      const std::size_t run = swept(Side, runs, step);
      const outline o = outline_of(Side, run);
      const stored* const values = values_.data() + starts_[run];
      T previous =
          o.far == o.offsets.size() ? T(0) : convert<T>(x[predecessor(Side, swept(Side, o.rows, 0))]);
      const auto solve_all = [&](index_range some, auto height) __attribute__((always_inline)) {
        for (std::size_t done = 0; done < some.size(); done += height) {
          const std::size_t r = Side == lower ? some.first + done : some.last - done - height;
          previous = solve_rows<Side, height>(o, o.rows.first + r, values + r * o.offsets.size(), inverses,
                                              previous, b, x);
        }
      };
      if (Side == lower) solve_all({0, o.chunked}, constant<chunk>{});
      solve_all({o.chunked, o.rows.size()}, constant<1>{});
      if (Side == upper) solve_all({0, o.chunked}, constant<chunk>{});
    }
  }

  /// The `Height` rows from `i` on. Returns the x that it found last.
  template <triangle Side, std::size_t Height, number V>
  [[gnu::always_inline]] static T solve_rows(const outline& o, std::size_t i, const stored* values,
                                             const per_row_t<Precision>* inverses, T previous, const V* b,
                                             V* x) {
    using slots = pack<T, Height>;
    const auto ask = []([[maybe_unused]] const auto* at, [[maybe_unused]] std::size_t distance)
        __attribute__((always_inline)) {
      if constexpr (Height > 1) prefetch_ahead<Height * sizeof(*at)>(at, onwards(Side, distance));
    };
    ask(b + i, vector_lookahead);
    ask(x + i, vector_lookahead);
    slots sums = slots::load(b + i);
    if (inverses != nullptr) {
      ask(inverses + i, vector_lookahead);
      sums = sums * slots::load(inverses + i);
    }
    const index_range diagonals{0, o.offsets.size()};
    for (std::size_t step = 0; step < o.far; ++step) {
      const std::size_t k = swept(Side, diagonals, step);
      ask(values + k * Height, matrix_lookahead);
      sums = sums - slots::load(values + k * Height) * slots::load(x + moved(i, o.offsets[k]));
    }
    std::array<T, Height> each;
    sums.store(each.data());
    if (o.far == o.offsets.size()) {
      store_rounded<Height>(each.data(), x + i);
      return previous;
    }
    const stored* const adjacent = values + swept(Side, diagonals, o.far) * Height;
    ask(adjacent, matrix_lookahead);
    std::array<T, Height> weights;
    slots::load(adjacent).store(weights.data());
#pragma GCC unroll 8
    for (std::size_t step = 0; step < Height; ++step) {
      const std::size_t lane = swept(Side, {0, Height}, step);
      previous = each[lane] - times(weights[lane], previous);
      x[i + lane] = convert<V>(previous);
    }
    return previous;
  }

  std::shared_ptr<const row_runs> runs_;
  triangle_shape shape_;
  buffer<local_index> starts_;
  buffer<stored> values_;
  buffer<per_row_t<Precision>> inverses_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
