// Arnoldi's process by classical Gram-Schmidt, with little more than one reading of the basis an iteration.
//
// Of a new vector w, the large parts along the basis are those along its last few vectors, and only these are
// subtracted. So the stored vectors are U = V T, for an orthonormal V that is never formed and a triangle T.
// V^H w is T^-H U^H w, and A M^-1 U = V H. The iterates are those of GMRES as long as T is well conditioned,
// which decides how much of w may stay.
#pragma once

#include <optional>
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
  /// With `orthogonal`, T is diagonal.
  arnoldi(System& s, std::size_t length, bool orthogonal)
      : s_(&s),
        basis_(s, length),
        length_(length),
        triangle_((length + 1) * (length + 2) / 2),
        h_(length + 1),
        along_v_(length + 1),
        along_u_(length + 1),
        // Rounding errors grow with T's condition, and fewer bits than double's have none to spare. In cache,
        // a second reading of the basis costs no more than the work on T.
        leaves_parts_(!orthogonal && sizeof(real_t<Stored>) >= sizeof(double) &&
                      s.home().global_size() >= 20'000) {
    s.partial().reserve(length + 1);
  }

  /// From now on, keeps the basis orthogonal to within rounding (Daniel, Gragg, Kaufman and Stewart, 1976).
  void take_care() {
    leaves_parts_ = false;
    least_share_left_ = 0.5;
  }

  /// Starts from r, whose norm is `norm`. Returns M^-1 of the first vector, for which it may use `z`.
  vec start(vec r, const real_type& norm, vec z) {
    count_ = 1;
    column(0)[0] = T(1);
    const vec u = basis_.draft(0);
    s_->copy(u, r);
    s_->pass([&](std::size_t, index_range chunk) { basis_.keep(0, T(real_type(1) / norm), chunk); });
    return s_->precondition(u, z);
  }

  /// Where w = A M^-1 u goes, and the work on each finished chunk of it.
  [[nodiscard]] vec w() const { return basis_.draft(count_); }
  void project(std::size_t part, index_range chunk) {
    basis_.project({0, count_}, w(), part, chunk);
    s_->partial().add(part, count_, chunk, w().data, w().data);
  }

  /// A new column of H: down to its diagonal, the element below, and its norm.
  struct new_column {
    std::span<const T> h;
    real_type below;
    real_type length;
  };

  /// Turns w into the next vector, and starts on its M^-1 in `z`, which `preconditioned` completes.
  new_column advance(vec z) {
    const vec u = w();
    const std::span<T> h(h_.data(), count_);
    std::ranges::fill(h, T(0));
    const real_type length = measure();
    real_type size = length;
    if (share_left_ < least_share_left_) {
      // So much of w cancels that what is left would not be orthogonal, and the projection is repeated.
      s_->pass([&](std::size_t part, index_range chunk) {
        basis_.subtract({0, count_}, along_u_.data(), u, chunk);
        project(part, chunk);
      });
      size = measure();
    }

    const std::size_t left_in = choose_left_in();
    const bool is_kept = count_ < length_;
    const auto work = [&](std::size_t, index_range chunk) {
      basis_.subtract({left_in, count_}, along_u_.data(), u, chunk);
      basis_.keep(count_, shrink_, chunk);
    };
    next_ = s_->change_chunks(work, u, z, System::with::norm, is_kept);
    real_type beta = next_->norm();
    T* const t = column(count_);
    if (left_in != 0) beta = square_root(std::max(beta * beta - square_of({t, left_in}), real_type(0)));
    t[count_++] = beta;
    return {h, beta * size, length};
  }

  vec preconditioned() { return next_->z(); }

  /// x = -U y.
  void combine_negated(std::span<const T> y, vec x) {
    s_->pass([&](std::size_t, index_range chunk) {
      std::fill_n(x.data + chunk.first, chunk.size(), T(0));
      basis_.subtract({0, y.size()}, y.data(), x, chunk);
    });
  }

 private:
  T* column(std::size_t j) { return triangle_.data() + j * (j + 1) / 2; }

  static real_type square_of(std::span<const T> some) {
    return real(dot_over<T>({0, some.size()}, some.data(), some.data()));
  }

  // Completes the projection: finds w's coordinates in V, which it adds to h, and in U. Returns the norm of
  // w.
  real_type measure() {
    s_->partial().finish(std::span(along_v_).first(count_ + 1));
    const real_type size = s_->norm(w(), along_v_[count_]);
    shrink_ = unusable(size) ? T(1) : T(real_type(1) / size);
    for (std::size_t k = 0; k < count_; ++k) {
      const T known = leaves_parts_ ? dot_over<T>({0, k}, column(k), along_v_.data()) : T(0);
      along_u_[k] = along_v_[k] = (along_v_[k] - known) / column(k)[k];
      h_[k] += along_v_[k];
    }
    for (std::size_t k = count_; k-- > 0;) {
      along_u_[k] = along_u_[k] / column(k)[k];
      if (leaves_parts_) add_column(k, k, -along_u_[k], along_u_.data());
      along_v_[k] = shrink_ * along_v_[k];
    }
    share_left_ = 1 - convert<double>(square_of({along_v_.data(), count_}));
    return size;
  }

  void add_column(std::size_t k, std::size_t rows, const T& factor, T* to) {
    for_each_lanes<T>({0, rows}, [factor, from = vector_ref{column(k)}, sum = vector_ref{to}](auto i) {
      sum[i] += factor * from[i];
    });
  }

  // How many of the first vectors w keeps its parts along, which become the new column t of T: all but two,
  // or none. They must not dwarf the orthogonal rest, neither in V, where Pythagoras is to give its norm, nor
  // in U, where they are the new column of T^-1. Subtracting only some more would let them grow again at
  // once.
  std::size_t choose_left_in() {
    T* const t = column(count_);
    const std::size_t left_in = leaves_parts_ && count_ > 2 ? count_ - 2 : 0;
    std::fill_n(t, count_, T(0));
    real_type in_u(0);
    for (std::size_t k = 0; k < left_in; ++k) {
      const T part = shrink_ * along_u_[k];
      add_column(k, k + 1, part, t);
      in_u += real(conjugate(part) * part * column(k)[k] * column(k)[k]);
    }
    if (convert<double>(square_of({t, left_in})) < 16 * share_left_ &&
        convert<double>(in_u) < 64 * share_left_)
      return left_in;
    std::fill_n(t, count_, T(0));
    return 0;
  }

  System* s_;
  krylov_basis<T, Stored, typename System::space_type> basis_;
  std::size_t length_;
  std::vector<T> triangle_;
  std::vector<T> h_;
  std::vector<T> along_v_;  // of w / ||w||
  std::vector<T> along_u_;
  bool leaves_parts_;
  double least_share_left_ = 1.0 / 1024;
  std::size_t count_ = 0;
  T shrink_ = T(1);        // 1 / ||w||
  double share_left_ = 0;  // of ||w||^2, that is orthogonal to V
  std::optional<typename System::changed> next_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
