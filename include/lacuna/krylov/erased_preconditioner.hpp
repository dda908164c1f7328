// What a preconditioner is, and one with its type erased.
#pragma once

#include <memory>
#include <span>
#include <utility>

#include <lacuna/core/erasure.hpp>
#include <lacuna/core/linear_operator.hpp>
#include <lacuna/core/vector_kernels.hpp>

namespace lacuna::inline LACUNA_ABI {

/// `m.apply(r, z)` sets z to an approximate solution of A z = r. Solvers pass spans of the local elements.
///
/// `apply_transposed`, `apply_fused` and the pair `apply_first_half` and `apply_second_half` are optional,
/// and are as in `factored_preconditioner`.
template <class M, class T>
concept preconditioner = requires(const M& m, std::span<const T> r, std::span<T> z) { m.apply(r, z); };

/// The preconditioner that does nothing. Solvers skip it altogether.
struct identity {
  template <any_vector R, output_vector_of<element_t<R>> Z>
  static void apply(const R& r, Z&& z) {
    axpby(element_t<R>(1), r, element_t<R>(0), z);
  }
};

namespace detail {

/// The optional members that a solve may call. The others are not compiled.
struct solver_needs {
  bool adjoint = false;
  bool halves = false;
  bool several = false;
};

template <class M, class T>
concept transposable_preconditioner =
    requires(const M& m, std::span<const T> r, std::span<T> z) { m.apply_transposed(r, z, true); };

/// Refers to a preconditioner. A member that it lacks is null, and for the identity all are.
template <number T>
struct preconditioner_ref {
  using in = std::span<const T>;
  using out = std::span<T>;

  const void* object = nullptr;
  void (*apply)(const void*, in, out) = nullptr;
  void (*apply_transposed)(const void*, in, out, bool conjugated) = nullptr;
  bool (*apply_fused)(const void*, const T*, T*, const fused_work&) = nullptr;
  void (*apply_first_half)(const void*, in, out, out) = nullptr;
  void (*apply_second_half)(const void*, out) = nullptr;

  [[nodiscard]] bool lacks_adjoint() const { return apply != nullptr && apply_transposed == nullptr; }

  template <solver_needs Needs, preconditioner<T> M>
  static preconditioner_ref to(const M& m) {
    using self = const M*;
    preconditioner_ref ref{&m};
    if constexpr (!std::same_as<M, identity>)
      ref.apply = [](const void* at, in r, out z) { static_cast<self>(at)->apply(r, z); };
    if constexpr (Needs.adjoint && transposable_preconditioner<M, T>)
      ref.apply_transposed = [](const void* at, in r, out z, bool conjugated) {
        static_cast<self>(at)->apply_transposed(r, z, conjugated);
      };
    if constexpr (requires(T* z) { m.apply_fused(z, z, fused_work{}); }) {
      ref.apply_fused = [](const void* at, const T* r, T* z, const fused_work& work) {
        return static_cast<self>(at)->apply_fused(r, z, work);
      };
    }
    if constexpr (Needs.halves && requires(out z) { m.apply_first_half(in(), z, z); }) {
      ref.apply_first_half = [](const void* at, in r, out z, out w) {
        static_cast<self>(at)->apply_first_half(r, z, w);
      };
      ref.apply_second_half = [](const void* at, out z) { static_cast<self>(at)->apply_second_half(z); };
    }
    return ref;
  }
};

/// Owns a preconditioner of any type. Copies share it, and an empty one stands for none.
template <number T>
class any_preconditioner {
 public:
  any_preconditioner() = default;

  template <preconditioner<T> M>
  explicit any_preconditioner(M m) : any_preconditioner(new M(std::move(m)), std::type_identity<M>{}) {}

  [[nodiscard]] const preconditioner_ref<T>& ref() const { return ref_; }

  void apply(std::span<const T> r, std::span<T> z) const {
    ref_.apply == nullptr ? void(std::ranges::copy(r, z.begin())) : ref_.apply(ref_.object, r, z);
  }

  /// Unless it `lacks_adjoint()`.
  void apply_transposed(std::span<const T> r, std::span<T> z, bool conjugated) const {
    ref_.apply == nullptr ? apply(r, z) : ref_.apply_transposed(ref_.object, r, z, conjugated);
  }

 protected:
  /// Takes over an object that `new` made, and applies it as an `Applied`.
  template <class M, preconditioner<T> Applied>
  any_preconditioner(M* made, std::type_identity<Applied> /*as*/)
      : owned_(share_erased(made)),
        ref_(preconditioner_ref<T>::template to<solver_needs{.adjoint = true, .halves = true}, Applied>(
            *made)) {}

  [[nodiscard]] void* object() const { return owned_.get(); }

 private:
  std::shared_ptr<void> owned_;
  preconditioner_ref<T> ref_;
};

}  // namespace detail
}  // namespace lacuna::inline LACUNA_ABI
