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
expect_failure 2 2 leak $'rank 1 leaked communicators: 1\nrank 1 leaked requests: 1'

# A function that makes a handle is defined in mpi_calls.cpp, or else its handles would go uncounted.
makers='I[a-z_]+|\w+_(init|create\w*|i?dup\w*|split\w*|allocate\w*|group|open|commit)|Group_\w+|File_i\w+|R(get|put)'
if nm -u "$program" | grep -wE "MPI_($makers)" | grep -vwE 'MPI_(Init\w*|Iprobe)'; then
  echo "mpi_calls.cpp does not count the handles of those."
  status=1
fi
exit $status
