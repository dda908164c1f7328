// From every rank's triplets to each rank's rows.
#pragma once

#include <algorithm>
#include <vector>

#include <lacuna/mpi/own_rows.hpp>
#include <lacuna/mpi/partition.hpp>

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

/// Collective. Edits to one place apply in rank order, and within a rank in their own order.
template <number T, number Given>
class row_collector {
 public:
  row_collector(const partition& rows, const partition& cols, const triplets<Given>& mine)
      : rows_(&rows), cols_(&cols), mine_(&mine), block_{rows.owned(), cols.owned()} {}

  own_rows<T> run() && {
    const auto incoming = deliver<global_edit<T>>(rows_->group(), [&](by_rank<global_edit<T>>& outgoing) {
      require_shape(*mine_, *rows_, *cols_);
      require_local_size(block_.rows.size(), block_.cols.size());
      sort_out(outgoing);
    });
    own_rows<T> out;
    rows_->agree([&] { out = assemble_with(incoming); });
    return out;
  }

 private:
  /// The edits from lower ranks, then this rank's at the numbers `own`, then those from higher ranks.
  struct merged_source {
    local_block block;
    triplet_source<T, Given> mine;
    index_range own;
    const local_edit<T>* others;

    [[gnu::always_inline]] local_edit<T> operator()(std::size_t k) const {
      if (!own.contains(k)) return others[k < own.first ? k : k - own.size()];
      const triplet<Given>& t = mine.at(k - own.first);
      return block.localised(t.row, t.col, convert<T>(t.value), mine.kind(k - own.first));
    }

    void prefetch(std::size_t k) const { mine.prefetch(k - own.first); }
  };

  // Copies only what leaves the local block. The rest, which is most, is assembled from where it lies.
  void sort_out(by_rank<global_edit<T>>& outgoing) const {
    for (std::size_t k = 0; k < mine_->size(); ++k) {
      const triplet<Given>& t = (*mine_)[k];
      if (!block_.contains(t.row, t.col)) post_to_owner(*mine_, k, *rows_, outgoing);
    }
  }

  [[nodiscard]] own_rows<T> assemble_with(const by_rank<global_edit<T>>& incoming) const {
    own_rows<T> out{block_};
    buffer<local_edit<T>> received;
    std::size_t from_lower_ranks = 0;
    for (std::size_t r = 0; r < incoming.size(); ++r) {
      if (r == rows_->group().rank()) from_lower_ranks = received.size();
      for (const global_edit<T>& e : incoming[r]) {
        if (block_.cols.contains(e.col)) {
          received.push_back(block_.localised(e.row, e.col, e.value, e.kind));
        } else {
          out.coupled.push_back(e);
        }
      }
    }
    const index_range own{from_lower_ranks, from_lower_ranks + mine_->size()};
    const merged_source source{block_, triplet_source<T, Given>(*mine_), own, received.data()};
    out.local = assemble_edits<T>(block_.rows.size(), block_.cols.size(), own.size() + received.size(),
                                  source, rows_->threads());
    return out;
  }

  const partition* rows_;
  const partition* cols_;
  const triplets<Given>* mine_;
  local_block block_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
