// The farm product of dense matrices.
#pragma once

#include <vector>

#include <lacuna/dense/dense_matrix.hpp>
#include <lacuna/dense/dense_nodes.hpp>
#include <lacuna/mpi/farm.hpp>

namespace lacuna::inline LACUNA_ABI {

/// The rows of C that `farm_multiply` brings back to the root. Any other range serves too.
namespace collect {
inline constexpr index_range all{0, SIZE_MAX};
inline constexpr index_range none{};
}  // namespace collect

/// Some consecutive rows of a matrix.
template <precision Precision>
struct dense_rows {
  index_range rows;
  dense_matrix<Precision> values;
};

/// A view of a matrix that every rank holds, with the same entries.
template <class Precision>
struct replicated : dense_view<Precision> {};

/// Says that of a B, which `farm_multiply` then need not send.
template <dataflow::lasting_dense B>
auto on_every_rank(B&& b) {
  return []<class Precision>(dense_view<Precision> view) { return replicated<Precision>{view}; }(b.view());
}

namespace detail {

/// The precision that stores as a dense operand does, and computes as it does.
template <dense_operand A, class Stored = std::remove_const_t<typename std::remove_cvref_t<A>::element_type>>
using dense_precision_t =
    std::conditional_t<std::same_as<Stored, dense_value_t<A>>, Stored, mixed<Stored, dense_value_t<A>>>;

/// Writes some rows of `a`, in its own order.
template <storable Stored>
void write_rows(parcel& out, dense_view<const Stored> a, index_range rows) {
  out.write(a.layout());
  copy_dense(a.block(rows, {0, a.cols()}),
             dense_view(out.extend<Stored>(rows.size() * a.cols()), rows.size(), a.cols(), a.layout()));
}

/// Those rows, where they lie.
template <storable Stored>
dense_view<const Stored> read_rows(parcel_reader& in, std::size_t rows, std::size_t cols) {
  const auto layout = in.read<order>();
  return {in.take<Stored>(rows * cols), rows, cols, layout};
}

/// Collective: the root's `b` on every rank, where it is `rows` x `cols`. The copy lies in `room`.
template <dense_operand B>
auto held_everywhere(const mpi::farm& workers, const B& b, std::size_t rows, std::size_t cols,
                     dense_matrix<dense_precision_t<B>>& room) {
  using matrix = dense_matrix<dense_precision_t<B>>;
  workers.group().agree([&] { room = workers.is_root() ? matrix(b) : matrix(rows, cols); });
  workers.group().broadcast(room.view().footprint(), workers.root());
  return read_only(room);
}
template <class Precision>
auto held_everywhere(const mpi::farm& workers, const replicated<Precision>& b, std::size_t rows,
                     std::size_t cols, dense_matrix<dense_precision_t<replicated<Precision>>>& /*room*/) {
  workers.group().agree([&] {
    if (b.rows() != rows || b.cols() != cols)
      fail<argument_error>("the root's B is ", shape_text(rows, cols), ", but another is ",
                           shape_text(b.rows(), b.cols()));
  });
  return read_only(b);
}

/// Collective: the `wanted` rows of every rank's blocks go up the tree, and into the root's `c`.
template <precision Precision>
void collect_rows_into(const mpi::farm& workers, const std::vector<dense_rows<Precision>>& blocks,
                       index_range wanted, dense_view<storage_t<Precision>> c) {
  parcel found;
  workers.group().agree([&] {
    for (const auto& [rows, values] : blocks) {
      const index_range some = intersection(rows, wanted);
      if (some.empty()) continue;
      found.pad();
      found.write(some);
      write_rows(found, read_only(values), {some.first - rows.first, some.last - rows.first});
    }
  });
  farm_round(workers.group(), workers.root()).join(found);
  for (parcel_reader in(found.bytes); workers.is_root() && in.skip_padding();) {
    const auto rows = in.read<index_range>();
    copy_dense(read_rows<storage_t<Precision>>(in, rows.size(), c.cols()), c.block(rows, {0, c.cols()}));
  }
}

}  // namespace detail

/// Collective: C = alpha A B + beta C. Only the root's arguments count. Every rank gets B, and then takes row
/// blocks of A whenever it is free. Returns the blocks of the result that this rank computed, in order.
///
/// The rows `collected` also reach the root's C, and its other rows stay as they were. With beta = 0 and
/// `collect::none`, C is not looked at.
template <dense_operand A, dense_of<dense_value_t<A>> B, dense_output_of<dense_value_t<A>> C>
auto farm_multiply(const mpi::farm& workers, const dense_value_t<A>& alpha, const A& a, const B& b,
                   const dense_value_t<A>& beta, C&& c, index_range collected = collect::all) {
  using T = dense_value_t<A>;
  using result_precision = detail::dense_precision_t<C>;
  const mpi::communicator& group = workers.group();
  group.agree([&] {
    if (!workers.is_root()) return;
    detail::require_factors(a.rows(), a.cols(), b.rows(), b.cols());
    if (beta != T(0) || !collected.empty())
      detail::require_product(detail::read_only(a), detail::read_only(b), detail::bare_view(c));
    if (collected == collect::all) collected = {0, a.rows()};
    if (collected.first > collected.last || collected.last > a.rows()) {
      detail::fail<argument_error>("cannot collect rows [", collected.first, ", ", collected.last, ") of a ",
                                   detail::shape_text(a.rows(), b.cols()), " product");
    }
  });
  struct {
    T alpha, beta;
    std::size_t rows, inner, cols;
    index_range collected;
  } job{alpha, beta, a.rows(), a.cols(), b.cols(), collected};
  group.broadcast(std::span(&job, 1), workers.root());

  dense_matrix<detail::dense_precision_t<B>> room;
  const auto right = detail::held_everywhere(workers, b, job.inner, job.cols, room);

  const auto pack = [&](index_range rows, detail::parcel& out) {
    detail::write_rows(out, detail::read_only(a), rows);
    if (beta != T(0)) detail::write_rows(out, detail::read_only(c), rows);
  };
  std::vector<dense_rows<result_precision>> blocks;
  const auto work = [&](index_range rows, detail::parcel_reader in, function_ref<void()> serve) {
    const auto left = detail::read_rows<storage_t<detail::dense_precision_t<A>>>(in, rows.size(), job.inner);
    blocks.push_back({rows, {rows.size(), job.cols}});
    const auto out = detail::bare_view(blocks.back().values);
    if (job.beta != T(0))
      detail::copy_dense(detail::read_rows<storage_t<result_precision>>(in, rows.size(), job.cols), out);
    // In strips, so that the root can look up from its own block.
    constexpr std::size_t strip = 512;
    detail::for_each_piece({0, job.cols}, strip, [&](index_range cols) {
      detail::within_block(rows.first, cols.first, [&] {
        detail::threaded_product(job.alpha, left, right.block({0, job.inner}, cols), job.beta,
                                 out.block({0, rows.size()}, cols), a.threads());
      });
      serve();
    });
  };
  // Each block's product packs all of B anew, which a few hundred rows make up for.
  workers.deal(job.rows, workers.batch_for(job.rows, 4, 256), pack, work);
  if (!job.collected.empty()) detail::collect_rows_into(workers, blocks, job.collected, detail::bare_view(c));
  return blocks;
}

/// Collective: C = A B.
template <dense_operand A, dense_of<dense_value_t<A>> B, dense_output_of<dense_value_t<A>> C>
auto farm_multiply(const mpi::farm& workers, const A& a, const B& b, C&& c,
                   index_range collected = collect::all) {
  return farm_multiply(workers, dense_value_t<A>(1), a, b, dense_value_t<A>(0), c, collected);
}

}  // namespace lacuna::inline LACUNA_ABI
