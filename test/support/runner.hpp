// What the two mains share: Catch2's session, compiled once.
#pragma once

namespace support {

/// The processes that run the tests together. The defaults describe one process.
struct job {
  int rank = 0;
  int size = 1;
  /// Whether `fact` holds on every rank. Collective.
  bool (*on_all_ranks)(bool fact) = [](bool fact) { return fact; };
  /// Ends every rank at once, where there are others that could be left waiting.
  void (*abort)() = [] {};
};

/// Runs the test cases that the command line selects, in the same order and with the same seed on
/// every rank. Returns the exit code, the same on every rank: 0 or 1.
int run_tests(int argc, char** argv, const job& ranks);

}  // namespace support
