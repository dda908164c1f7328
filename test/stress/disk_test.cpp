// One rank's disk fails, at each read and write in turn.
#include <catch2/catch.hpp>

#include <lacuna/mpi.hpp>
#include <lacuna/mpi/files.hpp>

#include "mpi/common_folder.hpp"
#include "mpi/ranks.hpp"
#include "stress/faulty_disk.hpp"

namespace lc = lacuna;
using ranks::world;

namespace {

using matrix = lc::distributed_matrix<lc::csr>;

struct on_disk {
  ranks::common_folder folder;
  matrix A{world(), ranks::dealt(fixtures::long_list())};
  lc::distributed_vector<double> x = A.make_range_vector(0.1);
  std::vector<std::string> names{"a.mtx", "a.petsc", "a.rows", LACUNA_WITH_ZLIB != 0 ? "a.mtx.gz" : "a.mtx"};

  /// The names and contents of all files. Collective.
  [[nodiscard]] std::map<std::string, std::string> files() const {
    world().barrier();
    std::map<std::string, std::string> all;
    for (const auto& file : std::filesystem::directory_iterator(folder / "."))
      all[file.path()] = fixtures::contents(file);
    world().barrier();
    return all;
  }

  /// All ranks must get an error that names a file, and the files must stay as they were.
  void check_each_transfer(const char* name, lc::function_ref<void()> step) const {
    for (const std::size_t victim : {std::size_t{0}, ranks::size() - 1}) {
      const auto before = files();
      for (std::size_t spared = 0;; ++spared) {
        CAPTURE(name, victim, spared);
        if (ranks::rank() == victim) support::fail_transfer(spared);
        const std::string message = fixtures::message_of(step);
        if (support::on_all_ranks(!support::transfer_failed())) {
          CHECK(message == "no error");
          CHECK((victim != 0 || spared != 0));
          break;
        }
        CHECK_THAT(message, Catch::Contains(folder / "a") && Catch::Contains(": cannot "));
        CHECK((files() == before));
      }
    }
  }
};

#define CHECK_EACH_TRANSFER(...) check_each_transfer(#__VA_ARGS__, [&] { (void)(__VA_ARGS__); })

}  // namespace

TEST_CASE_METHOD(on_disk, "a failed read or write on one rank is an error on all, and spoils no file",
                 "[disk]") {
  for (const std::string& name : names) {
    CAPTURE(name);
    const auto file = folder.holding("old", name);
    CHECK_EACH_TRANSFER(lc::write_matrix(file, A));
    CHECK_EACH_TRANSFER(lc::read_triplets(world(), file));
    CHECK_EACH_TRANSFER(lc::read_matrix<matrix>(world(), file));
    CHECK_EACH_TRANSFER(lc::write_vector(file, x));
    CHECK_EACH_TRANSFER(lc::read_vector(x.space(), file));
  }
  lc::write_parts(folder / "a.rows", matrix(world(), lc::triplets<double>(1, 1)));
  CHECK_EACH_TRANSFER(lc::write_parts(folder / "a.rows", A));
  CHECK_EACH_TRANSFER(lc::read_parts(world(), folder / "a.rows"));
}
