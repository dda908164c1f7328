// The values of the `diag` format, in whichever of three lossless encodings reads the fewest bytes.
#pragma once

#include <algorithm>
#include <atomic>
#include <vector>

#include <lacuna/sparse/diagonal_layout.hpp>
#include <lacuna/sparse/format.hpp>
#include <lacuna/sparse/run_pool.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

struct placed_diagonal {
  std::size_t offset;  // column minus row, modulo 2^64
  std::ptrdiff_t place;
  bool twin;
};

/// Row `lane` of strip s has, on a diagonal d, the value `strip(s)[d.place + lane]`.
///
/// Plainly, strips follow one another. If they repeat, each distinct one is kept once. If the matrix is
/// mirrored, each upper diagonal is an array of its own, and its lower twin reads that array at a shift,
/// where the product has been a moment before.
template <storable Value>
class diagonal_values {
  static constexpr std::size_t rows = diagonal_layout::strip;

 public:
  using diagonal = placed_diagonal;

  void fill(const diagonal_layout& layout, const compressed_rows<Value>& a, const matrix_options& options,
            bool may_mirror) {
    const std::size_t count = layout.offsets.size();
    buffer<local_index> starts(layout.strips + 1, to_local(count * rows / run_pool<Value>::unit));
    counts_to_offsets(starts);
    const auto write = [&](std::size_t s, Value* to) { layout.write_strip(a, s, to); };
    const typename run_pool<Value>::source strips{starts, write};
    const bool shared = options.share_repeats && pool_.repeats(strips);

    mirrored_ = may_mirror && !shared && a.rows == a.cols &&
                (mirror(layout, a, options.threads, false) ||
                 (complex_number<Value> && mirror(layout, a, options.threads, true)));
    if (mirrored_) {
      pool_ = {};
      // Each diagonal is a stream of its own, and all that they have asked for must fit the nearest cache.
      lookahead_ = std::clamp<std::size_t>(14'336 / count / cache_line * cache_line, 256, 2048);
      return;
    }
    arrays_ = buffer<Value>();
    conjugated_ = false;
    lookahead_ = shared ? 0 : matrix_lookahead / 2;
    diagonals_.resize(count);
    for (std::size_t d = 0; d < count; ++d) {
      diagonals_[d] = {static_cast<std::size_t>(layout.offsets[d]), static_cast<std::ptrdiff_t>(d * rows),
                       false};
    }
    pool_.fill(strips, shared, options.threads);
  }

  [[nodiscard]] std::span<const diagonal> diagonals() const { return diagonals_; }
  [[nodiscard]] const Value* strip(std::size_t s) const {
    return mirrored_ ? arrays_.data() + s * rows : pool_[s];
  }

  /// Whether `d` reads the conjugates of its values.
  [[nodiscard]] bool conjugates(const diagonal& d) const {
    return complex_number<Value> && conjugated_ && d.twin;
  }

  /// How far ahead a product should ask for values, in bytes; 0 if they stay in cache.
  [[nodiscard]] std::size_t lookahead() const { return lookahead_; }

  [[nodiscard]] std::size_t bytes() const { return bytes_of(diagonals_, arrays_) + pool_.bytes(); }
  [[nodiscard]] std::string describe() const {
    return mirrored_ ? ", symmetric halves shared" : pool_.describe();
  }

 private:
  // Returns whether any diagonal has a twin. Each array follows a strip of zeros, which a twin reads at the
  // matrix's edge, and starts in another cache set than its neighbours.
  bool place_arrays(const diagonal_layout& layout) {
    constexpr std::size_t page = 4096;
    const std::size_t length = (layout.strips + 1) * rows;
    const std::size_t stride = length < 16 * page ? length : round_up(length, page) + 9 * cache_line / 4;
    const auto& offsets = layout.offsets;
    diagonals_.resize(offsets.size());
    std::size_t arrays = 0;
    for (std::size_t d = offsets.size(); d-- > 0;) {
      const auto upper = std::ranges::find(offsets, -offsets[d]);
      const bool twin = offsets[d] < 0 && upper != offsets.end();
      diagonals_[d] = {static_cast<std::size_t>(offsets[d]),
                       twin ? diagonals_[static_cast<std::size_t>(upper - offsets.begin())].place + offsets[d]
                            : static_cast<std::ptrdiff_t>(arrays++ * stride + rows),
                       twin};
    }
    if (arrays == offsets.size()) return false;
    arrays_.resize(arrays * stride);
    for (std::size_t k = 0; k < arrays; ++k) std::fill_n(arrays_.data() + k * stride, rows, Value(0));
    return true;
  }

  // Fills the arrays, and gives up at the first lower value that differs from its twin's.
  bool mirror(const diagonal_layout& layout, const compressed_rows<Value>& a, std::size_t threads,
              bool conjugated) {
    if (!place_arrays(layout)) return false;
    conjugated_ = conjugated;
    const std::size_t reach = divide_up(static_cast<std::size_t>(-layout.offsets.front()), rows);
    std::atomic<bool> holds = true;
    // A thread's first strips have their twins in another's share, so they are compared in a second pass.
    for (const bool second_pass : {false, true}) {
      for_each_share(layout.strips, parts_for(a.entries(), threads), [&](std::size_t, index_range share) {
        const std::size_t own_twins = share.first == 0 ? 0 : std::min(share.last, share.first + reach);
        buffer<Value> fresh(diagonals_.size() * rows);
        for (std::size_t s = share.first; s < (second_pass ? own_twins : share.last) && holds; ++s) {
          layout.write_strip(a, s, fresh.data());
          if (!second_pass) keep_strip(s, fresh.data());
          if ((second_pass || s >= own_twins) && !twins_match(s, a.rows, fresh.data())) holds = false;
        }
      });
    }
    return holds;
  }

  void keep_strip(std::size_t s, const Value* fresh) {
    for (const diagonal& d : diagonals_) {
      if (!d.twin) std::copy_n(fresh, rows, arrays_.data() + s * rows + d.place);
      fresh += rows;
    }
  }

  [[nodiscard]] bool twins_match(std::size_t s, std::size_t size, const Value* fresh) const {
    for (const diagonal& d : diagonals_) {
      const bool left_of_matrix = s * rows + rows - 1 + d.offset >= size + rows;
      if (d.twin && !left_of_matrix) {
        const Value* const kept = arrays_.data() + s * rows + d.place;
        const auto same = [&](const Value& lower, const Value& upper) {
          return lower == conjugate_if(conjugated_, upper);
        };
        if (!std::equal(fresh, fresh + rows, kept, same)) return false;
      }
      fresh += rows;
    }
    return true;
  }

  std::vector<diagonal> diagonals_;
  run_pool<Value> pool_;
  buffer<Value> arrays_;
  std::size_t lookahead_ = 0;
  bool mirrored_ = false;
  bool conjugated_ = false;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
