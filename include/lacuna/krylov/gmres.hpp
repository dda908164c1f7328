// Restarted GMRES (Saad and Schultz, 1986), preconditioned from the right.
#pragma once

#include <vector>

#include <lacuna/krylov/iterate.hpp>
#include <lacuna/krylov/least_squares.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

template <class System>
class gmres_method {
  using T = typename System::value_type;
  using real_type = real_t<T>;
  using vec = typename System::vec;

 public:
  static constexpr const char* name = "gmres";

  gmres_method(System& s, const solve_options& options)
      : length_(std::max<std::size_t>(
            1, std::min({options.restart, options.max_iterations, s.home().global_size()}))),
        small_(checked(length_, s.home().size())),
        z_(s.new_vector()),
        basis_(1),
        inners_(length_ + 1),
        h_(length_ + 1),
        again_(length_ + 1) {
    for (std::size_t j = 0; j < length_; ++j) basis_.push_back(s.new_vector());
    s.reserve_sums(length_ + 1);
  }

  cycle_end cycle(System& s, vec r, vec x, monitor<real_type>& watch) {
    basis_[0] = r;
    real_type norm = s.norm(r, s.dot(r, r));
    small_.reset(norm);
    std::optional<cycle_end> end;
    for (std::size_t j = 0; j < length_ && !end; ++j) {
      s.update([v = basis_[j], factor = T(real_type(1) / norm)](auto i) { v[i] = factor * v[i]; });
      const vec w = basis_[j + 1];
      s.multiply(s.precondition(basis_[j], z_), w, inners_with(w, j + 1), std::span(h_).first(j + 2));
      const real_type length = s.norm(w, h_[j + 1]);
      norm = orthogonalise(s, w, j + 1, length);
      if (!is_finite(norm)) {
        end = cycle_end::non_finite;
      } else if (small_.append(std::span(h_).first(j + 1), norm, length)) {
        end = watch.step(small_.residual());
      } else {
        end = cycle_end::breakdown;
      }
    }

    // x is 0, so this leaves -V y in it.
    subtract(s, x, small_.solve());
    s.update([x, z = s.precondition(x, z_)](auto i) { x[i] = T(-1) * z[i]; });
    return end.value_or(cycle_end::restart);
  }

 private:
  static std::size_t checked(std::size_t length, std::size_t size) {
    const auto vectors = static_cast<double>(length);
    require_memory(vectors * (static_cast<double>(size) + vectors / 2) * sizeof(T),
                   text("gmres with restart ", length));
    return length;
  }

  /// The inner products of the first `count` basis vectors with w, and then of w with itself.
  std::span<const inner<T>> inners_with(vec w, std::size_t count) {
    for (std::size_t k = 0; k < count; ++k) inners_[k] = {basis_[k], w};
    inners_[count] = {w, w};
    return std::span(inners_).first(count + 1);
  }

  // Classical Gram-Schmidt, which needs one reduction for all the coefficients. It is repeated when so
  // much of w has cancelled that what is left is not orthogonal. Returns the norm of what is left.
  real_type orthogonalise(System& s, vec w, std::size_t count, const real_type& length) {
    const real_type norm = subtract(s, w, std::span(h_).first(count));
    if (!(norm < length / real_type(32))) return norm;
    s.pass({}, inners_with(w, count), std::span(again_).first(count + 1));
    for (std::size_t k = 0; k < count; ++k) h_[k] += again_[k];
    return subtract(s, w, std::span(again_).first(count));
  }

  /// w -= V c, four basis vectors at a time. Returns the norm of the new w.
  real_type subtract(System& s, vec w, std::span<const T> c) const {
    const auto on_chunk = [&](index_range chunk) {
      std::size_t k = 0;
      for (; k + 4 <= c.size(); k += 4) {
        for_each_lanes<T>(chunk,
                          [w, a = std::array{c[k], c[k + 1], c[k + 2], c[k + 3]},
                           v = std::array{basis_[k], basis_[k + 1], basis_[k + 2], basis_[k + 3]}](auto i) {
                            w[i] -= a[0] * v[0][i] + a[1] * v[1][i] + a[2] * v[2][i] + a[3] * v[3][i];
                          });
      }
      for (; k < c.size(); ++k)
        for_each_lanes<T>(chunk, [w, a = c[k], v = basis_[k]](auto i) { w[i] -= a * v[i]; });
    };
    T square(0);
    s.pass(on_chunk, std::array{inner{w, w}}, {&square, 1});
    return s.norm(w, square);
  }

  std::size_t length_;
  hessenberg_least_squares<T> small_;
  vec z_;
  std::vector<vec> basis_;
  std::vector<inner<T>> inners_;
  std::vector<T> h_;
  std::vector<T> again_;
};

}  // namespace detail

/// `gmres(A, b, x, M, options)` solves a general square system. Its residual never rises, and it keeps
/// `options.restart` vectors. x holds the first guess. M and the options may be left out.
inline constexpr detail::solver<detail::gmres_method> gmres;

}  // namespace lacuna::inline LACUNA_ABI
