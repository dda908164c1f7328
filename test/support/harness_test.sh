#!/usr/bin/env bash
# Checks that the MPI main fails when it should: exit code 1, the cause in the output, and no hang.
# Usage: harness_test.sh LAUNCHER PROGRAM
set -u
launcher=$1 program=$2 status=0

# expect_failure RANKS EXPECTED_RANKS CASE OUTPUT
expect_failure() {
  output=$(LACUNA_TEST_RANKS=$2 "$launcher" -n "$1" "$program" "$3" 2>&1)
  code=$?
  if [[ $code != 1 || $output != *"$4"* ]]; then
    printf 'case "%s": wanted exit code 1 and "%s", got %s and:\n%s\n' "$3" "$4" "$code" "$output"
    status=1
  fi
}

expect_failure 3 3 check "On rank 2 of 3"
expect_failure 3 3 check "0 passed, 1 failed"
expect_failure 3 3 require "On rank 2 of 3"
expect_failure 3 3 throw "thrown by the last rank"
expect_failure 1 2 "on_all_ranks*" "expected 2 ranks but the world has 1"
expect_failure 2 2 "no such case" "No test cases matched"
exit $status
