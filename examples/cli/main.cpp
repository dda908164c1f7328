// The lacuna command: docs/command.md describes it.
#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <optional>

#include <lacuna/automatic/solve.hpp>
#include <lacuna/gallery/gallery.hpp>
#include <lacuna/mpi/comm_named.hpp>
#include <lacuna/mpi/environment.hpp>

#include "outputs.hpp"
#include "storage.hpp"

namespace cli {
namespace {

constexpr int bad_input = 2;

void complain(std::string_view words) {
  std::cerr << text("lacuna: ", words, "\n");
}

/// A message of the library in the terms of this program's users, whose files count from 1.
std::string restated(const lc::error& failure) {
  std::string words = failure.what();
  if (dynamic_cast<const lc::numeric_error*>(&failure) != nullptr) return words + " (indices count from 0)";
  constexpr std::string_view advice = "raise max_fill";
  if (const std::size_t at = words.find(advice); at != std::string::npos)
    words.replace(at, advice.size(), "raise --max-fill");
  return words;
}

/// Under another MPI's launcher, only its own variables tell the processes apart.
bool was_launched_first() {
  const char* rank = std::getenv("OMPI_COMM_WORLD_RANK");
  if (rank == nullptr) rank = std::getenv("PMI_RANK");
  return rank == nullptr || rank == std::string_view("0");
}

void print(const job& work, const std::string& words) {
  work.progress.erase();
  work.on_root([&] {
    std::ostream& to = writes_to_standard_output(work) ? std::cerr : std::cout;
    if (!(to << words << std::flush)) fail<lc::file_error>("cannot write to standard output");
  });
}

report run_command(const job& work) {
  if (work.is_root() && (work.always_shows_progress || isatty(STDERR_FILENO) != 0))
    work.progress.turn_on(std::chrono::milliseconds(work.always_shows_progress ? 0 : 300));
  check_outputs(work);
  switch (work.action) {
    case command::solve:
      return solve(work);
    case command::multiply:
      return multiply(work);
    case command::convert:
      return convert(work);
    case command::spy:
      return spy(work);
    default:
      return info(work);
  }
}

int run(int argc, char** argv, const lc::mpi::communicator& world) {
  const vocabulary known{.methods = lc::method_names,
                         .preconds = lc::precond_names,
                         .formats = lc::named_format::names,
                         .storages = storage_names,
                         .comms = lc::comm::named::names,
                         .problems = lc::gallery::names,
                         .file_formats = lc::file_format_names,
                         .max_fill = lc::matrix_options{}.max_fill,
                         .max_threads = lc::max_threads,
                         .version = lc::build_info()};
  job work{{}, world};
  world.agree([&] { static_cast<request&>(work) = parse_arguments(argc, argv, known); });
  if (work.action == command::print) {
    print(work, work.message);
    return 0;
  }
  const report out = run_command(work);
  print(work, work.json ? out.json() : out.summary());
  return out.exit_code;
}

}  // namespace
}  // namespace cli

int main(int argc, char** argv) {
  std::optional<lacuna::mpi::environment> mpi;
  try {
    mpi.emplace(argc, argv);
  } catch (const lacuna::error& refused) {
    if (cli::was_launched_first())
      cli::complain(cli::text(refused.what(), "; start it with ", LACUNA_LAUNCHER));
    return cli::bad_input;
  }
  const lacuna::mpi::communicator world(MPI_COMM_WORLD);
  try {
    return cli::run(argc, argv, world);
  } catch (const lacuna::error& shared) {
    if (world.rank() == 0) cli::complain(cli::restated(shared));
  } catch (const std::exception& alone) {
    // The other ranks know nothing of it, and would wait for ever.
    cli::complain(alone.what());
    if (world.size() > 1) MPI_Abort(MPI_COMM_WORLD, cli::bad_input);
  }
  return cli::bad_input;
}
