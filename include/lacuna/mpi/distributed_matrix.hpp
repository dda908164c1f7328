// The sparse matrix of many ranks, assembled from a format, a precision and a communication policy.
#pragma once

#include <memory>
#include <utility>

#include <lacuna/mpi/comm_overlap.hpp>
#include <lacuna/mpi/coupling.hpp>
#include <lacuna/mpi/distributed_vector.hpp>

namespace lacuna::inline LACUNA_ABI {

/// Each rank holds a range of rows: a local block in `Format` for its own columns, and a coupling to the
/// others'. A product starts `Comm`'s exchange, multiplies the local block, and then adds the coupling.
///
///     distributed_matrix<diag, double, comm::overlap> A(world, mine);
///     auto x = A.make_vector(1.0), y = A.make_vector();
///     multiply(A, x, y);
///
/// Constructors, `update` and products are collective, and what one rank finds wrong is thrown on all.
template <storage_format Format, precision Precision = double, comm_policy Comm = comm::overlap>
class distributed_matrix {
  using T = compute_t<Precision>;
  static_assert(detail::sendable<T>, "a number type must be trivially copyable to travel between ranks");

 public:
  using value_type = T;

  /// Assembles all ranks' triplets, which have global indices and may be for any row. Rows and columns are
  /// split evenly, in whole blocks for a block format.
  template <number Given>
  distributed_matrix(const mpi::communicator& group, const triplets<Given>& mine,
                     const matrix_options& options = {})
      : distributed_matrix{split(group, mine.rows()), split(group, mine.cols()), mine, options} {}

  /// A square matrix, whose columns are split as its rows are.
  template <number Given>
  distributed_matrix(const partition& rows, const triplets<Given>& mine, const matrix_options& options = {})
      : distributed_matrix(rows, rows, mine, options) {}

  template <number Given>
  distributed_matrix(const partition& rows, const partition& cols, const triplets<Given>& mine,
                     const matrix_options& options = {})
      : rows_(rows.with_threads(options.threads == 0 ? rows.threads() : options.threads)),
        cols_(cols.with_threads(rows_.threads())) {
    if (rows.group() != cols.group())
      detail::fail<argument_error>("rows and columns are split over different communicators");
    auto own = collect(mine);
    rows_.agree([&] {
      matrix_options settled = options;
      settled.threads = rows_.threads();
      detail::within_block(rows_.first(), cols_.first(),
                           [&] { local_ = matrix<Format, Precision>(std::move(own.local), settled); });
      coupling_ = {std::span(std::as_const(own.coupled)), rows_.first(), settled};
    });
    exchange_pattern pattern = detail::plan_exchange(cols_, coupling_.ghosts(), sizeof(T));
    pattern.policy_name = options.comm;
    rows_.agree([&] { exchange_ = std::make_unique<typename Comm::exchange>(std::move(pattern)); });
    rows_.group().require_same_everywhere(options.comm, "the communication policy");
    entries_ = local_.entries() + coupling_.block().entries();
    rows_.sum(std::span(&entries_, 1));
  }

  /// Takes new values on the same pattern, and keeps the formats' analysis and the exchange. After an
  /// error, some ranks may have the new values and some the old.
  template <number Given>
  void update(const triplets<Given>& mine) {
    auto own = collect(mine);
    rows_.agree([&] {
      detail::within_block(rows_.first(), cols_.first(), [&] { local_.update(std::move(own.local)); });
      coupling_.update(std::span(std::as_const(own.coupled)));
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

  [[nodiscard]] const partition& domain_space() const { return cols_; }
  [[nodiscard]] const partition& range_space() const { return rows_; }

  /// Vectors to multiply and to receive products. For a square matrix, `make_vector` serves as both.
  [[nodiscard]] distributed_vector<T> make_domain_vector(const T& value = T(0)) const {
    return distributed_vector<T>(cols_, value);
  }
  [[nodiscard]] distributed_vector<T> make_range_vector(const T& value = T(0)) const {
    return distributed_vector<T>(rows_, value);
  }
  [[nodiscard]] distributed_vector<T> make_vector(const T& value = T(0)) const {
    detail::require_square(*this, "make_vector, unlike make_domain_vector and make_range_vector,");
    return make_range_vector(value);
  }

  /// The product, unchecked; `multiply` is the checked form. Chunks that need ghosts are reported last.
  void apply(const product<T>& p, chunk_hook done = {}) const {
    exchange_->start(std::as_bytes(std::span(p.x(), cols_.size())));
    const auto if_interior = [&](std::size_t part, index_range chunk) {
      if (coupling_.within(chunk).empty()) done(part, chunk);
    };
    local_.apply(p, done ? chunk_hook(if_interior) : done);
    const auto* const ghost_values = reinterpret_cast<const T*>(exchange_->finish().data());
    if (ghosts().empty()) return;

    coupling_.multiply(ghost_values);
    if (!done) return coupling_.add_to({0, coupling_.block().rows()}, p);
    local_.for_each_row_part([&](std::size_t part, index_range share) {
      local_.for_each_chunk(share, [&](index_range chunk) {
        const index_range boundary = coupling_.within(chunk);
        if (boundary.empty()) return;
        coupling_.add_to(boundary, p);
        done(part, chunk);
      });
    });
  }

 private:
  static partition split(const mpi::communicator& group, std::size_t size) {
    return partition::even(group, size, detail::block_size_of<Format>);
  }

  template <number Given>
  [[nodiscard]] auto collect(const triplets<Given>& mine) const {
    return detail::row_collector<detail::assembly_t<Given, T>, Given>(rows_, cols_, mine).run();
  }

  partition rows_;
  partition cols_;
  std::size_t entries_ = 0;
  matrix<Format, Precision> local_;
  // Products are collective, so they come one at a time and can share these two's buffers.
  mutable detail::coupling<Precision> coupling_;
  std::unique_ptr<typename Comm::exchange> exchange_;
};

}  // namespace lacuna::inline LACUNA_ABI
