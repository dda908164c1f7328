"""Prints what was skipped and the number of test cases that passed and failed, from Meson's testlog.json."""

import json
import re
import sys

passed = failed = 0
skipped = set()
with open(sys.argv[1], encoding="utf-8") as log:
    for test in map(json.loads, log):
        output = test.get("stdout", "")
        skipped.update(re.findall(r"^\s*(skipped\b.*)", output, re.MULTILINE))
        # A Catch2 program counts its own cases. Any other test is one case, and so is a crash.
        cases = re.search(r"^test cases: (\d+) passed, (\d+) failed$", output, re.MULTILINE)
        if test["result"] == "SKIP":
            skipped.add(f"skipped: {test['name']}")
        elif test["result"] in ("OK", "EXPECTEDFAIL"):
            passed += int(cases[1]) if cases else 1
        else:
            passed += int(cases[1]) if cases else 0
            failed += max(int(cases[2]), 1) if cases else 1

print(*sorted(skipped), f"{passed} passed, {failed} failed", sep="\n")
