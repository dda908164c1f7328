// From every rank's triplets to each rank's rows.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include <lacuna/mpi/delivery.hpp>
#include <lacuna/mpi/partition.hpp>
#include <lacuna/sparse/own_rows.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Throws unless some triplets are well formed, and for a matrix that is split into `rows` and `cols`.
template <number T>
void require_shape(const triplets<T>& mine, const partition& rows, const partition& cols) {
  mine.require_well_formed();
  if (mine.rows() != rows.global_size() || mine.cols() != cols.global_size()) {
    fail<argument_error>("the triplets are for a ", shape_text(mine.rows(), mine.cols()),
                         " matrix, but the matrix is ", shape_text(rows.global_size(), cols.global_size()));
  }
}

/// Puts triplet `k` among what goes to the owner of its row.
template <number T, number Given>
void post_to_owner(const triplets<Given>& mine, std::size_t k, const partition& rows,
                   by_rank<global_edit<T>>& out) {
  const triplet<Given>& t = mine[k];
  require_inside(t.row, t.col, mine.rows(), mine.cols());
  out[rows.owner_of(t.row)].push_back({t.row, t.col, convert<T>(t.value), mine.kind(k)});
}

/// Collective. Edits to one place apply in rank order, and within a rank in their own order. Only those that
/// leave the local block are copied; the rest, which is most, is assembled from where it lies.
template <number T, number Given>
class row_collector {
 public:
  row_collector(const partition& rows, const partition& cols, const triplets<Given>& mine)
      : rows_(&rows), cols_(&cols), mine_(&mine), block_{rows.owned(), cols.owned()} {}

  own_rows<T> run() && {
    const auto incoming = deliver<global_edit<T>>(rows_->group(), [&](by_rank<global_edit<T>>& outgoing) {
      require_shape(*mine_, *rows_, *cols_);
      local_ = assembler_for<T>(*mine_, block_.rows.size(), block_.cols.size(), rows_->threads());
      count_own(outgoing);
    });
    own_rows<T> out{block_};
    rows_->agree([&] {
      const std::span lower = std::span(incoming).first(rows_->group().rank());
      const std::span higher = std::span(incoming).subspan(lower.size() + 1);
      const std::size_t last = local_->parts() - 1;
      const auto keep = [&](const global_edit<T>& e) { out.coupled.push_back(e); };
      local_->count(0, received(lower, keep));
      std::ranges::for_each(incoming[lower.size()], keep);
      local_->count(last, received(higher, keep));
      local_->lay_out();
      for_each_share(mine_->size(), local_->parts(), [&](std::size_t part, index_range some) {
        const auto skip = [](const global_edit<T>&) {};
        if (part == 0) local_->place(part, received(lower, skip));
        local_->place(part, own(some, [](std::size_t) {}));
        if (part == last) local_->place(part, received(higher, skip));
      });
      out.local = std::move(*local_).finish();
    });
    return out;
  }

 private:
  // Two sources for the assembler, which hand what is not in the local block to `other`.
  template <class Other>
  auto own(index_range some, Other other) const {
    return [this, some, other](auto visit) {
      for_each_triplet(*mine_, some,
                       [=, block = block_, kinds = mine_->kinds()](const triplet<Given>& t, std::size_t k) {
                         if (!block.contains(t.row, t.col)) [[unlikely]]
                           return other(k);
                         visit(block.localised<T>({t.row, t.col, convert<T>(t.value), kind_at(kinds, k)}));
                       });
    };
  }
  template <class Other>
  auto received(std::span<const buffer<global_edit<T>>> lists, Other other) const {
    return [block = block_, lists, other](auto visit) {
      for (const auto& edits : lists) {
        for (const global_edit<T>& e : edits)
          block.cols.contains(e.col) ? visit(block.localised(e)) : other(e);
      }
    };
  }

  void count_own(by_rank<global_edit<T>>& outgoing) {
    std::vector<by_rank<global_edit<T>>> strays(local_->parts(), outgoing);
    for_each_share(mine_->size(), strays.size(), [&](std::size_t part, index_range some) {
      reserve(strays[part], some);
      local_->count(part, own(some, [&, &out = strays[part]](std::size_t k) {
                      post_to_owner(*mine_, k, *rows_, out);
                    }));
    });
    outgoing = std::move(strays[0]);
    for (const auto& more : std::span(strays).subspan(1)) {
      for (std::size_t r = 0; r < more.size(); ++r)
        outgoing[r].insert(outgoing[r].end(), more[r].begin(), more[r].end());
    }
  }

  // From a sample, as growing a long list costs more than filling it.
  void reserve(by_rank<global_edit<T>>& out, index_range some) const {
    std::vector<std::size_t> hits(out.size());
    const std::size_t samples = for_each_sample(some.size(), [&](std::size_t k) {
      const triplet<Given>& t = (*mine_)[some.first + k];
      if (t.row < mine_->rows() && !block_.contains(t.row, t.col)) ++hits[rows_->owner_of(t.row)];
    });
    for (std::size_t r = 0; r < out.size(); ++r) {
      if (hits[r] != 0) out[r].reserve(2 * hits[r] * some.size() / samples);
    }
  }

  const partition* rows_;
  const partition* cols_;
  const triplets<Given>* mine_;
  local_block block_;
  std::optional<assembler<T>> local_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
