// The three methods as textbooks give them, in the widest precision and with no care for speed.
#pragma once

#include <functional>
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

/// As generalised conjugate residuals, which minimise over the same spaces with no Hessenberg matrix.
inline history gmres(const problem& s, std::size_t restart) {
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
