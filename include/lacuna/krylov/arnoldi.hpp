// Arnoldi's process by classical Gram-Schmidt, with one reading of the basis an iteration and not two.
//
// Of a new vector w, the large parts along the basis V are those along its last few vectors. Only these are
// subtracted at once, which leaves the draft u = V t + beta v. The next product takes u in place of v, and
// the pass that projects its result on V also subtracts V t, which gives v. So A M^-1 V T = V H for a
// triangle T, whose columns span what V spans. The iterates are those of GMRES as long as T is well
// conditioned, and that decides how much is put off.
#pragma once

#include <limits>
#include <vector>

#include <lacuna/krylov/basis.hpp>
#include <lacuna/krylov/method.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

template <class System, storable Stored>
class arnoldi {
  using T = typename System::value_type;
  using real_type = real_t<T>;
  using vec = typename System::vec;

 public:
  /// With `defers` false, each draft is a multiple of its v.
  arnoldi(System& s, std::size_t length, bool defers)
      : s_(&s),
        basis_(s, length),
        length_(length),
        triangle_((length + 1) * (length + 2) / 2),
        growth_(length + 1),
        h_(length + 1),
        sums_(length + 1),
        most_growth_(!defers || sixteen_bit<Stored>            ? 0
                     : sizeof(real_t<Stored>) < sizeof(double) ? 16
                                                               : 1024) {
    s.partial().reserve(length + 1);
  }

  /// Starts from r, whose norm is `norm`. Returns M^-1 of the first draft, in `z`.
  vec start(vec r, const real_type& norm, vec z) {
    j_ = 0;
    deferred_ = 0;
    column(0)[0] = T(1);
    growth_[0] = 1;
    s_->assign(basis_.draft(0), T(real_type(1) / norm), r);
    s_->copy(z, s_->precondition(basis_.draft(0), z));
    return z;
  }

  /// Where w = A M^-1 u goes, and the work on each chunk of it: to finish v, and to project w on V.
  [[nodiscard]] vec w() const { return basis_.draft(j_ + 1); }
  void finish_chunk(std::size_t part, index_range chunk) {
    const T* const t = column(j_);
    basis_.subtract_and_project({0, deferred_}, t, basis_.draft(j_), w(), part, chunk);
    basis_.keep(j_, T(1) / t[j_], chunk);
    project({deferred_, j_ + 1}, part, chunk);
  }

  /// A new column of H: down to its diagonal, the element below, and its norm.
  struct new_column {
    std::span<const T> h;
    real_type below;
    real_type length;
  };

  /// Turns w into the next draft, and starts on its M^-1 in `z`, which `preconditioned` completes.
  new_column advance(vec z) {
    const vec u = w();
    const std::size_t count = j_ + 1;
    const real_type length = finish_sums();
    std::copy_n(sums_.begin(), count, h_.begin());
    real_type size = length;
    if (share_left(size) < 1.0 / 1024) {
      // So much of w cancels that what is left would not be orthogonal, and the projection is repeated.
      s_->pass([&](std::size_t part, index_range chunk) {
        basis_.subtract({0, count}, h_.data(), u, chunk);
        project({0, count}, part, chunk);
      });
      size = finish_sums();
      for (std::size_t k = 0; k < count; ++k) h_[k] += sums_[k];
    }

    const T shrink = unusable(size) ? T(1) : T(real_type(1) / size);
    const real_type put_off = choose_deferred(size, shrink);
    const auto work = [&](std::size_t, index_range chunk) {
      basis_.subtract({deferred_, count}, sums_.data(), u, chunk);
      for_each_lanes<T>(chunk, [=](auto i) { u[i] = shrink * u[i]; });
    };
    next_ = s_->change_chunks(work, u, z, System::with::norm, count < length_);
    z_ = z;
    const real_type norm = next_->norm();
    const real_type beta = deferred_ == 0 ? norm : square_root(std::max(norm * norm - put_off, real_type(0)));
    column(count)[count] = beta;
    growth_[count] /= convert<double>(beta);
    ++j_;
    return {std::span(h_).first(count), beta * size, length};
  }

  /// Apart from the draft, which the product's own pass changes.
  vec preconditioned() {
    s_->copy(z_, next_->z());
    return z_;
  }

  /// x = the drafts times y, which is V T y.
  void combine(std::span<const T> y, vec x) {
    std::ranges::fill(sums_, T(0));
    for (std::size_t j = 0; j < y.size(); ++j) {
      for (std::size_t k = 0; k <= j; ++k) sums_[k] -= column(j)[k] * y[j];
    }
    s_->pass([&](std::size_t, index_range chunk) {
      std::fill_n(x.data + chunk.first, chunk.size(), T(0));
      basis_.subtract({0, y.size()}, sums_.data(), x, chunk);
    });
  }

 private:
  T* column(std::size_t j) { return triangle_.data() + j * (j + 1) / 2; }

  void project(index_range some, std::size_t part, index_range chunk) {
    basis_.project(some, w(), part, chunk);
    s_->partial().add(part, j_ + 1, chunk, w().data, w().data);
  }

  // Leaves V^H w in `sums_`, and returns the norm of w.
  real_type finish_sums() {
    s_->partial().finish(std::span(sums_).first(j_ + 2));
    return s_->norm(w(), sums_[j_ + 1]);
  }

  [[nodiscard]] double share_along(std::size_t k, const real_type& size) const {
    return convert<double>(magnitude(sums_[k]) / size);
  }

  // The share of ||w||^2 that is orthogonal to V.
  [[nodiscard]] double share_left(const real_type& size) const {
    double left = 1;
    for (std::size_t k = 0; k <= j_; ++k) left -= share_along(k, size) * share_along(k, size);
    return left;
  }

  // Puts off as many of the first vectors as keep ||t|| below beta, so that Pythagoras gives beta well, and
  // the 1-norm of the new column of T^-1 below a bound. Writes them to T, and returns ||t||^2.
  real_type choose_deferred(const real_type& size, const T& shrink) {
    T* const t = column(j_ + 1);
    std::fill_n(t, j_ + 1, T(0));
    const double left = share_left(size);
    double growth = 1;
    real_type square(0);
    for (deferred_ = 0; deferred_ <= j_; ++deferred_) {
      const double share = share_along(deferred_, size);
      const double grown = growth + share * growth_[deferred_];
      if (!(convert<double>(square) + share * share < left && grown < most_growth_ * std::sqrt(left))) break;
      growth = grown;
      t[deferred_] = shrink * sums_[deferred_];
      square += magnitude(t[deferred_]) * magnitude(t[deferred_]);
    }
    growth_[j_ + 1] = growth;
    return square;
  }

  System* s_;
  krylov_basis<T, Stored, typename System::space_type> basis_;
  std::size_t length_;
  std::vector<T> triangle_;
  std::vector<double> growth_;  // a bound on the 1-norm of each column of T^-1
  std::vector<T> h_;
  std::vector<T> sums_;
  double most_growth_;
  std::size_t j_ = 0;         // the vector whose draft is under way
  std::size_t deferred_ = 0;  // the first vectors, which it still has parts of
  std::optional<typename System::changed> next_;
  vec z_{};
};

}  // namespace lacuna::inline LACUNA_ABI::detail
