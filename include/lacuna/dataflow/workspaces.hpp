// Scratch memory for an object that several threads may use at once.
#pragma once

#include <list>
#include <memory>
#include <mutex>

#include <lacuna/core/config.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// As many `Workspace`s as were ever in use at once. Copies share them.
template <class Workspace>
class workspaces {
 public:
  /// Calls `use` on one that nobody else has, which is made from `arguments` if none is idle.
  template <class Use, class... Arguments>
  void lend(const Use& use, const Arguments&... arguments) const {
    loan taken(*shelf_);
    if (taken.one.empty()) taken.one.emplace_back(arguments...);
    use(taken.one.front());
  }

 private:
  struct shelf {
    std::mutex lock;
    std::list<Workspace> idle;
  };

  struct loan {
    shelf* from;
    std::list<Workspace> one;

    explicit loan(shelf& s) : from(&s) {
      const std::scoped_lock hold(s.lock);
      if (!s.idle.empty()) one.splice(one.end(), s.idle, s.idle.begin());
    }
    ~loan() {
      const std::scoped_lock hold(from->lock);
      from->idle.splice(from->idle.begin(), one);
    }
  };

  std::shared_ptr<shelf> shelf_ = std::make_shared<shelf>();
};

}  // namespace lacuna::inline LACUNA_ABI::detail
