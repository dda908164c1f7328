// Reading files on ranks.
#pragma once

#include <filesystem>
#include <memory>
#include <utility>

#include <lacuna/io/files.hpp>
#include <lacuna/mpi/distributed_matrix.hpp>
#include <lacuna/mpi/file_shares.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

template <class Distributed>
inline constexpr std::size_t block_size_in = 1;
template <class Format, class Precision, class Comm, class Reduce>
inline constexpr std::size_t block_size_in<distributed_matrix<Format, Precision, Comm, Reduce>> =
    block_size_of<Format>;

}  // namespace detail

/// `matrix_reader` for all ranks. Each reads its own share of a plain file in Matrix Market's or PETSc's
/// format. Rank 0 reads any other file, a pipe, and a file that some rank cannot see. All but the const
/// members are collective.
class distributed_reader {
 public:
  distributed_reader(mpi::communicator group, std::filesystem::path path, read_options options = {})
      : group_(std::move(group)), path_(std::move(path)), options_(std::move(options)) {
    group_.require_same_everywhere(path_.native(), "the file's name");
    group_.agree([&] {
      if (group_.rank() != 0) return;
      whole_ = std::make_unique<matrix_reader>(path_, options_);
      header_ = whole_->header();
      is_shared_ = whole_->bytes().is_plain() &&
                   (header_.format == file_format::matrix_market ||
                    (header_.format == file_format::petsc && detail::suits_mpi_io(path_)));
    });
    group_.broadcast(std::span(&header_, 1));
    group_.broadcast(std::span(&is_shared_, 1));
    is_shared_ = is_shared_ && detail::is_seen_by_all(group_, path_);
  }

  [[nodiscard]] const file_header& header() const { return header_; }

  /// Rank 0's reader of the whole file, to use instead of the members below. Null on the other ranks.
  [[nodiscard]] matrix_reader* whole() const { return whole_.get(); }

  /// This rank's share of the entries, which may be for any rows.
  template <file_value T>
  triplets<T> read() {
    triplets<T> mine(header_.rows, header_.cols);
    if (!is_shared_) {
      group_.agree([&] {
        if (whole_) mine = whole_->read<T>();
      });
      return mine;
    }
    require_room<T>();
    if (header_.format == file_format::matrix_market)
      return detail::read_matrix_market_share<T>(group_, path_, header_, options_);
    detail::petsc_share<T> share(group_, path_, even_part(header_.rows, group_.size(), group_.rank()));
    group_.agree([&] { share.append_to(mine); });
    return mine;
  }

  /// A `distributed_matrix` with these partitions. From PETSc's format, each rank reads the very rows that it
  /// keeps.
  template <distributed_sparse Distributed>
  Distributed read_matrix(const partition& rows, const partition& cols, const matrix_options& options = {}) {
    using T = typename Distributed::value_type;
    require_split(rows, header_.rows, "rows");
    require_split(cols, header_.cols, "columns");
    if (!is_shared_ || header_.format != file_format::petsc || header_.cols > max_local_size)
      return Distributed(rows, cols, read<T>(), options);
    require_room<T>();
    detail::petsc_share<T> share(group_, path_, rows.owned());
    buffer<local_index> columns;
    buffer<T> values;
    group_.agree([&] { share.decode(columns, values); });
    return Distributed(rows, cols, csr_rows(share.offsets, columns, values), options);
  }

  /// The values of a file with one column or one row.
  template <file_value T>
  distributed_vector<T> read_vector(const partition& owners) {
    group_.agree([&] { detail::require_vector(header_, place()); });
    require_split(owners, header_.rows * header_.cols, "elements");
    const triplets<T> mine = read<T>();
    const auto received = detail::deliver<triplet<T>>(group_, [&](detail::by_rank<triplet<T>>& out) {
      for (const triplet<T>& e : mine) out[owners.owner_of(e.row + e.col)].push_back(e);
    });
    std::optional<distributed_vector<T>> x;
    group_.agree([&] { x.emplace(owners); });
    for (const auto& some : received) {
      for (const triplet<T>& e : some)
        detail::add_to_place(x->local()[e.row + e.col - owners.first()], e.value);
    }
    return std::move(*x);
  }

 private:
  [[nodiscard]] std::string place() const { return whole_ ? whole_->place() : path_.string() + ": "; }

  template <class T>
  void require_room() const {
    group_.agree([&] {
      detail::require_readable<T>(
          header_, detail::sparse_bytes<T>(header_) / static_cast<double>(group_.size()), place());
    });
  }

  void require_split(const partition& split, std::size_t size, std::string_view what) const {
    group_.agree([&] {
      if (split.group() != group_)
        detail::fail<argument_error>("the ", what, " are split over another communicator than the reader's");
      if (split.global_size() != size)
        detail::fail<argument_error>(path_.string(), " has ", size, " ", what, ", but the partition has ",
                                     split.global_size());
    });
    split.require_agreed(what);
  }

  mpi::communicator group_;
  std::filesystem::path path_;
  read_options options_;
  std::unique_ptr<matrix_reader> whole_;
  file_header header_;
  bool is_shared_ = false;
};

/// Collective: this rank's share of a file's entries, for a `distributed_matrix` to assemble.
template <file_value T = double>
triplets<T> read_triplets(const mpi::communicator& group, const std::filesystem::path& path,
                          const read_options& options = {}) {
  return distributed_reader(group, path, options).read<T>();
}

/// Collective: a file's matrix, split evenly, as in `read_matrix<distributed_matrix<csr>>(world, "a.petsc")`.
template <distributed_sparse Distributed>
Distributed read_matrix(const mpi::communicator& group, const std::filesystem::path& path,
                        const matrix_options& options = {}) {
  distributed_reader reader(group, path, {.threads = options.threads});
  constexpr std::size_t block = detail::block_size_in<Distributed>;
  const partition rows = partition::even(group, reader.header().rows, block);
  return reader.read_matrix<Distributed>(rows, partition::even(group, reader.header().cols, block), options);
}

/// Collective: a file's vector, split as `owners` says.
template <file_value T = double>
distributed_vector<T> read_vector(const partition& owners, const std::filesystem::path& path,
                                  const read_options& options = {}) {
  return distributed_reader(owners.group(), path, options).read_vector<T>(owners);
}

/// Collective: the entries of some of the files that `write_parts` made. With a part for each rank, that is
/// its own.
template <file_value T = double>
triplets<T> read_parts(const mpi::communicator& group, const std::filesystem::path& whole,
                       const read_options& options = {}) {
  std::optional<detail::part_reader<T>> first;
  detail::part_cuts cuts;
  group.agree([&] {
    if (group.rank() == 0) cuts = first.emplace(whole, 0, options).cuts();
  });
  std::size_t count = cuts.rows.size();
  group.broadcast(std::span(&count, 1));
  for (std::vector<std::size_t>* starts : {&cuts.rows, &cuts.cols}) {
    starts->resize(count);
    group.broadcast(std::span(*starts));
  }
  triplets<T> mine(cuts.rows.back(), cuts.cols.back());
  group.agree([&] {
    const index_range own = even_part(cuts.parts(), group.size(), group.rank());
    for (std::size_t part = own.first; part < own.last; ++part)
      (part == 0 ? *first : first.emplace(whole, part, options)).append_to(mine, cuts);
  });
  return mine;
}

}  // namespace lacuna::inline LACUNA_ABI
