#include <sys/wait.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

#include "io/fixtures.hpp"

namespace lc = lacuna;
namespace fs = std::filesystem;
using namespace fixtures;
using Catch::Contains;

namespace {

const std::vector<double> pair = {1, 2};
const std::string pair_text = "%%MatrixMarket matrix array real general\n2 1\n1\n2\n";

}  // namespace

TEST_CASE("errors name the file, whatever its name") {
  const scratch_folder folder;
  const auto reading = [](const fs::path& file) { return message_of([&] { lc::read_matrix_market(file); }); };
  const auto writing = [](const fs::path& file) {
    return message_of([&] { lc::write_matrix_market(file, pair); });
  };
  const fs::path odd = folder / "<a&b> \"c\"\n'$(d)'.mtx";
  CHECK_THAT(reading(odd), Contains(odd.string()) && Contains("No such file"));
  lc::write_matrix_market(odd, pair);
  CHECK(lc::read_matrix_market_vector(odd) == pair);
  put(odd, general + "1 1 1\n0 1 1\n");
  CHECK_THAT(reading(odd), Contains(odd.string() + ", line 3"));
  CHECK_THAT(reading(folder.path), Contains(folder.path.string() + ": is a folder"));
  CHECK_THAT(writing(folder.path), Contains(folder.path.string()) && Contains("Is a directory"));
  CHECK_THAT(writing(folder / "none/a.mtx"), Contains("none/a.mtx") && Contains("No such file"));

  std::fstream closed(folder / "none/a.mtx");
  CHECK_THAT(message_of([&] { lc::read_matrix_market(closed); }), Contains("not open"));
  CHECK_THAT(message_of([&] { lc::write_matrix_market(closed, pair); }), Contains("not open"));
}

TEST_CASE("a full disk or a crash leaves the older file intact") {
  const scratch_folder folder;
  const fs::path file = folder / "a.mtx";
  const auto entries = long_list();
  put(file, "old");
  const std::string message = message_of([&] {
    const small_disk disk(SIG_IGN);
    lc::write_matrix_market(file, entries, {.threads = 3});
  });
  CHECK_THAT(message, Contains("a.mtx: cannot write"));
  CHECK(contents(file) == "old");
  CHECK(folder.files() == 1);

  const pid_t child = fork();
  if (child == 0) {
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    const small_disk disk(SIG_DFL);
    lc::write_matrix_market(file, entries, {.threads = 1});
    _exit(0);
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  CHECK(WTERMSIG(status) == SIGXFSZ);
  CHECK(contents(file) == "old");
}

TEST_CASE("writing follows a link and keeps the permissions") {
  const scratch_folder folder;
  fs::create_symlink("real.mtx", folder / "link.mtx");
  lc::write_matrix_market(folder / "link.mtx", std::vector<double>{7});
  const auto shared = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_write;
  fs::permissions(folder / "real.mtx", shared);
  lc::write_matrix_market(folder / "link.mtx", pair);
  CHECK(fs::is_symlink(folder / "link.mtx"));
  CHECK(contents(folder / "real.mtx") == pair_text);
  CHECK(fs::status(folder / "real.mtx").permissions() == shared);
  CHECK(folder.files() == 2);

  fs::create_symlink("loop", folder / "loop");
  CHECK_THROWS_AS(lc::write_matrix_market(folder / "loop", pair), lc::file_error);
}

TEST_CASE("a link to an open descriptor, as /dev/stdout is, continues where that stands") {
  const scratch_folder folder;
  put(folder / "log", "before\n");
  const int log = open((folder / "log").c_str(), O_WRONLY | O_APPEND);
  fs::create_symlink("/dev/fd/" + std::to_string(log), folder / "out");
  lc::write_matrix_market(folder / "out", pair);
  CHECK(write(log, "after\n", 6) == 6);
  close(log);
  CHECK(contents(folder / "log") == "before\n" + pair_text + "after\n");
}

TEST_CASE("a matrix passes through a named pipe") {
  const scratch_folder folder;
  const fs::path pipe = folder / "pipe";
  REQUIRE(mkfifo(pipe.c_str(), 0600) == 0);
  std::thread writer([&] { lc::write_matrix_market(pipe, long_list()); });
  const auto received = lc::read_matrix_market(pipe);
  writer.join();
  CHECK((dense(received) == dense(long_list())));
  CHECK(fs::is_fifo(pipe));
}

#if LACUNA_WITH_ZLIB

TEST_CASE("gzip is written by name and recognised by content") {
  const scratch_folder folder;
  const std::string plain = printed(long_list());
  lc::write_matrix_market(folder / "a.mtx.gz", long_list(), {.threads = 3});
  const std::string packed = contents(folder / "a.mtx.gz");
  CHECK(packed.size() < plain.size() / 2);

  std::string expanded(plain.size() + 1, '\0');
  gzFile file = gzopen((folder / "a.mtx.gz").c_str(), "rb");
  const int count = gzread(file, expanded.data(), static_cast<unsigned>(expanded.size()));
  CHECK(gzclose(file) == Z_OK);
  CHECK((expanded.substr(0, static_cast<std::size_t>(count)) == plain));

  for (const std::string& member : {plain.substr(0, 1000), plain.substr(1000)}) {
    file = gzopen((folder / "joined.mtx").c_str(), "ab1");
    gzputs(file, member.c_str());
    gzclose(file);
  }
  CHECK((printed(lc::read_matrix_market(folder / "joined.mtx")) == plain));
  CHECK((printed(parse(packed + std::string(100, '\0'))) == plain));

  for (const std::size_t size : {std::size_t{2}, packed.size() / 2, packed.size() - 1}) {
    put(folder / "cut.gz", packed.substr(0, size));
    CHECK_THAT(message_of([&] { lc::read_matrix_market(folder / "cut.gz"); }),
               Contains("cut.gz: the gzip stream is cut off"));
  }
  std::string wrong_checksum = packed;
  ++wrong_checksum[packed.size() - 6];
  CHECK_THAT(message_of([&] { parse(wrong_checksum); }), Contains("damaged"));
}

#else

TEST_CASE("gzip without zlib is an error that says so") {
  const scratch_folder folder;
  CHECK_THAT(message_of([] { parse("\x1f\x8b\x08"); }), Contains("needs zlib"));
  CHECK_THAT(message_of([&] { lc::write_matrix_market(folder / "a.gz", pair); }), Contains("needs zlib"));
  CHECK(folder.files() == 0);
}

#endif

TEST_CASE("real matrices have the shape, kind and entries that their index lists") {
  const char* const folder = std::getenv("LACUNA_MATRICES");
  if (folder == nullptr || LACUNA_WITH_ZLIB == 0) {
    WARN("skipped: real matrices need LACUNA_MATRICES and zlib");
    return;
  }
  std::ifstream index(fs::path(folder) / "index.tsv");
  std::string line;
  REQUIRE(std::getline(index, line));
  while (std::getline(index, line)) {
    const std::string name = line.substr(0, line.find('\t'));
    const fs::path file = fs::path(folder) / (name + ".mtx.gz");
    const auto header = lc::read_matrix_market_header(file);
    const auto a = lc::read_matrix_market<complex>(file);
    CHECK_THAT(line, Catch::StartsWith(lc::detail::text(name, "\t", a.rows(), "\t", a.cols(), "\t", a.size(),
                                                        "\t", lc::mtx::name(header.field), "\t",
                                                        lc::mtx::name(header.symmetry))));
  }
}
