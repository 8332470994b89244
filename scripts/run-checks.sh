#!/bin/bash
# Makes the given test targets, two at a time, and ends with the line "N passed, N failed".
#
#     scripts/run-checks.sh [VARIABLE=VALUE]... TARGET...
#
# Kernels are cached under build/cache, apart from the user's own. PoCL compiles a kernel a second
# time to hand it over, so there its own cache does the work; TEST_DISK_CACHE=1 turns Kiln's on.
set -u -o pipefail

cache=$PWD/build/cache
mkdir -p "$cache"
export POCL_CACHE_DIR=$cache/pocl
export KILN_CACHE_DIR=${TEST_DISK_CACHE:+$cache/kiln} KILN_CACHE_LIMIT=2000000000

# Check, pytest and unittest count their tests. A target that fails without a count counts as one.
# shellcheck disable=SC2016 # awk's own variables
count='
    /^[0-9]+%: Checks: / { passed += $3 - $5 - $7; failed += $5 + $7; explained = $5 + $7 }
    /^[0-9]+ (passed|failed).* in [0-9.]+s/ {
        explained = 0
        for (i = 1; i < NF; i++) {
            if ($(i + 1) ~ /^passed/) passed += $i
            if ($(i + 1) ~ /^(failed|error)/) { failed += $i; explained = 1 }
        }
    }
    /^Ran [0-9]+ tests? in / { ran = $2 }
    /^OK$/ { passed += ran; ran = 0 }
    /^[a-z]*make(\[[0-9]+\])?: \*\*\* / { failed += !explained; explained = 0 }
    END { printf "%d passed, %d failed\n", passed, failed }'

log=$(mktemp)
trap 'rm -f "$log"' EXIT
LC_MESSAGES=C "${MAKE:-make}" --silent --no-print-directory --keep-going --jobs=2 \
    --output-sync=target "$@" 2>&1 | tee "$log"
status=$?
awk "$count" "$log"
exit $status
