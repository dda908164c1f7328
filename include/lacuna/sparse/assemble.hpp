// From triplets to compressed rows.
//
// Rows are grouped into buckets small enough to sort in cache, and threads take whole buckets. A bucket finds
// its triplets through a few long runs if they came row by row, and otherwise through a list of their
// numbers. The triplets are never copied as a whole, as fresh pages cost more than the sorting does.
#pragma once

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include <lacuna/core/streams.hpp>
#include <lacuna/sparse/bucket_sorter.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// Triplets as edits of `T`, checked as they are read.
template <number T, number Given>
class triplet_source {
 public:
  explicit triplet_source(const triplets<Given>& entries)
      : entries_(entries.begin(), entries.end()),
        kinds_(entries.kinds()),
        rows_(entries.rows()),
        cols_(entries.cols()) {}

  /// Triplet `k`, in its own indices.
  [[nodiscard]] const triplet<Given>& at(std::size_t k) const { return entries_[k]; }
  [[nodiscard]] edit kind(std::size_t k) const { return kind_at(kinds_, k); }

  [[gnu::always_inline]] local_edit<T> operator()(std::size_t k) const {
    const triplet<Given>& t = entries_[k];
    require_inside(t.row, t.col, rows_, cols_);
    return {to_local(t.row), to_local(t.col), convert<T>(t.value), kind(k)};
  }

  /// `k` may lie past the end.
  [[gnu::always_inline]] void prefetch(std::size_t k) const {
    prefetch_ahead(entries_.data(), k * sizeof(triplet<Given>));
    prefetch_ahead(entries_.data(), (k + 1) * sizeof(triplet<Given>) - 1);
  }

 private:
  std::span<const triplet<Given>> entries_;
  std::span<const edit> kinds_;
  std::size_t rows_;
  std::size_t cols_;
};

/// Assembles the `count` edits that `source(k)` gives as `local_edit<T>`, and `source.prefetch(k)` asks for.
template <number T, class Source>
class assembler {
 public:
  assembler(std::size_t rows, std::size_t cols, std::size_t count, const Source& source, std::size_t threads)
      : source_(source), count_(count), parts_(parts_for(count, threads)), slices_(parts_) {
    require_local_size(rows, cols);
    require_local_entries(count);
    // The rows, the offsets of a format made from them, and the result of a product.
    require_memory(static_cast<double>(rows) * (8 + sizeof(T)) + static_cast<double>(count) * (4 + sizeof(T)),
                   "a " + shape_text(rows, cols) + " matrix");
    constexpr std::size_t edits_per_bucket = 8192;
    const std::size_t wanted = std::clamp<std::size_t>(count / edits_per_bucket, parts_, 4096);
    shift_ = static_cast<unsigned>(std::bit_width(std::min<std::size_t>(rows / wanted, 0xf'ffff)));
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

  // For a pass through the edits in order.
  static auto bucket_finder(Source source, unsigned shift, std::size_t none) {
    return [=](std::size_t k) {
      source.prefetch(k + 128);
      const local_index row = source(k).row;
      return row == local_edit<T>::elsewhere ? none : std::size_t{row} >> shift;
    };
  }

  void survey(slice& s, index_range edits) const {
    const auto bucket_at = bucket_finder(source_, shift_, buckets_);
    s.counts.assign(buckets_ + 1, 0);
    const std::size_t most_runs = edits.size() / 256 + 64;
    std::size_t k = edits.first;
    while (k < edits.last && s.runs.size() < most_runs) {
      run_of_edits r{bucket_at(k), {k, k}};
      do {
        ++k;
      } while (k < edits.last && bucket_at(k) == r.bucket);
      r.edits.last = k;
      s.counts[r.bucket] += r.edits.size();
      s.runs.push_back(r);
    }
    s.long_runs = k == edits.last;
    for (std::size_t* const counts = s.counts.data(); k < edits.last; ++k) ++counts[bucket_at(k)];
  }

  void sort_runs() {
    std::vector<std::vector<index_range>> runs(buckets_ + 1);
    for (const slice& s : slices_) {
      for (const run_of_edits& r : s.runs) runs[r.bucket].push_back(r.edits);
    }
    sort_buckets([&](std::size_t bucket, auto visit) {
      const Source source = source_;
      for (const index_range edits : runs[bucket]) {
        for (std::size_t k = edits.first; k < edits.last; ++k) {
          source.prefetch(k + 128);
          visit(source(k));
        }
      }
    });
  }

  void deal_and_sort() {
    buffer<local_index> numbers(starts_.back());
    for_each_share(count_, parts_, [&](std::size_t part, index_range edits) {
      const auto bucket_at = bucket_finder(source_, shift_, buckets_);
      std::size_t* const next = slices_[part].counts.data();
      for (std::size_t k = edits.first; k < edits.last; ++k) {
        const std::size_t bucket = bucket_at(k);
        if (bucket == buckets_) continue;
        prefetch_ahead(numbers.data() + next[bucket], cache_line);
        numbers[next[bucket]++] = to_local(k);
      }
    });
    sort_buckets([&](std::size_t bucket, auto visit) {
      constexpr std::size_t ahead = 48;
      const Source source = source_;
      const std::span<const local_index> mine(numbers.data() + starts_[bucket],
                                              numbers.data() + starts_[bucket + 1]);
      for (std::size_t k = 0; k < mine.size(); ++k) {
        if (k + ahead < mine.size()) source.prefetch(mine[k + ahead]);
        visit(source(mine[k]));
      }
    });
  }

  template <class Replay>
  void sort_buckets(const Replay& replay) {
    const auto cuts = balanced_cuts(std::span<const local_index>(starts_), parts_, 1);
    std::vector<index_range> written(parts_);
    for_each_part(parts_, [&](std::size_t part) {
      bucket_sorter<T> sorter(out_, starts_[cuts[part]]);
      for (std::size_t b = cuts[part]; b < cuts[part + 1]; ++b) {
        sorter.append(piece(out_.rows, std::size_t{1} << shift_, b), starts_[b + 1] - starts_[b],
                      [&](auto visit) { replay(b, visit); });
      }
      written[part] = {starts_[cuts[part]], sorter.position()};
    });
    counts_to_offsets(out_.offsets);
    close_gaps(out_.columns, written);
    close_gaps(out_.values, written);
  }

  // Merged duplicates leave a gap after each thread's entries. What was never written takes no memory.
  template <class Item>
  static void close_gaps(buffer<Item>& items, const std::vector<index_range>& written) {
    std::size_t end = 0;
    for (const index_range some : written) {
      if (some.first != end)
        std::copy(items.data() + some.first, items.data() + some.last, items.data() + end);
      end += some.size();
    }
    if (end != items.size()) truncate_and_release(items, end);
  }

  Source source_;
  std::size_t count_;
  std::size_t parts_;
  unsigned shift_ = 0;
  std::size_t buckets_ = 0;
  std::vector<slice> slices_;
  std::vector<local_index> starts_;  // of each bucket's edits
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
  return detail::assemble_edits<sum>(entries.rows(), entries.cols(), entries.size(),
                                     detail::triplet_source<sum, T>(entries), thread_count(threads));
}

}  // namespace lacuna::inline LACUNA_ABI
