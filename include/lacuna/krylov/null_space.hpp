// The vectors that a singular matrix maps to zero.
#pragma once

#include <any>
#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include <lacuna/core/vector_passes.hpp>

namespace lacuna::inline LACUNA_ABI {

/// Independent vectors v with A v = 0, which a solver keeps out of x. Copies share them.
class null_space {
 public:
  /// No vectors.
  null_space() = default;

  /// The vector of ones, as for a Laplacian with Neumann conditions all round.
  static null_space constants() {
    null_space made;
    made.dimension_ = 1;
    return made;
  }

  /// Copies one vector or several. They need not be orthogonal.
  template <any_vector V>
  explicit null_space(const V& vector) : null_space(std::span(&vector, 1)) {}
  template <vector_list Vectors>
  explicit null_space(const Vectors& vectors) : dimension_(std::ranges::size(vectors)) {
    parts<element_t<std::ranges::range_value_t<Vectors>>> copies;
    for (const auto& v : vectors) copies.emplace_back(local_part(v).begin(), local_part(v).end());
    given_ = std::make_shared<const std::any>(std::move(copies));
  }

  [[nodiscard]] std::size_t dimension() const { return dimension_; }

  /// Collective: makes x orthogonal to the vectors. For a Hermitian A, that makes a right-hand side
  /// consistent.
  template <any_vector X>
    requires output_vector_of<X, element_t<X>>
  void remove_from(X&& x) const;

  /// Copies this process's part of vector `k`. Throws if it has another length or number type.
  template <number T>
  void copy_to(std::size_t k, std::span<T> to) const {
    if (!given_) return void(std::ranges::fill(to, T(1)));
    const auto* const vectors = std::any_cast<parts<T>>(given_.get());
    if (vectors == nullptr)
      detail::fail<argument_error>("the null space's vectors have another number type than x");
    serial_space(to.size(), 1).require_same({(*vectors)[k].size(), 1}, "a vector of the null space", "x");
    std::ranges::copy((*vectors)[k], to.begin());
  }

 private:
  template <class T>
  using parts = std::vector<std::vector<T>>;

  std::size_t dimension_ = 0;
  std::shared_ptr<const std::any> given_;
};

namespace detail {

/// Projects a null space out of vectors, with one reduction for all its dimensions.
template <number T, space Space>
class null_projector {
  using vec = vector_ref<T>;

 public:
  /// Local. The collective `orthonormalise` must follow.
  null_projector(const null_space& given, const Space& home, workspace::lease& memory)
      : passes_(home, memory), inners_(given.dimension()), along_(given.dimension()) {
    passes_.partial().reserve(given.dimension());
    for (std::size_t k = 0; k < given.dimension(); ++k) {
      inners_[k].x = passes_.new_vector();
      given.copy_to(k, std::span(inners_[k].x.data, home.size()));
    }
  }

  void orthonormalise() {
    for (std::size_t k = 0; k < inners_.size(); ++k) {
      const vec v = inners_[k].x;
      const real_t<T> length = passes_.norm(v);
      remove(v, k);
      remove(v, k);
      const real_t<T> left = passes_.norm(v);
      if (!(real_t<T>(100) * std::numeric_limits<real_t<T>>::epsilon() * length < left))
        fail<argument_error>("vector ", k, " of the null space is 0, not finite, or depends on those before");
      passes_.assign(v, T(real_t<T>(1) / left), v);
    }
  }

  void remove(vec x) { remove(x, inners_.size()); }

 private:
  void remove(vec x, std::size_t count) {
    if (count == 0) return;
    for (inner<T>& each : inners_) each.y = x;
    passes_.pass({}, std::span(inners_).first(count));
    passes_.partial().finish(std::span(along_).first(count));
    for (std::size_t k = 0; k < count; ++k) passes_.add(x, -along_[k], inners_[k].x);
  }

  vector_passes<T, Space> passes_;
  std::vector<inner<T>> inners_;
  std::vector<T> along_;
};

}  // namespace detail

template <any_vector X>
  requires output_vector_of<X, element_t<X>>
void null_space::remove_from(X&& x) const {
  const auto& home = space_of(x);
  workspace memory;
  workspace::lease lease(memory);
  std::optional<detail::null_projector<element_t<X>, std::remove_cvref_t<decltype(home)>>> projector;
  home.agree([&] { projector.emplace(*this, home, lease); });
  projector->orthonormalise();
  projector->remove({local_part(x).data()});
}

}  // namespace lacuna::inline LACUNA_ABI
