// The members by which a matrix makes vectors that suit it.
#pragma once

#include <lacuna/core/linear_operator.hpp>

namespace lacuna::inline LACUNA_ABI {

/// The base of an operator `Self` whose vectors are `Vector`s.
template <class Self, class Vector>
class vector_maker {
  using T = typename Vector::value_type;

 public:
  /// Vectors to multiply and to receive products. For a square matrix, `make_vector` serves as both.
  [[nodiscard]] Vector make_domain_vector(const T& value = T(0)) const {
    return make(self().domain_space(), value);
  }
  [[nodiscard]] Vector make_range_vector(const T& value = T(0)) const {
    return make(self().range_space(), value);
  }
  [[nodiscard]] Vector make_vector(const T& value = T(0)) const {
    detail::require_square(self(), "make_vector, unlike make_domain_vector and make_range_vector,");
    return make_range_vector(value);
  }

 private:
  [[nodiscard]] const Self& self() const { return static_cast<const Self&>(*this); }

  template <space Space>
  static Vector make(const Space& home, const T& value) {
    if constexpr (across_ranks<Space>) {
      return Vector(home, value);
    } else {
      return Vector(home.size(), value);
    }
  }
};

}  // namespace lacuna::inline LACUNA_ABI
