// Preconditioners of one process that are handed in as factories.
#pragma once

#include <functional>
#include <utility>

#include <lacuna/krylov/erased_preconditioner.hpp>
#include <lacuna/sparse/csr.hpp>
#include <lacuna/sparse/matrix.hpp>

namespace lacuna::inline LACUNA_ABI {

/// Makes a preconditioner from a `matrix<csr, T>`, as `[](const auto& B) { return ilu0(B); }` does. The
/// result must not refer to the matrix.
template <class F, class T>
concept preconditioner_factory = requires(const F& make, const matrix<csr, T>& block) {
  { make(block) } -> preconditioner<T>;
};

namespace detail {

template <number T>
using local_factory = std::function<any_preconditioner<T>(compressed_rows<T>, std::size_t threads)>;

/// The factory is not troubled with a matrix that has no rows.
template <number T, preconditioner_factory<T> Factory>
local_factory<T> erase_factory(Factory make) {
  return [make = std::move(make)](compressed_rows<T> a, std::size_t threads) {
    if (a.rows == 0) return any_preconditioner<T>();
    const matrix<csr, T> block(std::move(a), {.threads = threads});
    return any_preconditioner<T>(make(block));
  };
}

}  // namespace detail
}  // namespace lacuna::inline LACUNA_ABI
