// What counts as a vector, and the checks on vectors that a user passes.
#pragma once

#include <cstdint>
#include <ranges>
#include <span>
#include <string_view>

#include <lacuna/core/number.hpp>
#include <lacuna/core/space.hpp>
#include <lacuna/core/threads.hpp>

namespace lacuna::inline LACUNA_ABI {

/// Set it for a range whose `data()` holds its elements side by side, though its iterators do not say so.
template <class V>
inline constexpr bool is_contiguous = std::ranges::contiguous_range<V>;

/// A contiguous range of numbers, such as `std::vector<double>`, `std::span`, `std::valarray` or an array.
template <class V>
concept plain_vector = requires {
  requires is_contiguous<std::remove_cvref_t<V>> && std::ranges::sized_range<V> &&
               number<std::ranges::range_value_t<V>>;
};

/// A vector that knows its `space()` and shows this process's part as `local()`.
template <class V>
concept placed_vector = requires(V& v) {
  requires space<std::remove_cvref_t<decltype(v.space())>>;
  requires plain_vector<decltype(v.local())>;
};

/// Which vector a placed one is or views, and which of its global indices. A process that holds none of the
/// elements can tell from it whether two vectors overlap.
struct vector_origin {
  const void* vector;
  index_range indices;

  friend bool operator==(const vector_origin&, const vector_origin&) = default;
};

/// Either kind of vector.
template <class V>
concept any_vector = plain_vector<V> || placed_vector<V>;

/// The elements of `v` that this process holds.
template <any_vector V>
auto local_part(V&& v) {
  if constexpr (placed_vector<V>) {
    return v.local();
  } else {
    return std::span(std::ranges::data(v), static_cast<std::size_t>(std::ranges::size(v)));
  }
}

/// The element type of a vector.
template <any_vector V>
using element_t = typename decltype(local_part(std::declval<V&>()))::value_type;

/// A vector of `T` to read, and one to write.
template <class V, class T>
concept vector_of = any_vector<V> && std::same_as<element_t<V>, T>;
template <class V, class T>
concept output_vector_of = any_vector<V> && std::same_as<decltype(local_part(std::declval<V&>()).data()), T*>;

/// Several vectors, such as a `std::vector` of them.
template <class L>
concept vector_list =
    requires { requires std::ranges::sized_range<L> && any_vector<std::ranges::range_value_t<L>>; };

/// The space that `v` lives in.
template <any_vector V>
decltype(auto) space_of(const V& v) {
  if constexpr (placed_vector<const V>) {
    return v.space();
  } else {
    return serial_space(local_part(v).size(), thread_count());
  }
}

namespace detail {

/// The local elements of `v`, which must belong to `home`. The names are for the message.
template <space Space, any_vector V>
auto checked_part(const Space& home, V& v, std::string_view name, std::string_view owner) {
  static_assert(std::same_as<Space, std::remove_cvref_t<decltype(space_of(v))>>,
                "distributed and plain operands do not mix: use the matrix's make_vector()");
  home.require_same(space_of(v), name, owner);
  return local_part(v);
}

/// The local elements of `v`, which is a vector of `home` or this process's part of one.
template <space Space, any_vector V>
auto local_operand(const Space& home, V& v, std::string_view name, std::string_view owner) {
  if constexpr (placed_vector<V>) {
    return checked_part(home, v, name, owner);
  } else {
    return checked_part(serial_space(home.size(), 1), v, name, owner);
  }
}

template <class T>
bool overlap(std::span<const T> a, std::span<const T> b) {
  const auto start = [](std::span<const T> s) { return reinterpret_cast<std::uintptr_t>(s.data()); };
  return !a.empty() && !b.empty() && start(a) < start(b) + b.size_bytes() &&
         start(b) < start(a) + a.size_bytes();
}

/// Throws if an input and an output share memory. A rank that holds no elements of them sees it too.
template <any_vector In, any_vector Out>
void require_apart(const In& in, const Out& out, std::string_view names) {
  bool same = false;
  if constexpr (requires { in.origin(), out.origin(); }) {
    same = in.origin().vector == out.origin().vector &&
           !intersection(in.origin().indices, out.origin().indices).empty();
  }
  if (same || overlap<element_t<In>>(local_part(in), local_part(out))) {
    fail<argument_error>(names, " are the same vector or overlap; the result needs memory of its own");
  }
}

/// The same, for work that can be done in place.
template <any_vector In, any_vector Out>
void require_same_or_apart(const In& in, const Out& out, std::string_view names) {
  if constexpr (requires { in.origin(), out.origin(); }) {
    if (in.origin() == out.origin()) return;
  } else {
    if (local_part(in).data() == local_part(out).data()) return;
  }
  require_apart(in, out, names);
}

/// The local elements of r and z in z = M^-1 r, which are one vector or lie apart.
template <number T>
struct applied_to {
  std::span<const T> r;
  std::span<T> z;

  template <space Space, any_vector R, any_vector Z>
  applied_to(const Space& home, const R& in, Z& out)
      : r(local_operand(home, in, "r", "the preconditioner")),
        z(local_operand(home, out, "z", "the preconditioner")) {
    require_same_or_apart(in, out, "r and z");
  }
};

}  // namespace detail

}  // namespace lacuna::inline LACUNA_ABI
