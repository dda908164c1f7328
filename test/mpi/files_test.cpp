#include <fstream>

#include <lacuna/mpi/files.hpp>
#include <lacuna/sparse/csr.hpp>

#include "io/fixtures.hpp"
#include "mpi/common_folder.hpp"
#include "mpi/ranks.hpp"

namespace lc = lacuna;
namespace fs = std::filesystem;
using namespace fixtures;
using ranks::common_folder;
using ranks::world;

namespace {

using distributed = lc::distributed_matrix<lc::csr>;

std::vector<double> summed(const lc::triplets<double>& mine) {
  std::vector<double> all = dense(mine);
  world().sum(std::span(all));
  return all;
}

std::string serially(const lc::triplets<double>& entries, lc::file_format format) {
  std::ostringstream out;
  lc::write_matrix(out, entries, {.format = format});
  return out.str();
}

}  // namespace

TEST_CASE("ranks read untidy files of every format as the clean one") {
  const common_folder folder;
  for (const std::string& file : untidy_files()) {
    CAPTURE(file);
    CHECK(summed(lc::read_triplets(world(), folder.holding(file))) == std::vector<double>{3, 0, 0, -40});
  }
}

TEST_CASE("all ranks get the error of a bad file, with the line and the counts of the whole") {
  const common_folder folder;
  for (const auto& bad : bad_files()) {
    const fs::path file = folder.holding(bad.first);
    ranks::check_error<lc::error>([&] { lc::read_triplets(world(), file); }, {file.native(), bad.second});
  }
  ranks::check_error<lc::file_error>([&] { lc::read_triplets(world(), folder / "none"); },
                                     {"none: cannot open"});
  ranks::check_error<lc::file_error>([&] { lc::read_triplets(world(), folder / "."); }, {"is a folder"});
  const fs::path three = folder.holding("3\n1 2 3\n");
  ranks::check_error([&] { lc::read_vector(lc::partition::even(world(), 4), three); },
                     {"has 3 elements", "has 4"});
}

TEST_CASE("each rank reads only its share of a plain file, wherever the shares are cut") {
  const common_folder folder;
  const auto all = long_list();
  for (const auto format : {lc::file_format::matrix_market, lc::file_format::petsc}) {
    const auto mine = lc::read_triplets(world(), folder.holding(serially(all, format)));
    CHECK(mine.size() < 48'000 / ranks::size());
    CHECK((summed(mine) == dense(all)));
  }
  for (std::size_t padding = 0; padding < 12; ++padding) {
    const std::string end = std::string(padding, ' ') + (padding % 2 == 0 ? "\r\n" : "");
    const auto skew =
        folder.holding(lc::detail::text(array, "real skew-symmetric\r\n3 3\r\n1\r\n2\r\n3", end));
    CHECK(summed(lc::read_triplets(world(), skew)) == std::vector<double>{0, -1, -2, 1, 0, -3, 2, 3, 0});
    const auto wrong = folder.holding(lc::detail::text(general, "2 2 3\r\n1 1 1\r\n2 2 2\r\n0 1 3", end));
    ranks::check_error<lc::file_error>([&] { lc::read_triplets(world(), wrong); },
                                       {"line 5: the row index is 0"});
  }
  const auto mixed = folder.holding(coordinate + "real symmetric\n3 3 3\n1 2 4\n3 1 5\n1 2 2\n");
  CHECK(summed(lc::read_triplets(world(), mixed)) == std::vector<double>{0, 6, 5, 6, 0, 0, 5, 0, 0});
}

TEST_CASE("ranks write the bytes that one process would, and read them into any partition") {
  const comma_locale while_here;
  const common_folder folder;
  const auto all = long_list();
  const distributed A(ranks::uneven(200, 0), ranks::uneven(301, 1), ranks::dealt(all));
  const auto x = ranks::spread(ranks::uneven(5, 0), std::vector<double>{1.5, -0.0, 1e-300, 4, 5});
  for (const std::string name : {"a.petsc", "a:b.petsc", "a.mtx", "a.rows"}) {
    const fs::path file = folder.holding(std::string(600'000, 'x'), name);
    lc::write_matrix(file, A);
    CHECK((contents(file) == serially(all, lc::format_of(name))));
    const auto B = lc::distributed_reader(world(), file)
                       .read_matrix<distributed>(ranks::uneven(200, 1), lc::partition::even(world(), 301));
    CHECK((summed(B.to_triplets()) == dense(all)));
    CHECK(lc::read_matrix<distributed>(world(), file).entries() == 40'000);

    lc::write_vector(file, x);
    CHECK(printed(lc::read_vector(file)) == array + "real general\n5 1\n1.5\n-0\n1e-300\n4\n5\n");
    CHECK(printed(ranks::collected(lc::read_vector(ranks::uneven(5, 1), file))) ==
          printed(lc::read_vector(file)));
  }
}

TEST_CASE("a full disk on one rank is an error on all, and leaves the older file intact") {
  const common_folder folder;
  const distributed A(world(), ranks::dealt(long_list()));
  const fs::path file = folder.holding("old", "a.petsc");
  const fs::path part = folder.holding("old", "a-0.rows");
  const auto on_small_disk = [&](lc::function_ref<void()> step) {
    std::optional<small_disk> disk;
    if (ranks::is_last()) disk.emplace(SIG_IGN);
    return message_of(step);
  };
  CHECK_THAT(on_small_disk([&] { lc::write_matrix(file, A); }), Catch::Contains("a.petsc: cannot write"));
  CHECK_THAT(on_small_disk([&] { lc::write_parts(folder / "a.rows", A); }),
             Catch::Contains(".rows: cannot write"));
  world().barrier();
  CHECK(contents(file) + contents(part) == "oldold");
  CHECK(std::distance(fs::directory_iterator(folder / "."), {}) == 2);
}

TEST_CASE("each rank writes its own part, and any number of ranks reads them") {
  const common_folder folder;
  const auto all = long_list();
  const distributed A(ranks::uneven(200, 0), ranks::uneven(301, 1), ranks::dealt(all));
  lc::write_parts(folder / "a.rows", A);
  CHECK((dense(lc::read_parts(folder / "a.rows")) == dense(all)));
  CHECK((dense(lc::read_parts(world(), folder / "a.rows")) == dense(A.to_triplets())));
  if (ranks::rank() == 0) lc::write_parts(folder / "b.rows", lc::assemble(all), 3);
  world().barrier();
  CHECK((summed(lc::read_parts(world(), folder / "b.rows")) == dense(all)));
}
