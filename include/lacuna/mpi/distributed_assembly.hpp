// From every rank's triplets to each rank's rows.
#pragma once

#include <algorithm>
#include <vector>

#include <lacuna/mpi/messages.hpp>
#include <lacuna/mpi/partition.hpp>
#include <lacuna/sparse/assemble.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// An edit in global indices.
template <number T>
struct global_edit {
  std::size_t row;
  std::size_t col;
  T value;
  edit kind;
};

/// A rank's rows: those of its own columns assembled, and the edits to other ranks' columns in order.
template <number T>
struct own_rows {
  compressed_rows<T> local;
  buffer<global_edit<T>> coupled;
};

/// The rows and the columns that a rank owns.
struct local_block {
  index_range rows;
  index_range cols;

  [[nodiscard]] bool contains(std::size_t row, std::size_t col) const {
    return rows.contains(row) && cols.contains(col);
  }

  template <number T>
  [[nodiscard]] local_edit<T> localised(std::size_t row, std::size_t col, const T& value, edit kind) const {
    return {contains(row, col) ? to_local(row - rows.first) : local_edit<T>::elsewhere,
            to_local(col - cols.first), value, kind};
  }
};

/// Collective. Edits to one place apply in rank order, and within a rank in their own order.
template <number T, number Given>
class row_collector {
 public:
  row_collector(const partition& rows, const partition& cols, const triplets<Given>& mine)
      : rows_(&rows), cols_(&cols), mine_(&mine), block_{rows.owned(), cols.owned()} {}

  own_rows<T> run() && {
    const mpi::communicator& group = rows_->group();
    std::vector<buffer<global_edit<T>>> outgoing;
    buffer<global_edit<T>> coupled;
    group.agree([&] {
      require_shape();
      outgoing.resize(group.size());
      sort_out(outgoing, coupled);
    });
    auto incoming = deliver(group, outgoing);
    outgoing.clear();
    own_rows<T> out;
    group.agree([&] {
      incoming[group.rank()] = std::move(coupled);
      out = assemble_with(incoming);
    });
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

  void require_shape() const {
    mine_->require_well_formed();
    if (mine_->rows() != rows_->global_size() || mine_->cols() != cols_->global_size()) {
      fail<argument_error>("the triplets are for a ", shape_text(mine_->rows(), mine_->cols()),
                           " matrix, but the matrix is ",
                           shape_text(rows_->global_size(), cols_->global_size()));
    }
    require_local_size(block_.rows.size(), block_.cols.size());
  }

  // Copies only what leaves the local block. The rest, which is most, is assembled from where it lies.
  void sort_out(std::vector<buffer<global_edit<T>>>& outgoing, buffer<global_edit<T>>& coupled) const {
    for (std::size_t k = 0; k < mine_->size(); ++k) {
      const triplet<Given>& t = (*mine_)[k];
      if (block_.contains(t.row, t.col)) continue;
      require_inside(t.row, t.col, mine_->rows(), mine_->cols());
      auto& list = block_.rows.contains(t.row) ? coupled : outgoing[rows_->owner_of(t.row)];
      list.push_back({t.row, t.col, convert<T>(t.value), mine_->kind(k)});
    }
  }

  [[nodiscard]] own_rows<T> assemble_with(const std::vector<buffer<global_edit<T>>>& by_rank) const {
    own_rows<T> out;
    buffer<local_edit<T>> received;
    std::size_t from_lower_ranks = 0;
    for (std::size_t r = 0; r < by_rank.size(); ++r) {
      if (r == rows_->group().rank()) from_lower_ranks = received.size();
      for (const global_edit<T>& e : by_rank[r]) {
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
