// The ring product of a sparse matrix and a dense one.
#pragma once

#include <lacuna/dataflow/parcel.hpp>
#include <lacuna/mpi/distributed_matrix.hpp>
#include <lacuna/mpi/ring_multiply.hpp>
#include <lacuna/sparse/multiply_many.hpp>
#include <lacuna/sparse/views.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// A rank's rows of a sparse matrix, as compressed rows in one piece that can travel.
template <storable Stored>
struct travelling_rows {
  /// `sorted` has the entries of `rows`, row after row and in global indices.
  template <number T>
  static parcel pack(const triplets<T>& sorted, index_range rows, std::size_t threads) {
    require_local_size(rows.size(), sorted.cols());
    compressed_rows<T> a{{rows.size(), sorted.cols(), buffer<local_index>(rows.size() + 1, 0)}};
    for (const triplet<T>& entry : sorted) {
      ++a.offsets[entry.row - rows.first + 1];
      a.columns.push_back(to_local(entry.col));
      a.values.push_back(entry.value);
    }
    counts_to_offsets(a.offsets);
    const auto [stored, scale] = narrow<Stored>(std::move(a), threads);
    parcel out;
    out.write(scale);
    std::ranges::copy(stored.offsets, out.extend<local_index>(rows.size() + 1).begin());
    std::ranges::copy(stored.columns, out.extend<local_index>(sorted.size()).begin());
    std::ranges::copy(stored.values, out.extend<Stored>(sorted.size()).begin());
    return out;
  }

  /// Y = alpha A X + beta Y, for the rows A that `bytes` hold.
  template <number T>
  static void multiply(const T& alpha, std::span<const std::byte> bytes, dense_view<const T> x, const T& beta,
                       dense_view<T> y, std::size_t threads) {
    parcel_reader in(bytes);
    const T scale = convert<T>(in.read<double>());
    const auto offsets = in.take<local_index>(y.rows() + 1);
    const auto columns = in.take<local_index>(offsets.back());
    const auto values = in.take<Stored>(offsets.back());
    lacuna::multiply(alpha * scale, view_csr<T>(y.rows(), x.rows(), offsets, columns, values, {threads}), x,
                     beta, y);
  }
};

}  // namespace detail

/// Collective: C = alpha A B + beta C for a sparse A. Whatever their format, each rank's rows of A pass round
/// the ring as compressed rows in their storage type, and give those rows of every rank's part of C.
template <rotation_policy Comm = comm::overlap, class Format, class InA, class... Policies, precision InB,
          precision InC>
  requires std::same_as<compute_t<InA>, compute_t<InC>> && std::same_as<compute_t<InB>, compute_t<InC>>
void ring_multiply(const compute_t<InC>& alpha, const distributed_matrix<Format, InA, Policies...>& a,
                   const column_blocks<InB>& b, const compute_t<InC>& beta, column_blocks<InC>& c) {
  using T = compute_t<InC>;
  using block = detail::travelling_rows<storage_t<InA>>;
  const partition& owners = a.range_space();
  detail::parcel own;
  buffer<T> room;
  auto x = column_major(std::as_const(room), 0, 0);
  owners.agree([&] {
    detail::require_ring_operands(owners.group(), a, b, c);
    own = block::pack(a.to_triplets(), owners.owned(), owners.threads());
    x = detail::widened_in(room, detail::read_only(b.local()));
  });
  const std::size_t own_bytes = own.bytes.size();
  const auto sizes = owners.group().all_gather<std::size_t>({&own_bytes, 1});
  detail::ring_sums<InC> sums(c);
  const auto multiply_rows = [&](std::size_t owner, std::span<const std::byte> bytes) {
    block::multiply(alpha, bytes, x, beta, sums.view().block(owners.owned_by(owner), {0, x.cols()}),
                    c.columns().threads());
  };
  detail::make_trip<Comm>(owners.group(), {[&](std::size_t owner) { return sizes[owner]; }, own.bytes,
                                           [&] { sums.open(); }, multiply_rows, [&] { sums.close(); }});
}

/// Collective: C += A B for a sparse A.
template <rotation_policy Comm = comm::overlap, distributed_sparse A, precision InB, precision InC>
  requires std::same_as<value_t<A>, compute_t<InC>> && std::same_as<compute_t<InB>, compute_t<InC>>
void ring_multiply(const A& a, const column_blocks<InB>& b, column_blocks<InC>& c) {
  ring_multiply<Comm>(compute_t<InC>(1), a, b, compute_t<InC>(1), c);
}

}  // namespace lacuna::inline LACUNA_ABI
