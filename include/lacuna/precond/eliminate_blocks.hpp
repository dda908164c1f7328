// Elimination without fill on dense blocks, with pivoting inside each diagonal block.
#pragma once

#include <vector>

#include <lacuna/precond/eliminate_rows.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// The pattern of the job consists of whole `blocks`. Ones complete a last block that is cut short.
template <number F, precision Precision>
class block_elimination {
  using layout = typename swept_choice<Precision>::blocks;

 public:
  block_elimination(const elimination<F>& job, const sparsity& blocks, layout& l, layout& u,
                    std::size_t lanes)
      : job_(job), blocks_(blocks), l_(l), u_(u), starts_(blocks.rows + 1, 0), scratch_(lanes) {
    // Only the rows that L reaches from the lanes are kept, in a ring that stays in the cache.
    std::size_t longest = 0;
    std::size_t reach = 0;
    for (std::size_t g = 0; g < blocks.rows; ++g) {
      starts_[g + 1] = to_local(starts_[g] + needed_entries(blocks, upper, g).size() + 1);
      longest = std::max(longest, blocks.row(g).size());
      reach = std::max<std::size_t>(reach, g - blocks.columns[blocks.offsets[g]]);
    }
    if (lanes > 1) lead_ = (lanes + 2) * (reach + 64);
    std::size_t live = 0;
    for (std::size_t g = 0; g < blocks.rows; ++g)
      live = std::max<std::size_t>(live, starts_[std::min(g + reach + lead_ + 1, blocks.rows)] - starts_[g]);
    const std::size_t ring = std::bit_ceil(live);
    const bool goes_round = ring < starts_.back();
    const std::size_t area = l.block_size() * l.block_size();
    mask_ = goes_round ? ring - 1 : ~std::size_t{0};
    finished_.resize((goes_round ? ring : starts_.back()) * area);
    for (scratch& own : scratch_)
      own = {buffer<F>((longest + 1) * area), buffer<local_index>(blocks.rows, 0),
             buffer<meeting>(longest + 1)};
  }

  /// The most rows of blocks that one lane may get ahead of another.
  [[nodiscard]] std::size_t lead() const { return lead_; }

  void eliminate(std::size_t lane, index_range groups) {
    constexpr std::size_t batch = 16;
    for_each_piece(groups, batch, [&](index_range some) {
      with_size<2, 3, 4, 5, 6>(l_.block_size(), [&](auto size) {
        for (std::size_t g = some.first; g < some.last; ++g) eliminate_row(g, scratch_[lane], size);
      });
      require_finite(l_, some);
      require_finite(u_, some);
    });
  }

 private:
  // Block `theirs` of a finished row of U, which has the column of block `own` of the row in hand.
  struct meeting {
    local_index own;
    local_index theirs;
  };

  struct scratch {
    buffer<F> row;
    buffer<local_index> place_of;  // by column: its place in the row in hand, or 0
    buffer<meeting> meetings;
  };

  // They are listed first, since whether two blocks meet cannot be predicted. A dense row above is searched.
  std::span<const meeting> meetings_of(std::size_t g, std::size_t k, scratch& s) const {
    const auto columns = blocks_.columns_of(g);
    const std::size_t above = columns[k];
    const std::size_t length = starts_[above + 1] - starts_[above];
    const std::size_t first = blocks_.offsets[above + 1] - length;
    meeting* next = s.meetings.data();
    if (!job_.diagonal_only && is_worth_walking(length, columns.size() - k)) {
      for (local_index m = 1; m < length; ++m) {
        *next = {s.place_of[blocks_.columns[first + m]], m};
        next += next->own != 0 ? 1 : 0;
      }
      return {s.meetings.data(), next};
    }
    const std::size_t middle = s.place_of[g];
    for (std::size_t t = job_.diagonal_only ? middle : k + 1;
         t < (job_.diagonal_only ? middle + 1 : columns.size()); ++t) {
      if (const auto found = blocks_.find(above, columns[t]))
        *next++ = {to_local(t), to_local(*found - first)};
    }
    return {s.meetings.data(), next};
  }

  template <class Size>
  void gather(std::size_t g, F* w, Size size) const {
    const sparsity& a = job_.pattern;
    const std::size_t length = a.row(g * size).size();
    const F* const from = job_.values + a.offsets[g * size];
    if (job_.by_blocks) return void(std::copy_n(from, length * size, w));
    const std::size_t rows = std::min<std::size_t>(size, a.rows - g * size);
    if (rows != size || length != blocks_.row(g).size() * size) [[unlikely]] {
      std::fill_n(w, blocks_.row(g).size() * size * size, F(0));
      F* const last = w + (blocks_.row(g).size() - 1) * size * size;
      for (std::size_t r = rows; r < size; ++r) last[r * size + r] = F(1);
    } else if constexpr (!std::integral<Size>) {
      std::array<std::size_t, Size::value> starts{};
      for (std::size_t r = 0; r < size; ++r) starts[r] = r * length;
      for (std::size_t k = 0; k < length; ++k) {
        prefetch_ahead(from + k * size);
        pack<F, Size::value>::gather(from + k, starts.data()).store(w + k * size);
      }
      return;
    }
    for (std::size_t r = 0; r < rows; ++r) {
      for (std::size_t k = 0; k < length; ++k) w[k * size + r] = from[r * length + k];
    }
  }

  template <class Size>
  void eliminate_row(std::size_t g, scratch& s, Size size) {
    F* const w = s.row.data();
    const std::size_t area = size * size;
    const auto finished = [&](std::size_t row, std::size_t k) {
      return finished_.data() + ((starts_[row] + k) & mask_) * area;
    };
    const auto columns = blocks_.columns_of(g);
    F* const spare = w + columns.size() * area;
    gather(g, w, size);
    for (std::size_t t = 0; t < columns.size(); ++t) s.place_of[columns[t]] = to_local(t);
    std::size_t k = 0;
    for (; columns[k] < g; ++k) {
      const std::size_t above = columns[k];
      for (const meeting each : meetings_of(g, k, s))
        multiply_block<true>(w + each.own * area, w + k * area, finished(above, each.theirs), size);
      multiply_block<false>(spare, w + k * area, finished(above, 0), size);
      l_.store(g, k, spare, size);
    }
    for (const local_index j : columns) s.place_of[j] = 0;
    F* const pivot = w + k * area;
    if (const std::size_t r = invert_block(pivot, size); r != size)
      require_pivot(job_.name, pivot[r * size + r], job_.first_row + g * size + r);
    std::copy_n(pivot, area, finished(g, 0));
    u_.store_inverse(g, pivot, size);
    for (std::size_t m = 1; k + m < columns.size(); ++m) {
      multiply_block<false>(finished(g, m), pivot, pivot + m * area, size);
      u_.store(g, m - 1, finished(g, m), size);
    }
  }

  const elimination<F>& job_;
  const sparsity& blocks_;
  layout& l_;
  layout& u_;
  buffer<local_index> starts_;
  std::size_t lead_ = 0;
  std::size_t mask_ = 0;
  buffer<F> finished_;  // of each row of blocks the inverted pivot, and then D^-1 U
  std::vector<scratch> scratch_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
