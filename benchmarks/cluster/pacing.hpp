// The model of computation. One rank rehearses its share with communication cut off, which gives the times of
// a host that has its caches to itself. In a simulation, every rank then sleeps for those times.
#pragma once

#include <ctime>
#include <span>
#include <vector>

#include <lacuna/mpi/comm_named.hpp>

namespace cluster {

/// While it is set, `MPI_Allreduce` does nothing and `MPI_Wtime` is the real time; see rehearsal.cpp.
extern bool rehearsing;

/// The seconds that a rank computes in one product, or in one iteration.
struct pace {
  double hidden = 0;   ///< between an exchange's start and its finish
  double exposed = 0;  ///< all the rest
  double ghosts = 0;   ///< the part of `exposed` that can be done as the ghosts arrive
};

/// SMPI turns the sleep into simulated time.
inline void spend(double seconds) {
  if (seconds <= 0) return;
  const auto nanoseconds = static_cast<long>(seconds * 1e9);
  const timespec span{nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000};
  nanosleep(&span, nullptr);
}

/// `comm::named` at a given pace. In a rehearsal it packs as `comm::overlap` does, and its ghosts are zeros.
struct paced {
  static inline pace current;

  /// When each exchange had been started, and when it was asked to finish.
  static inline std::vector<double> starts;
  static inline std::vector<double> finishes;

  static void begin(const pace& next) {
    current = next;
    starts.clear();
    finishes.clear();
  }

  class exchange {
   public:
    exchange(const lacuna::exchange_pattern& pattern, lacuna::collective_setup /*setup*/)
        : pattern_(pattern),
          ghost_bytes_(pattern.bytes_of(pattern.sources)),
          real_(pattern, {[] { spend(current.hidden); }}) {}

    [[nodiscard]] bool reports_arrivals() const { return real_.reports_arrivals(); }

    void start(std::span<const std::byte> slice) {
      if (rehearsing) {
        packed_.resize(pattern_.bytes_of(pattern_.readers));
        zeros_.resize(ghost_bytes_);
        pattern_.pack(pattern_.readers, slice.data(), packed_.data());
      } else {
        real_.start(slice);
      }
      starts.push_back(MPI_Wtime());
    }

    std::span<const std::byte> finish(lacuna::arrival_hook arrived = {}) {
      finishes.push_back(MPI_Wtime());
      if (rehearsing) return zeros_;
      const auto on_arrival = [&](lacuna::index_range some, const std::byte* ghosts) {
        arrived(some, ghosts);
        spend(current.ghosts * static_cast<double>(some.size() * pattern_.item_bytes) /
              static_cast<double>(ghost_bytes_));
      };
      spend(current.hidden);
      const auto ghosts = real_.finish(arrived ? lacuna::arrival_hook(on_arrival) : arrived);
      spend(current.exposed - (arrived ? current.ghosts : 0));
      return ghosts;
    }

   private:
    lacuna::exchange_pattern pattern_;
    std::size_t ghost_bytes_;
    lacuna::comm::named::exchange real_;
    std::vector<std::byte> packed_;
    std::vector<std::byte> zeros_;
  };
};

/// The same, with ghosts that travel as `float`.
struct paced_float : paced {
  using ghost_type = float;
};

}  // namespace cluster
