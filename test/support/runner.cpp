#include "support/runner.hpp"

#include <iostream>
#include <string>

#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>

namespace support {
namespace {

job this_job;  // Catch2 constructs the reporter, so it cannot be an argument

/// Catch2's console reporter, which prints only failures, with one verdict per case for the whole job.
class job_reporter : public Catch::ConsoleReporter {
 public:
  using ConsoleReporter::ConsoleReporter;

  bool assertionEnded(const Catch::AssertionStats& stats) override {
    const Catch::AssertionResult& result = stats.assertionResult;
    if (result.isOk()) return this_job.rank != 0 || ConsoleReporter::assertionEnded(stats);

    if (this_job.size > 1) stream << "On rank " << this_job.rank << " of " << this_job.size << ":\n";
    ConsoleReporter::assertionEnded(stats);
    stream.flush();
    // A rank that unwinds skips collective calls in which the others would wait for ever.
    if (result.getResultType() == Catch::ResultWas::ThrewException ||
        !Catch::shouldContinueOnFailure(result.m_info.resultDisposition)) {
      this_job.abort();
    }
    return true;
  }

  void testCaseEnded(const Catch::TestCaseStats& stats) override {
    ConsoleReporter::testCaseEnded(stats);
    ++(this_job.on_all_ranks(stats.totals.testCases.allOk()) ? passed_ : failed_);
  }

  void testRunEnded(const Catch::TestRunStats& /*stats*/) override {
    if (this_job.rank == 0) stream << "test cases: " << passed_ << " passed, " << failed_ << " failed\n";
  }

 private:
  int passed_ = 0;
  int failed_ = 0;
};

CATCH_REGISTER_REPORTER("job", job_reporter)

}  // namespace

int run_tests(int argc, char** argv, const job& ranks) {
  this_job = ranks;
  Catch::Session session;
  Catch::ConfigData& config = session.configData();
  config.reporterName = "job";
  config.runOrder = Catch::RunTests::InLexicographicalOrder;
  config.rngSeed = 1;
  config.warnings = Catch::WarnAbout::NoTests;  // a filter that matches nothing fails
  // Catch2 returns a count of failures, and Meson would read 77 of them as a skipped test.
  return ranks.on_all_ranks(session.run(argc, argv) == 0) ? 0 : 1;
}

}  // namespace support
