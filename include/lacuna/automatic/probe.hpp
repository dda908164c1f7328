// What two products can tell about an operator, wherever its entries are.
#pragma once

#include <limits>

#include <lacuna/core/linear_operator.hpp>
#include <lacuna/core/vector_passes.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Whether (x, A y) = (A x, y) to within rounding, for two scrambled vectors.
template <linear_operator A>
bool seems_hermitian(const A& a) {
  using T = value_t<A>;
  using real_type = real_t<T>;
  const auto& home = a.range_space();
  workspace memory;
  workspace::lease lease(memory);
  vector_passes<T, space_t<A>> s(home, lease);
  std::array<vector_ref<T>, 3> v{};
  home.agree([&] {
    for (auto& each : v) each = s.new_vector();
  });
  const auto [x, y, image] = v;
  for (std::size_t i = 0; i < home.size(); ++i) {
    const std::size_t place = home.first() + i + 1;
    const std::size_t scrambled = place * place * 0x9e37'79b9'7f4a'7c15;
    x.data[i] = convert<T>(static_cast<double>(scrambled >> 48U) / 0x8000 - 1);
    y.data[i] = convert<T>(static_cast<double>(scrambled >> 32U & 0xffffU) / 0x8000 - 1);
  }
  a.apply({y.data, image.data}, {});
  const T x_ay = s.dot(x, image);
  const real_type size = s.norm(image);
  a.apply({x.data, image.data}, {});
  const T ax_y = s.dot(image, y);
  // Either inner product is about as large as `size`, being a sum of terms of random sign.
  return magnitude(x_ay - ax_y) <
         real_type(1000) * std::max(std::numeric_limits<real_type>::epsilon(), convert<real_type>(1e-14)) *
             size;
}

}  // namespace lacuna::inline LACUNA_ABI::detail
