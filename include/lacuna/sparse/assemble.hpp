// From triplets to compressed rows.
//
// Rows are grouped into buckets small enough to sort in cache, and threads take whole buckets. Triplets that
// arrive in long runs of one bucket, as from a loop over cells, are read where they lie. Others are first
// dealt out to their buckets. Either way each place sees its edits in their original order.
#pragma once

#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

#include <lacuna/sparse/compressed_rows.hpp>
#include <lacuna/sparse/triplets.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// An edit in local indices.
template <class T>
struct local_edit {
  /// The row of an edit that belongs to another matrix, and which assembly passes over.
  static constexpr local_index elsewhere = 0xffff'ffff;

  local_index row;
  local_index col;
  T value;
  edit kind;
};

/// Sorts the edits of one bucket of rows by place, applies them, and writes what is left.
template <number T>
class bucket_sorter {
 public:
  explicit bucket_sorter(compressed_rows<T>& out) : out_(&out) {}

  /// `replay(visit)` visits the bucket's `count` edits. Its entries go to position `first` on, and each row's
  /// length to the place of its end offset. Returns the number of entries.
  template <class Replay>
  std::size_t run(index_range rows, std::size_t first, std::size_t count, const Replay& replay) {
    local_index* const lengths = out_->offsets.data() + 1;
    local_index* const columns = out_->columns.data();
    T* const values = out_->values.data();
    std::fill(lengths + rows.first, lengths + rows.last, 0);
    bool in_order = true;
    std::size_t next_place = 0;
    std::size_t k = first;
    replay([&](const local_edit<T>& e) {
      const std::size_t place = std::size_t{e.row} << 32U | e.col;
      in_order &= place >= next_place && e.kind != edit::erase;
      next_place = place + 1;
      ++lengths[e.row];
      columns[k] = e.col;
      values[k++] = e.value;
    });
    if (in_order) return count;

    ends_.resize(rows.size());
    std::exclusive_scan(lengths + rows.first, lengths + rows.last, ends_.begin(), local_index{0});
    items_.resize(count);
    replay([&](const local_edit<T>& e) { items_[ends_[e.row - rows.first]++] = {e.col, e.kind, e.value}; });
    k = first;
    for (std::size_t i = rows.first; i < rows.last; ++i) {
      item* const last = items_.data() + ends_[i - rows.first];
      lengths[i] = merge_row({last - lengths[i], last}, columns + k, values + k);
      k += lengths[i];
    }
    return k - first;
  }

 private:
  struct item {
    local_index col;
    edit kind;
    T value;
  };

  static constexpr std::size_t short_row = 64;

  // Ranks a short row by counting, which has no branch to mispredict. Both ways keep equal columns in order.
  std::span<const item> sorted(std::span<item> row) {
    if (row.size() > short_row) {
      std::ranges::stable_sort(row, {}, &item::col);
      return row;
    }
    constexpr std::size_t step = 8;
    std::array<std::int32_t, short_row> keys;
    const std::size_t padded = round_up(row.size(), step);
    if (padded != 0)
      std::fill_n(keys.data() + padded - step, step, static_cast<std::int32_t>(max_local_size));
    for (std::size_t k = 0; k < row.size(); ++k) keys[k] = static_cast<std::int32_t>(row[k].col);
    std::array<std::uint8_t, short_row> equals_before{};
    for (const item& e : row) {
      std::uint32_t rank = 0;
      for (std::size_t k = 0; k < padded; k += step) {
        for (std::size_t lane = 0; lane < step; ++lane)
          rank += keys[k + lane] < static_cast<std::int32_t>(e.col) ? 1U : 0U;
      }
      ranked_[rank + equals_before[rank]++] = e;
    }
    return std::span(ranked_).first(row.size());
  }

  local_index merge_row(std::span<item> row, local_index* columns, T* values) {
    local_index length = 0;
    for (const item& e : sorted(row)) {
      const bool present = length != 0 && columns[length - 1] == e.col;
      if (present && e.kind == edit::add) {
        values[length - 1] += e.value;
        continue;
      }
      if (present) --length;
      if (e.kind == edit::erase) continue;
      columns[length] = e.col;
      values[length++] = e.value;
    }
    return length;
  }

  compressed_rows<T>* out_;
  buffer<local_index> ends_;
  buffer<item> items_;
  std::array<item, short_row> ranked_;
};

/// Assembles the `count` edits that `source(k)` gives as `local_edit<T>`.
template <number T, class Source>
class assembler {
 public:
  assembler(std::size_t rows, std::size_t cols, std::size_t count, const Source& source, std::size_t threads)
      : source_(source), count_(count), parts_(parts_for(count, threads)), slices_(parts_) {
    require_local_size(rows, cols);
    constexpr std::size_t edits_per_bucket = 16'384;
    const std::size_t wanted = std::clamp<std::size_t>(count / edits_per_bucket, parts_, 4096);
    shift_ = static_cast<unsigned>(std::bit_width(rows / wanted));
    buckets_ = (rows >> shift_) + 1;
    out_.rows = rows;
    out_.cols = cols;
  }

  compressed_rows<T> run() && {
    for_each_share(count_, parts_,
                   [&](std::size_t part, index_range edits) { survey(slices_[part], edits); });
    starts_.assign(buckets_ + 1, 0);
    std::size_t total = 0;
    for (std::size_t b = 0; b < buckets_; ++b) {
      for (slice& s : slices_) total += std::exchange(s.counts[b], total);
      require_local_entries(total);
      starts_[b + 1] = to_local(total);
    }
    out_.offsets.resize(out_.rows + 1);
    out_.columns.resize(total);
    out_.values.resize(total);
    if (std::ranges::all_of(slices_, &slice::long_runs)) {
      sort_runs();
    } else {
      deal_and_sort();
    }
    close_gaps();
    return std::move(out_);
  }

 private:
  struct run_of_edits {
    std::size_t bucket;
    index_range edits;
  };

  struct slice {
    std::vector<std::size_t> counts;  // by bucket; later, where this slice's next edit goes
    std::vector<run_of_edits> runs;
    bool long_runs = true;
  };

  [[nodiscard]] std::size_t bucket_of(local_index row) const {
    return row == local_edit<T>::elsewhere ? buckets_ : std::size_t{row} >> shift_;
  }

  void survey(slice& s, index_range edits) const {
    s.counts.assign(buckets_ + 1, 0);
    const std::size_t most_runs = edits.size() / 256 + 64;
    std::size_t k = edits.first;
    while (k < edits.last && s.runs.size() < most_runs) {
      run_of_edits r{bucket_of(source_(k).row), {k, k}};
      do {
        ++k;
      } while (k < edits.last && bucket_of(source_(k).row) == r.bucket);
      r.edits.last = k;
      s.counts[r.bucket] += r.edits.size();
      s.runs.push_back(r);
    }
    s.long_runs = k == edits.last;
    for (; k < edits.last; ++k) ++s.counts[bucket_of(source_(k).row)];
  }

  void sort_runs() {
    std::vector<std::vector<index_range>> runs(buckets_ + 1);
    for (const slice& s : slices_) {
      for (const run_of_edits& r : s.runs) runs[r.bucket].push_back(r.edits);
    }
    sort_buckets([&](std::size_t bucket, auto visit) {
      for (const index_range edits : runs[bucket]) {
        for (std::size_t k = edits.first; k < edits.last; ++k) visit(source_(k));
      }
    });
  }

  // The dealt columns and values wait in the output arrays, which the sorter reads before it overwrites them.
  void deal_and_sort() {
    buffer<local_index> rows(out_.columns.size());
    buffer<edit> kinds(rows.size());
    for_each_share(count_, parts_, [&](std::size_t part, index_range edits) {
      std::size_t* const next = slices_[part].counts.data();
      for (std::size_t k = edits.first; k < edits.last; ++k) {
        const local_edit<T> e = source_(k);
        if (e.row == local_edit<T>::elsewhere) continue;
        const std::size_t to = next[bucket_of(e.row)]++;
        rows[to] = e.row;
        out_.columns[to] = e.col;
        out_.values[to] = e.value;
        kinds[to] = e.kind;
      }
    });
    sort_buckets([&](std::size_t bucket, auto visit) {
      for (std::size_t k = starts_[bucket]; k < starts_[bucket + 1]; ++k) {
        visit(local_edit<T>{rows[k], out_.columns[k], out_.values[k], kinds[k]});
      }
    });
  }

  template <class Replay>
  void sort_buckets(const Replay& replay) {
    kept_.assign(buckets_ + 1, 0);
    const auto cuts = balanced_cuts(std::span<const local_index>(starts_), parts_, 1);
    for_each_part(parts_, [&](std::size_t part) {
      bucket_sorter<T> sorter(out_);
      for (std::size_t b = cuts[part]; b < cuts[part + 1]; ++b) {
        kept_[b + 1] =
            to_local(sorter.run(piece(out_.rows, std::size_t{1} << shift_, b), starts_[b],
                                starts_[b + 1] - starts_[b], [&](auto visit) { replay(b, visit); }));
      }
    });
  }

  // Merged duplicates leave a gap at the end of their bucket.
  void close_gaps() {
    counts_to_offsets(out_.offsets);
    counts_to_offsets(kept_);
    if (out_.entries() == out_.columns.size()) return;
    const auto closed = [&]<class Item>(const buffer<Item>& loose) {
      buffer<Item> tight(out_.entries());
      for_each_share(buckets_, parts_, [&](std::size_t, index_range buckets) {
        for (std::size_t b = buckets.first; b < buckets.last; ++b) {
          std::copy_n(loose.data() + starts_[b], kept_[b + 1] - kept_[b], tight.data() + kept_[b]);
        }
      });
      return tight;
    };
    out_.columns = closed(out_.columns);
    out_.values = closed(out_.values);
  }

  Source source_;
  std::size_t count_;
  std::size_t parts_;
  unsigned shift_ = 0;
  std::size_t buckets_ = 0;
  std::vector<slice> slices_;
  std::vector<local_index> starts_;  // of each bucket's edits
  std::vector<local_index> kept_;    // of each bucket's entries
  compressed_rows<T> out_;
};

template <number T, class Source>
compressed_rows<T> assemble_edits(std::size_t rows, std::size_t cols, std::size_t count, const Source& source,
                                  std::size_t threads) {
  return assembler<T, Source>(rows, cols, count, source, threads).run();
}

/// The type to sum duplicates of `Given` in for a matrix that computes in `Compute`: the wider one.
template <number Given, number Compute>
using assembly_t = std::conditional_t<sizeof(real_t<Given>) <= sizeof(real_t<Compute>), Compute, Given>;

}  // namespace detail

/// Applies the triplets in order, summing duplicates in `Sum` (by default their own type).
template <class Sum = void, number T>
auto assemble(const triplets<T>& entries, std::size_t threads = 0) {
  using sum = std::conditional_t<std::is_void_v<Sum>, T, Sum>;
  entries.require_well_formed();
  const auto source = [&entries](std::size_t k) {
    const triplet<T>& t = entries[k];
    detail::require_inside(t.row, t.col, entries.rows(), entries.cols());
    return detail::local_edit<sum>{detail::to_local(t.row), detail::to_local(t.col),
                                   detail::convert<sum>(t.value), entries.kind(k)};
  };
  return detail::assemble_edits<sum>(entries.rows(), entries.cols(), entries.size(), source,
                                     thread_count(threads));
}

}  // namespace lacuna::inline LACUNA_ABI
