// When contexts are made and closed. MPICH has only about 2,000 communicators and windows, and aborts if a
// window is alive at MPI_Finalize.
#pragma once

#include <memory>
#include <vector>

#include <lacuna/mpi/context.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Each of the user's communicators has one context, which an attribute on it marks. A context is closed at
/// the first collective chance once nothing uses it: when the user frees that communicator, when the same
/// ranks next bring a new one, or at `MPI_Finalize`.
class contexts {
 public:
  /// Collective the first time for each communicator.
  static std::shared_ptr<context> of(MPI_Comm users) {
    if (!mpi_is_running())
      fail<error>("MPI is not running: make a lacuna::mpi::environment, or call MPI_Init, first");
    if (users == MPI_COMM_NULL) fail<argument_error>("the communicator is MPI_COMM_NULL");
    [[maybe_unused]] static const bool started = (start(), true);
    void* attribute = nullptr;
    int found = 0;
    check_mpi(MPI_Comm_get_attr(users, key, &attribute, &found));
    if (found != 0) return *static_cast<pointer*>(attribute);
    close_unused([&](const context& other) { return have_same_ranks(users, other.comm); });
    auto fresh = std::make_shared<context>(users);
    open->push_back({fresh});
    check_mpi(MPI_Comm_set_attr(users, key, new pointer(fresh)));
    return fresh;
  }

 private:
  using pointer = std::shared_ptr<context>;

  struct entry {
    pointer held;
    bool attached = true;
  };
  using list = std::vector<entry>;

  // Oldest first, an order that all ranks share. MPI owns it, since statics may be gone by MPI_Finalize.
  static inline list* open = nullptr;
  static inline int key = MPI_KEYVAL_INVALID;

  // MPI_Finalize starts by deleting the attributes of MPI_COMM_SELF. A freed key lasts while it has any.
  static void start() {
    key = make_key<detach>();
    int closing = make_key<close_all>();
    check_mpi(MPI_Comm_set_attr(MPI_COMM_SELF, closing, open = new list));
    check_mpi(MPI_Comm_free_keyval(&closing));
  }

  template <void (*Release)(void*)>
  static int make_key() {
    const auto release = [](MPI_Comm, int, void* attribute, void*) -> int {
      try {
        Release(attribute);
      } catch (...) {
        return MPI_ERR_OTHER;
      }
      return MPI_SUCCESS;
    };
    int made = MPI_KEYVAL_INVALID;
    check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, +release, &made, nullptr));
    return made;
  }

  static bool have_same_ranks(MPI_Comm a, MPI_Comm b) {
    int likeness = MPI_UNEQUAL;
    check_mpi(MPI_Comm_compare(a, b, &likeness));
    return likeness != MPI_UNEQUAL;
  }

  static void close_unused(function_ref<bool(const context&)> all_its_ranks_are_here) {
    for (entry& e : *open) {
      if (e.attached || !all_its_ranks_are_here(*e.held)) continue;
      if (e.held->anywhere({e.held.use_count() == 1 ? 0 : 1})[0] == 0)
        std::exchange(e.held, nullptr)->close();
    }
    std::erase_if(*open, [](const entry& e) { return !e.held; });
  }

  // Within the user's MPI_Comm_free, which is collective.
  static void detach(void* attribute) {
    const context* const freed = std::unique_ptr<pointer>(static_cast<pointer*>(attribute))->get();
    if (open == nullptr) return;
    for (entry& e : *open) e.attached = e.attached && e.held.get() != freed;
    close_unused([&](const context& other) { return &other == freed; });
  }

  static void close_all(void* /*attribute*/) {
    const std::unique_ptr<list> all(std::exchange(open, nullptr));
    for (const entry& e : *all) e.held->close();
    check_mpi(MPI_Comm_free_keyval(&key));
  }
};

}  // namespace lacuna::inline LACUNA_ABI::detail
