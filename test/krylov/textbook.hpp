// The methods as textbooks give them, in the widest precision and with no care for speed.
#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "support/systems.hpp"

namespace textbook {

using scalar = support::wide;
using vector = support::wide_vector;
using map = std::function<vector(const vector&)>;

/// The iterate and the norm of its residual, after each iteration from the 0th on.
struct history {
  std::vector<vector> x;
  std::vector<long double> residual;
};

inline scalar dot(const vector& x, const vector& y) {
  scalar sum = 0;
  for (std::size_t i = 0; i < x.size(); ++i) sum += std::conj(x[i]) * y[i];
  return sum;
}

inline long double norm(const vector& x) {
  return std::sqrt(dot(x, x).real());
}

/// x + alpha y.
inline vector plus(vector x, scalar alpha, const vector& y) {
  for (std::size_t i = 0; i < x.size(); ++i) x[i] += alpha * y[i];
  return x;
}

/// A x = b with the preconditioner M^-1.
struct problem {
  map a;
  map inverse;
  vector b;
  vector guess;
  std::size_t iterations;
  map a_adjoint = {};
  map inverse_adjoint = {};

  [[nodiscard]] vector residual(const vector& x) const { return plus(b, -1, a(x)); }
  [[nodiscard]] history start() const { return {{guess}, {norm(residual(guess))}}; }
  void record(history& h, const vector& x) const {
    h.x.push_back(x);
    h.residual.push_back(norm(residual(x)));
  }
};

inline history cg(const problem& s) {
  history h = s.start();
  vector r = s.residual(s.guess);
  vector p = s.inverse(r);
  scalar rho = dot(r, p);
  while (h.x.size() <= s.iterations) {
    const vector q = s.a(p);
    const scalar alpha = rho / dot(p, q);
    s.record(h, plus(h.x.back(), alpha, p));
    r = plus(r, -alpha, q);
    const vector z = s.inverse(r);
    p = plus(z, dot(r, z) / rho, p);
    rho = dot(r, z);
  }
  return h;
}

inline history bicgstab(const problem& s) {
  history h = s.start();
  const vector shadow = s.residual(s.guess);
  vector r = shadow;
  vector p = r;
  while (h.x.size() <= s.iterations) {
    const scalar rho = dot(shadow, r);
    const vector y = s.inverse(p);
    const vector v = s.a(y);
    const scalar alpha = rho / dot(shadow, v);
    const vector half = plus(r, -alpha, v);
    const vector z = s.inverse(half);
    const vector t = s.a(z);
    const scalar omega = dot(t, half) / dot(t, t);
    s.record(h, plus(plus(h.x.back(), alpha, y), omega, z));
    r = plus(half, -omega, t);
    p = plus(r, dot(shadow, r) / rho * alpha / omega, plus(p, -omega, v));
  }
  return h;
}

inline history bicg(const problem& s) {
  history h = s.start();
  vector r = s.residual(s.guess);
  vector shadow = r;
  vector p = s.inverse(r);
  vector shadow_p = s.inverse_adjoint(shadow);
  while (h.x.size() <= s.iterations) {
    const scalar rho = dot(shadow, s.inverse(r));
    const scalar alpha = rho / dot(shadow_p, s.a(p));
    s.record(h, plus(h.x.back(), alpha, p));
    r = plus(r, -alpha, s.a(p));
    shadow = plus(shadow, -std::conj(alpha), s.a_adjoint(shadow_p));
    const scalar beta = dot(shadow, s.inverse(r)) / rho;
    p = plus(s.inverse(r), beta, p);
    shadow_p = plus(s.inverse_adjoint(shadow), std::conj(beta), shadow_p);
  }
  return h;
}

/// As conjugate gradients on the normal equations, which have the same iterates.
inline history lsqr(const problem& s) {
  history h = cg({[&](const vector& x) { return s.a_adjoint(s.a(x)); },
                  [&](const vector& r) { return s.inverse(s.inverse_adjoint(r)); }, s.a_adjoint(s.b), s.guess,
                  s.iterations});
  for (std::size_t k = 0; k < h.x.size(); ++k) h.residual[k] = norm(s.residual(h.x[k]));
  return h;
}

/// From the three-term recurrence of the polynomials T_k, which weighs each iterate with T_k(centre /
/// radius).
inline history chebyshev(const problem& s, long double low, long double high) {
  const long double centre = (high + low) / 2;
  const long double at = centre / ((high - low) / 2);
  const auto stepped = [&](const vector& x) { return plus(x, 1 / centre, s.inverse(s.residual(x))); };
  history h = s.start();
  s.record(h, stepped(s.guess));
  for (long double before = 1, now = at; h.x.size() <= s.iterations;) {
    const long double next = 2 * at * now - before;
    const vector weighed = plus(vector(s.guess.size()), 2 * at * now / next, stepped(h.x.back()));
    s.record(h, plus(weighed, -before / next, h.x[h.x.size() - 2]));
    before = std::exchange(now, next);
  }
  return h;
}

inline history refine(const problem& s) {
  history h = s.start();
  while (h.x.size() <= s.iterations) s.record(h, plus(h.x.back(), 1, s.inverse(s.residual(h.x.back()))));
  return h;
}

/// As generalised conjugate residuals, which minimise over the same spaces with no Hessenberg matrix. In the
/// norm of M^-1 and without restarts, that is MINRES.
inline history gmres(const problem& s, std::size_t restart, bool weighted = false) {
  const auto dot = [&](const vector& x, const vector& y) {
    return textbook::dot(x, weighted ? s.inverse(y) : y);
  };
  history h = s.start();
  std::vector<std::pair<vector, vector>> directions;  // p and A p, the latter orthogonal to each other
  while (h.x.size() <= s.iterations) {
    if (directions.size() == restart) directions.clear();
    const vector r = s.residual(h.x.back());
    vector p = s.inverse(r);
    vector q = s.a(p);
    for (const auto& [old_p, old_q] : directions) {
      const scalar along = dot(old_q, q) / dot(old_q, old_q);
      p = plus(p, -along, old_p);
      q = plus(q, -along, old_q);
    }
    s.record(h, plus(h.x.back(), dot(q, r) / dot(q, q), p));
    directions.emplace_back(p, q);
  }
  return h;
}

}  // namespace textbook
