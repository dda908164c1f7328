// Communication through a neighbourhood collective.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include <lacuna/mpi/comm_policy.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

class neighbor_exchange {
 public:
  explicit neighbor_exchange(exchange_pattern pattern) : pattern_(std::move(pattern)) {
    const mpi::communicator& group = pattern_.group();
    group.agree([&] {
      in_ = side_of(pattern_.sources);
      out_ = side_of(pattern_.readers);
    });
    const auto make = [&] {
      pooled_handle made;
      check_mpi(MPI_Dist_graph_create_adjacent(group.handle(), mpi_int(pattern_.sources.size()),
                                               in_.ranks.data(), in_.counts.data(),
                                               mpi_int(pattern_.readers.size()), out_.ranks.data(),
                                               out_.counts.data(), MPI_INFO_NULL, 0, &made.comm));
      return made;
    };
    graph_ = group.context().borrow([](const pooled_handle&) { return false; }, make);
  }

  void start(std::span<const std::byte> slice) {
    pattern_.pack(pattern_.readers, slice.data(), out_.bytes.data());
    for (const auto& reader : pattern_.readers)
      pattern_.group().counters().count_sent(pattern_.bytes_of(reader));
    check_mpi(MPI_Ineighbor_alltoallv(out_.bytes.data(), out_.counts.data(), out_.offsets.data(), MPI_BYTE,
                                      in_.bytes.data(), in_.counts.data(), in_.offsets.data(), MPI_BYTE,
                                      graph_->comm, &request_));
  }

  std::span<const std::byte> finish() {
    pattern_.group().wait({&request_, 1});
    return std::span(in_.bytes).first(pattern_.bytes_of(pattern_.sources));
  }

 private:
  // Each array has a spare element, as MPI may refuse a null one.
  struct side {
    std::vector<int> ranks;
    std::vector<int> counts;
    std::vector<int> offsets = {0};
    buffer<std::byte> bytes;
  };

  [[nodiscard]] side side_of(std::span<const exchange_pattern::peer> peers) const {
    side all;
    std::size_t total = 0;
    for (const auto& one : peers) {
      all.ranks.push_back(mpi_int(one.rank));
      all.counts.push_back(mpi_int(pattern_.bytes_of(one)));
      all.offsets.push_back(mpi_int(total += pattern_.bytes_of(one)));
    }
    all.ranks.push_back(0);
    all.counts.push_back(0);
    all.bytes.resize(total + 1);
    return all;
  }

  exchange_pattern pattern_;
  side in_;
  side out_;
  std::shared_ptr<const pooled_handle> graph_;
  MPI_Request request_ = MPI_REQUEST_NULL;
};

}  // namespace detail

namespace comm {

/// One `MPI_Ineighbor_alltoallv` of the needed elements, during the local product.
struct neighbor : detail::variant_of<detail::neighbor_exchange> {};

}  // namespace comm
}  // namespace lacuna::inline LACUNA_ABI
