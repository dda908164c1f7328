#include "serve.hpp"

#include <omp.h>
#include <sched.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <sstream>

namespace bench {
namespace {

/// One line of JSON.
class reply {
 public:
  reply& add(const std::string& key, std::string text) {
    std::ranges::replace_if(
        text, [](unsigned char c) { return c < ' '; }, ' ');
    start(key) << std::quoted(text);
    return *this;
  }

  /// JSON has no NaN or infinity. They become a number that no check accepts.
  reply& add(const std::string& key, double number) {
    constexpr double huge = 1e300;
    start(key) << std::setprecision(15) << (number < huge ? number : huge);
    return *this;
  }

  [[nodiscard]] std::string line() const { return '{' + fields_.str() + "}\n"; }

 private:
  std::ostream& start(const std::string& key) {
    return fields_ << (fields_.tellp() > 0 ? "," : "") << std::quoted(key) << ':';
  }

  std::ostringstream fields_;
};

/// Keeps this rank on one of the cores that the driver gave to the program.
void pin(std::size_t rank) {
  cpu_set_t cores;
  sched_getaffinity(0, sizeof cores, &cores);
  std::vector<std::size_t> given;
  for (std::size_t core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &cores)) given.push_back(core);
  }
  CPU_ZERO(&cores);
  CPU_SET(given[rank % given.size()], &cores);
  sched_setaffinity(0, sizeof cores, &cores);
}

double mean_seconds(const trial& subject, int runs, const team& ranks) {
  const int batch = subject.reset ? 1 : runs;
  double total = 0;
  for (int done = 0; done < runs; done += batch) {
    if (subject.reset) subject.reset();
    ranks.barrier();
    total += seconds_of([&] {
      for (int k = 0; k < batch; ++k) subject.run();
    });
  }
  return total / runs;
}

class server {
 public:
  server(const contestant& self, const team& ranks) : self_(self), ranks_(ranks) {
    job_.threads = static_cast<std::size_t>(omp_get_max_threads());
  }

  /// A request is `load [FILE]`, `setup NAME VARIANT [PARAMETER]`, `time NAME WARM_UPS RUNS` or `inspect
  /// NAME`.
  void answer(std::istream& request, reply& out) {
    std::string verb;
    std::string name;
    request >> verb >> std::quoted(name);
    if (verb == "load") {
      trials_.clear();
      job_.matrix = name.empty() ? workload() : workload(name);
      out.add("version", self_.version).add("ranks", static_cast<double>(ranks_.size));
    } else if (verb == "setup") {
      std::string variant;
      request >> std::quoted(variant) >> std::quoted(job_.parameter);
      ranks_.barrier();
      const trial& made = trials_[name] = self_.variants.at(variant)(job_);
      out.add("setup_seconds", made.setup_seconds);
    } else if (verb == "time") {
      int warm_ups = 0;
      int runs = 1;
      request >> warm_ups >> runs;
      if (warm_ups > 0) mean_seconds(trials_.at(name), warm_ups, ranks_);
      out.add("seconds", mean_seconds(trials_.at(name), runs, ranks_));
    } else {
      const findings found = trials_.at(name).inspect();
      out.add("error", found.error).add("bytes", static_cast<double>(found.bytes));
      out.add("description", found.description);
      for (const auto& [key, value] : found.more) out.add(key, value);
    }
  }

 private:
  const contestant& self_;
  const team& ranks_;
  job job_;
  std::map<std::string, trial> trials_;
};

}  // namespace

int serve(int argc, char** argv, const contestant& self, const team& ranks) {
  if (argc != 2) {
    std::cerr << "This program is started by benchmarks/run.\n";
    return 2;
  }
  if (ranks.size > 1) pin(ranks.rank);
  // Each rank has a pipe of its own, since one that waited for a broadcast would spin.
  const std::filesystem::path pipes = argv[1];
  std::ifstream requests(pipes / std::to_string(ranks.rank));
  std::ofstream replies(pipes / "replies");
  server state(self, ranks);
  for (std::string line; std::getline(requests, line);) {
    std::istringstream request(line);
    reply out;
    try {
      state.answer(request, out);
    } catch (const unsuitable& reason) {
      out.add("refused", reason.what());
    } catch (const std::exception& failure) {
      out.add("failed", failure.what());
    }
    // Idle OpenMP threads would spin into the next contestant's turn.
    omp_pause_resource_all(omp_pause_soft);
    replies << out.line() << std::flush;
  }
  return 0;
}

}  // namespace bench
