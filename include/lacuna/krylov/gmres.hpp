// Restarted GMRES (Saad and Schultz, 1986) and flexible GMRES (Saad, 1993), preconditioned from the right.
#pragma once

#include <vector>

#include <lacuna/krylov/arnoldi.hpp>
#include <lacuna/krylov/iterate.hpp>
#include <lacuna/krylov/least_squares.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

template <class System, storable Stored>
class basic_gmres {
  using T = typename System::value_type;
  using real_type = real_t<T>;
  using vec = typename System::vec;

 public:
  static constexpr method_traits traits{.name = "gmres"};

  /// A `flexible` one keeps each M^-1 v. With an `inner_rtol`, each cycle is a step of a refinement.
  basic_gmres(System& s, const solve_options& options, bool flexible = false,
              std::optional<double> inner_rtol = {})
      : length_(checked_length(s, options, flexible)),
        small_(length_),
        process_(s, length_, flexible),
        z_(flexible ? length_ : 1),
        inner_rtol_(inner_rtol),
        is_flexible_(flexible) {
    for (vec& each : z_) each = s.new_vector();
  }

  cycle_task<System> cycle(System& s, vec r, vec x, monitor<real_type>& watch) {
    const auto on_chunk = [this](std::size_t part, index_range chunk) { process_.project(part, chunk); };
    const real_type norm = s.norm(r);
    if (inner_rtol_) watch.expect_refinement();
    if (std::same_as<Stored, T> && watch.was_misled()) process_.take_care();
    small_.reset(norm);
    std::optional<cycle_end> end;
    for (std::size_t j = 0; j < length_ && !end; ++j) {
      const vec z = j == 0 ? process_.start(r, norm, z_[0]) : process_.preconditioned();
      if (is_flexible_) s.copy(z_[j], z);
      co_await s.multiply_and(z, process_.w(), on_chunk);
      const auto column = process_.advance(z_[std::min(j + 1, z_.size() - 1)]);
      if (!is_finite(column.below)) {
        end = cycle_end::non_finite;
      } else if (!small_.append(column.h, column.below, column.length)) {
        end = cycle_end::breakdown;
      } else {
        end = watch.step(small_.residual());
        if (!end && inner_rtol_ && small_.residual() < convert<real_type>(*inner_rtol_) * norm) break;
      }
    }

    const std::span<const T> y = small_.solve();
    if (is_flexible_) {
      s.pass([&](std::size_t, index_range chunk) {
        for (std::size_t k = 0; k < y.size(); ++k)
          for_each_lanes<T>(chunk, [x, z = z_[k], factor = y[k]](auto i) { x[i] += factor * z[i]; });
      });
    } else {
      process_.combine_negated(y, r);
      s.assign(x, T(-1), s.precondition(r, x));
    }
    if (!inner_rtol_ || end == cycle_end::non_finite || end == cycle_end::breakdown)
      co_return end.value_or(cycle_end::restart);
    watch.corrected_by(s.norm(x));
    co_return cycle_end::refined;
  }

 private:
  static std::size_t checked_length(System& s, const solve_options& options, bool flexible) {
    const std::size_t length = std::max<std::size_t>(
        1, std::min<std::size_t>({options.restart, options.max_iterations, s.home().global_size()}));
    const auto vectors = static_cast<double>(length);
    const auto vector_bytes = static_cast<double>(s.size() * (sizeof(Stored) + (flexible ? sizeof(T) : 0)));
    require_memory(vectors * (vector_bytes + vectors * sizeof(T)), text("gmres with restart ", length));
    return length;
  }

  std::size_t length_;
  hessenberg_least_squares<T> small_;
  arnoldi<System, Stored> process_;
  std::vector<vec> z_;
  std::optional<double> inner_rtol_;
  bool is_flexible_;
};

template <class System>
using gmres_method = basic_gmres<System, typename System::value_type>;

template <class System>
struct fgmres_method : gmres_method<System> {
  static constexpr method_traits traits{.name = "fgmres"};
  fgmres_method(System& s, const solve_options& options) : gmres_method<System>(s, options, true) {}
};

template <storable Storage>
struct gmres_storing {
  template <class System>
  using method = basic_gmres<System, storage_t<mixed<Storage, typename System::value_type>>>;
};

}  // namespace detail

/// `gmres(A, b, x, M, options)` solves a general square system. Its residual never rises, and it keeps
/// `options.restart` vectors. x holds the first guess. M and the options may be left out.
inline constexpr detail::solver<detail::gmres_method> gmres;

/// `gmres` for a preconditioner that varies, such as an inner solve. It keeps twice as many vectors.
inline constexpr detail::solver<detail::fgmres_method> fgmres;

/// `gmres` with its basis stored in `float`, `half` or `bfloat16` (Aliaga and others, 2023). A cycle then
/// gains at most the digits of that type, and the restarts bring the rest.
template <storable Storage>
inline constexpr detail::solver<detail::gmres_storing<Storage>::template method> compressed_gmres;

}  // namespace lacuna::inline LACUNA_ABI
