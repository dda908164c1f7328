// A rank's ghosts as numbers: fetched from their owners, and summed back into them.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <variant>

#include <lacuna/mpi/comm_narrow.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

template <class T, class Comm>
struct narrow_exchange_for : std::type_identity<std::monostate> {};
template <class T, class Comm>
  requires requires { typename Comm::ghost_type; }
struct narrow_exchange_for<T, Comm> : std::type_identity<narrow_exchange<T, typename Comm::ghost_type>> {};

/// Every member is collective.
template <number T, comm_policy Comm>
class halo {
  static_assert(sendable<T>, "a number type must be trivially copyable to travel between ranks");
  using narrow_type = typename narrow_exchange_for<T, Comm>::type;
  static constexpr bool narrows = !std::same_as<narrow_type, std::monostate>;

 public:
  /// `ghosts` are other ranks' indices, ascending.
  halo(const partition& owners, std::span<const std::size_t> ghosts, const std::string& policy_name,
       collective_setup setup = {})
      : pattern_(plan_exchange(owners, ghosts, sizeof(T), policy_name)),
        forth_(connect<Comm>(pattern_, setup)) {
    if constexpr (narrows) narrow_ = std::make_unique<narrow_type>(pattern_, connect<Comm>, setup);
    owners.group().context().free_idle_handles();
  }

  /// Local.
  [[nodiscard]] const exchange_pattern& pattern() const { return pattern_; }
  [[nodiscard]] bool reports_arrivals() const { return !narrows && forth_->reports_arrivals(); }
  [[nodiscard]] std::string_view chosen() const { return forth_->chosen(); }

  /// Fetches the ghosts of `x` while `work` runs.
  template <class Work>
  const T* fetch(const T* x, bool in_full, const Work& work, arrival_hook arrived = {}) {
    if constexpr (narrows) {
      if (!in_full) {
        narrow_->start(x);
        work();
        return narrow_->finish();
      }
    }
    forth_->start(std::as_bytes(std::span(x, pattern_.owners.size())));
    work();
    return reinterpret_cast<const T*>(forth_->finish(arrived).data());
  }

  /// Sends a value for each ghost to its owner while `work` runs. Then calls `add(position, value)` on those
  /// that came here, in rank order. The first call plans this direction.
  template <class Work, class Add>
  void send_back(std::span<const T> values, const Work& work, const Add& add) {
    if (!back_) back_ = connect<Comm>(plan_return(pattern_), {});
    back_->start(std::as_bytes(values));
    work();
    const auto* value = reinterpret_cast<const T*>(back_->finish({}).data());
    for (const auto& reader : pattern_.readers) {
      for (const local_index item : reader.items) add(item, *value++);
    }
  }

 private:
  exchange_pattern pattern_;
  std::unique_ptr<any_exchange> forth_;
  std::unique_ptr<any_exchange> back_;
  std::unique_ptr<narrow_type> narrow_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
