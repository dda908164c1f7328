// All that a Krylov method sees: an operator, a preconditioner and a reduction, with the vector work
// and the inner products fused into each pass over memory.
#pragma once

#include <algorithm>
#include <array>
#include <coroutine>
#include <optional>
#include <span>
#include <vector>

#include <lacuna/core/vector_passes.hpp>
#include <lacuna/krylov/erased_operator.hpp>
#include <lacuna/krylov/null_space.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// The system of one right-hand side. Its own passes are those of A's range.
template <number T, space Space>
class krylov_system : public vector_passes<T, Space> {
  using passes = vector_passes<T, Space>;

 public:
  using space_type = Space;
  using real_type = real_t<T>;
  using vec = vector_ref<T>;

  /// `null` may be null.
  krylov_system(const operator_ref<T, Space>& a, const preconditioner_ref<T>& m,
                null_projector<T, Space>* null, workspace::lease& memory, std::size_t scratch_vectors)
      : passes(a.range, memory),
        domain_(a.domain, memory),
        a_(&a),
        m_(m),
        null_(null),
        scratch_(scratch_vectors) {
    for (vec& each : scratch_) each = this->new_vector();
  }

  [[nodiscard]] passes& domain() { return domain_; }
  [[nodiscard]] const operator_ref<T, Space>& a() const { return *a_; }
  [[nodiscard]] vec scratch(std::size_t k) const { return scratch_[k]; }

  /// Products are with A times this power of two.
  [[nodiscard]] const T& gain() const { return gain_; }
  void set_gain(const T& gain) { gain_ = gain; }

  /// `co_await multiply(x, y, inners...)` sets y = A x, and gives the inner products, which may involve the
  /// new y. The method waits there for those of the other right-hand sides, so that all share a pass over A.
  template <std::same_as<inner<T>>... Inners>
  [[nodiscard]] auto multiply(vec x, vec y, Inners... inners) {
    struct awaited : std::suspend_always {
      krylov_system* s;
      auto await_resume() const { return s->template sums<sizeof...(Inners)>(); }
    };
    want(x, y, {}, std::array<inner<T>, sizeof...(Inners)>{inners...});
    return awaited{{}, this};
  }

  /// The same, but the sum stays in flight until `await_sums`.
  [[nodiscard]] auto start_multiply(vec x, vec y, inner<T> one) {
    struct awaited : std::suspend_always {
      krylov_system* s;
      void await_resume() const { s->partial().start(1); }
    };
    want(x, y, {}, {&one, 1});
    return awaited{{}, this};
  }

  /// The same, with `work` on each finished chunk of y.
  [[nodiscard]] std::suspend_always multiply_and(vec x, vec y, chunk_hook work) {
    want(x, y, work, {});
    return {};
  }

  /// For the loop that runs the method: the product that it waits for, and what goes with each chunk.
  [[nodiscard]] product<T> wanted() const { return product_of(x_, y_); }
  void finish_chunk(std::size_t part, index_range chunk) {
    if (work_) work_(part, chunk);
    this->take(std::span(inners_).first(inner_count_), part, chunk);
  }

  /// y = A^H x.
  void multiply_adjoint(vec x, vec y) const { a_->apply_adjoint(product_of(x, y)); }

  /// A null space counts as a preconditioner, since it is projected out of each z.
  [[nodiscard]] bool is_preconditioned() const { return m_.apply != nullptr || null_ != nullptr; }
  void remove_null_space(vec x) const {
    if (null_ != nullptr) null_->remove(x);
  }

  /// M^-1 r: in `z`, or `r` itself if there is no preconditioner.
  [[nodiscard]] vec precondition(vec r, vec z) {
    if (!is_preconditioned()) return r;
    a_->guard(a_->domain, z.data,
              [&] { m_.apply != nullptr ? m_.apply(m_.object, all_of(r), all_of(z)) : domain_.copy(z, r); });
    remove_null_space(z);
    return z;
  }
  [[nodiscard]] vec precondition_adjoint(vec r, vec z) const {
    if (m_.apply == nullptr) return r;
    a_->guard(a_->domain, z.data, [&] { m_.apply_transposed(m_.object, all_of(r), all_of(z), true); });
    return z;
  }

  /// A vector r that has just changed. What has not come out of the same pass is computed on demand, so that
  /// a costly preconditioner is not applied to a residual that is small enough already.
  class changed {
   public:
    changed(krylov_system& s, vec r, vec z) : s_(&s), r_(r), z_(z) {}

    [[nodiscard]] real_type norm() const { return s_->norm(r_, square_); }

    /// M^-1 r, and its inner product with r.
    vec z() {
      if (!std::exchange(has_z_, true)) z_ = s_->precondition(r_, z_);
      return z_;
    }
    real_type rho() {
      if (!rho_) rho_ = z().data == r_.data ? square_ : s_->dot(r_, z_);
      return real(*rho_);
    }

   private:
    friend krylov_system;
    krylov_system* s_;
    vec r_;
    vec z_;
    T square_ = T(0);
    std::optional<T> rho_;
    bool has_z_ = false;
  };

  /// The sums that are sure to be asked of it.
  enum class with : std::uint8_t { nothing, norm, norm_and_rho };

  /// Runs `step(i)`, which changes r and may read z, inside the sweeps of z = M^-1 r if M allows it.
  template <class Step>
  changed change(const Step& step, vec r, vec z, with sums) {
    return change_chunks(on_chunks<T>(step), r, z, sums);
  }
  changed change_chunks(chunk_hook work, vec r, vec z, with wanted, bool may_fuse = true) {
    const auto before = [this, work, r, wanted](std::size_t part, index_range chunk) {
      work(part, chunk);
      if (wanted != with::nothing) this->partial().add(part, 0, chunk, r.data, r.data);
    };
    const auto after = [this, r, z](std::size_t part, index_range chunk) {
      this->partial().add(part, 1, chunk, r.data, z.data);
    };
    const fused_work both{before, wanted == with::norm_and_rho ? after : chunk_hook(),
                          this->home().threads()};
    changed out(*this, r, z);
    out.has_z_ = may_fuse && null_ == nullptr && m_.apply_fused != nullptr;
    bool is_fused = false;
    if (out.has_z_)
      a_->guard(a_->domain, z.data, [&] { is_fused = m_.apply_fused(m_.object, r.data, z.data, both); });
    if (!is_fused) this->pass(before);
    // M may decline on some ranks only, and all must take the same sums.
    if (out.has_z_ && !is_fused) {
      (void)precondition(r, z);
      if (both.after) this->pass(after);
    }
    std::array<T, 2> sums{};
    const bool has_rho = out.has_z_ && both.after;
    if (wanted != with::nothing) this->partial().finish(std::span(sums).first(has_rho ? 2 : 1));
    out.square_ = sums[0];
    if (has_rho) out.rho_ = sums[1];
    return out;
  }

  /// `change` with both sums, which run behind the second half of a split preconditioner. It overwrites
  /// `spare`.
  template <class Step>
  changed change_hiding_sums(const Step& step, vec r, vec z, vec spare) {
    const auto work = on_chunks<T>(step);
    if (m_.apply_first_half == nullptr || null_ != nullptr)
      return change_chunks(work, r, z, with::norm_and_rho);
    this->pass(work);
    a_->guard(a_->domain, z.data,
              [&] { m_.apply_first_half(m_.object, all_of(r), all_of(z), all_of(spare)); });
    this->pass({}, std::array{inner{r, r}, inner{z, spare}});
    this->partial().start(2);
    a_->guard(a_->domain, z.data, [&] { m_.apply_second_half(m_.object, all_of(z)); });
    const auto sums = this->template await_sums<2>();
    changed out(*this, r, z);
    out.square_ = sums[0];
    out.rho_ = sums[1];
    out.has_z_ = true;
    return out;
  }

  /// Room for the state of the method's coroutine, which each cycle uses again.
  void* frame(std::size_t bytes) {
    frame_.resize(bytes);
    return frame_.data();
  }

 private:
  [[nodiscard]] product<T> product_of(vec x, vec y) const {
    return product<T>(gain_, x.data, T(0), nullptr, y.data).reproducibly(a_->range.is_exact());
  }

  void want(vec x, vec y, chunk_hook work, std::span<const inner<T>> inners) {
    x_ = x;
    y_ = y;
    work_ = work;
    inner_count_ = inners.size();
    std::ranges::copy(inners, inners_.begin());
  }

  [[nodiscard]] std::span<T> all_of(vec v) const { return {v.data, domain_.size()}; }

  passes domain_;
  const operator_ref<T, Space>* a_;
  preconditioner_ref<T> m_;
  null_projector<T, Space>* null_;
  std::vector<vec> scratch_;
  buffer<std::byte> frame_;
  T gain_ = T(1);
  vec x_{};
  vec y_{};
  chunk_hook work_;
  std::array<inner<T>, passes::most_inners> inners_{};
  std::size_t inner_count_ = 0;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
