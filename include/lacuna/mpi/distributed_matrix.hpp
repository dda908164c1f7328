// The sparse matrix of many ranks, assembled from a format, a precision and two policies.
#pragma once

#include <optional>
#include <string_view>
#include <utility>

#include <lacuna/core/vector_maker.hpp>
#include <lacuna/mpi/coupling.hpp>
#include <lacuna/mpi/distributed_vector.hpp>
#include <lacuna/mpi/halo.hpp>
#include <lacuna/mpi/row_algebra.hpp>
#include <lacuna/mpi/row_sources.hpp>
#include <lacuna/sparse/update_plan.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {
struct sum_on_pattern;
}  // namespace detail

// Only a wrong policy comes here, to be named in one line.
template <class Format, class Precision = double, class Comm = comm::overlap,
          class Reduce = reduce::allreduce>
class distributed_matrix
    : public detail::stand_in<distributed_matrix, detail::checked_format<Format>,
                              detail::checked_precision<Precision>, detail::checked_comm<Comm>,
                              detail::checked_reduction<Reduce>> {
  using distributed_matrix::stand_in::stand_in;
};

/// Each rank holds a range of rows: a local block in `Format` for its own columns, and a coupling to the
/// others'. A product starts `Comm`'s exchange, multiplies the local block, and then adds the coupling.
/// Solvers, and the vectors that the matrix makes, add up as `Reduce` says.
///
///     distributed_matrix<diag, double, comm::overlap> A(world, mine);
///     auto x = A.make_vector(1.0), y = A.make_vector();
///     multiply(A, x, y);
///
/// Constructors, `update` and products are collective, and what one rank finds wrong is thrown on all.
template <storage_format Format, precision Precision, comm_policy Comm, reduction_policy Reduce>
class distributed_matrix<Format, Precision, Comm, Reduce>
    : public vector_maker<distributed_matrix<Format, Precision, Comm, Reduce>,
                          distributed_vector<compute_t<Precision>>> {
  using T = compute_t<Precision>;

 public:
  using value_type = T;
  using comm_type = Comm;
  template <storage_format OtherFormat, precision OtherPrecision>
  using stored_as = distributed_matrix<OtherFormat, OtherPrecision, Comm>;

  /// Assembles all ranks' triplets, which have global indices and may be for any row. Rows and columns are
  /// split evenly, in whole blocks for a block format.
  template <number Given>
  distributed_matrix(const mpi::communicator& group, const triplets<Given>& mine,
                     const matrix_options& options = {})
      : distributed_matrix{split(group, mine.rows()), split(group, mine.cols()), mine, options} {}

  /// A square matrix, whose columns are split as its rows are.
  template <row_source Source>
  distributed_matrix(const partition& rows, const Source& mine, const matrix_options& options = {})
      : distributed_matrix(rows, rows, mine, options) {}

  /// From triplets, from `csr_rows`, or from another distributed matrix, which this redistributes.
  template <row_source Source>
  distributed_matrix(const partition& rows, const partition& cols, const Source& mine,
                     const matrix_options& options = {})
      : distributed_matrix(rows, cols, options) {
    build(collect(mine), options);
  }

  /// Copies, or converts from another format, precision or policy.
  template <distributed_sparse Other>
  explicit distributed_matrix(const Other& other, const matrix_options& options = {})
      : distributed_matrix(other.range_space(), other.domain_space(), other, options) {}

  distributed_matrix(const distributed_matrix& other, const matrix_options& options)
      : distributed_matrix(other.rows_, other.cols_, options) {
    std::size_t dropping = options.drop_tolerance != 0 ? 1 : 0;
    rows_.max(std::span(&dropping, 1));
    if (dropping != 0) {
      build(collect(other), options);
      return;
    }
    connect(options, [&](const matrix_options& settled) {
      local_ = matrix<Format, Precision>(other.local_, settled);
      coupling_ = {other.coupling_, settled};
    });
  }

  explicit distributed_matrix(const distributed_matrix& other)
      : distributed_matrix(other, other.local_.options()) {}
  distributed_matrix(distributed_matrix&&) noexcept = default;
  distributed_matrix& operator=(distributed_matrix&&) noexcept = default;

  /// For the library's operations, whose rows are already in place.
  template <number U>
  distributed_matrix(const partition& rows, const partition& cols, detail::own_rows<U>&& own,
                     const matrix_options& options)
      : distributed_matrix(rows, cols, options) {
    build(std::move(own), options);
  }

  /// Takes new values on the same pattern, and keeps the formats' analysis and the exchange. Entries that
  /// `mine` lacks become stored zeros. One outside the pattern is an error, which leaves all as it was.
  template <row_source Source>
  void update(const Source& mine) {
    auto own = collect(mine);
    detail::narrowed<storage_t<Precision>> inside;
    detail::narrowed<storage_t<Precision>> outside;
    rows_.agree([&] {
      within_block([&] { inside = local_.prepare_update(std::move(own.local)); });
      outside = coupling_.prepare_update(own);
    });
    rows_.agree([&] {
      local_.commit_update(inside);
      coupling_.commit_update(outside);
    });
  }

  /// Over all ranks.
  [[nodiscard]] std::size_t rows() const { return rows_.global_size(); }
  [[nodiscard]] std::size_t cols() const { return cols_.global_size(); }
  [[nodiscard]] std::size_t entries() const { return entries_; }

  /// This rank's diagonal block, in local indices; the global columns of its other entries; and its memory.
  [[nodiscard]] const matrix<Format, Precision>& local() const { return local_; }
  [[nodiscard]] std::span<const std::size_t> ghosts() const { return coupling_.ghosts(); }
  [[nodiscard]] std::size_t bytes() const { return local_.bytes() + coupling_.bytes(); }

  /// The policy that `comm::automatic` or `comm::named` came to. Empty under the others.
  [[nodiscard]] std::string_view chosen_comm() const { return halo_->chosen(); }

  /// An entry in one of this rank's rows, or 0 if it is not in the pattern. `lookup` reaches any row.
  [[nodiscard]] T at(std::integral auto row, std::integral auto col) const {
    const auto i = static_cast<std::size_t>(row);
    const auto j = static_cast<std::size_t>(col);
    detail::require_inside(i, j, rows(), cols());
    if (!rows_.owned().contains(i))
      detail::fail<argument_error>("row ", i, " is on rank ", rows_.owner_of(i),
                                   "; the collective lookup reaches it");
    return cols_.owned().contains(j) ? local_.at(i - rows_.first(), j - cols_.first()) : coupling_.at(i, j);
  }

  /// A copy of this rank's rows, in global indices and sorted.
  [[nodiscard]] triplets<T> to_triplets() const { return to_own_rows().to_triplets(rows(), cols()); }
  [[nodiscard]] detail::own_rows<T> to_own_rows() const {
    return {{rows_.owned(), cols_.owned()}, local_.to_rows(), coupled_entries()};
  }
  [[nodiscard]] detail::global_edits<T> coupled_entries() const { return coupling_.sorted_entries(); }

  [[nodiscard]] const partition& domain_space() const { return cols_; }
  [[nodiscard]] const partition& range_space() const { return rows_; }

  /// The product, unchecked; `multiply` is the checked form. Chunks that need ghosts are reported last.
  void apply(const product<T>& p, chunk_hook done = {}) const {
    const detail::computing timer(rows_.group().counters());
    const auto if_interior = [&](std::size_t part, index_range chunk) {
      if (coupling_.within(chunk).empty()) done(part, chunk);
    };
    multiply_ghosts(p, [&] { local_.apply(p, done ? chunk_hook(if_interior) : done); });
    add_coupling(p, done);
  }

  /// Several products in one pass over the local block, during which the first one's ghosts travel.
  void apply_each(std::span<const product<T>> all, batch_hook done = {}) const {
    const detail::computing timer(rows_.group().counters());
    const auto if_interior = [&](std::size_t k, std::size_t part, index_range chunk) {
      if (done && coupling_.within(chunk).empty()) done(k, part, chunk);
    };
    for (std::size_t k = 0; k < all.size(); ++k) {
      multiply_ghosts(all[k], [&] {
        if (k == 0) local_.apply_each(all, if_interior);
      });
      const auto own = [&](std::size_t part, index_range chunk) { done(k, part, chunk); };
      add_coupling(all[k], done ? chunk_hook(own) : chunk_hook());
    }
  }

  /// The product with the transpose. What belongs to other ranks travels during the local product.
  void apply_transposed(const product<T>& p, bool conjugated) const {
    const detail::computing timer(rows_.group().counters());
    halo_->send_back(
        coupling_.multiply_transposed(p, conjugated), [&] { local_.apply_transposed(p, conjugated); },
        [p](std::size_t i, const T& value) { p.add(i, value); });
  }

 private:
  friend update_plan<distributed_matrix>;
  friend detail::sum_on_pattern;

  distributed_matrix(const partition& rows, const partition& cols, const matrix_options& options)
      : rows_(home(rows, options.threads == 0 ? rows.threads() : options.threads)),
        cols_(home(cols, rows_.threads())) {
    if (rows.group() != cols.group())
      detail::fail<argument_error>("rows and columns are split over different communicators");
    rows.require_agreed("rows");
    cols.require_agreed("columns");
  }

  static partition split(const mpi::communicator& group, std::size_t size) {
    return partition::even(group, size, detail::block_size_of<Format>);
  }

  // The default leaves a partition the policy that it came with.
  static partition home(const partition& given, std::size_t threads) {
    return (std::same_as<Reduce, reduce::allreduce> ? given : given.with_reduction<Reduce>())
        .with_threads(threads);
  }

  template <row_source Source>
  [[nodiscard]] auto collect(const Source& mine) const {
    return detail::collect_rows<detail::assembly_t<typename Source::value_type, T>>(rows_, cols_, mine);
  }

  void within_block(function_ref<void()> step) const {
    detail::within_block(rows_.first(), cols_.first(), step);
  }

  template <number U>
  void build(detail::own_rows<U> own, const matrix_options& options) {
    connect(options, [&](const matrix_options& settled) {
      within_block(
          [&] { local_ = matrix<Format, Precision>(detail::known_valid{}, std::move(own.local), settled); });
      coupling_ = {own, settled};
    });
  }

  void connect(matrix_options options, function_ref<void(const matrix_options&)> store_entries) {
    options.threads = rows_.threads();
    buffer<T> trial;  // takes no memory unless a policy times the product
    rows_.agree([&] {
      trial.reserve(cols_.size() + rows_.size());
      store_entries(options);
    });
    const auto local_product = [&] {
      trial.resize(cols_.size() + rows_.size(), T(0));
      local_.apply({trial.data(), trial.data() + cols_.size()});
    };
    halo_.emplace(cols_, ghosts(), options.comm, collective_setup{local_product});
    if (halo_->reports_arrivals()) rows_.agree([&] { coupling_.split_by(halo_->pattern().sources); });
    entries_ = local_.entries() + coupling_.entries();
    rows_.group().sum(std::span(&entries_, 1));
  }

  // Runs `work` while the ghosts travel, and leaves their product in the coupling.
  template <class Work>
  void multiply_ghosts(const product<T>& p, const Work& work) const {
    const auto on_arrival = [&](index_range arrived, const std::byte* values) {
      coupling_.multiply(arrived, reinterpret_cast<const T*>(values));
    };
    const bool by_source = halo_->reports_arrivals();
    if (by_source) coupling_.clear();
    const T* const values =
        halo_->fetch(p.x(), p.needs_full_ghosts(), work, by_source ? on_arrival : arrival_hook());
    if (!by_source) coupling_.multiply(values);
  }

  void add_coupling(const product<T>& p, chunk_hook done) const {
    if (ghosts().empty()) return;
    if (!done) return coupling_.add_to(coupling_.within({0, rows_.size()}), p);
    local_.for_each_row_part([&](std::size_t part, index_range share) {
      local_.for_each_chunk(share, [&](index_range chunk) {
        const index_range boundary = coupling_.within(chunk);
        if (boundary.empty()) return;
        coupling_.add_to(boundary, p);
        done(part, chunk);
      });
    });
  }

  partition rows_;
  partition cols_;
  std::size_t entries_ = 0;
  matrix<Format, Precision> local_;
  // Products are collective, so they come one at a time and can share these two's buffers.
  mutable detail::coupling<Precision> coupling_;
  mutable std::optional<detail::halo<T, Comm>> halo_;
};

}  // namespace lacuna::inline LACUNA_ABI
