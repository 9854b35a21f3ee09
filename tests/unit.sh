#!/bin/bash
# Runs a unit test for make. cmocka 1.1 writes a skip as "not ok", which would count as a failure.
set -o pipefail
"$@" | sed -E 's/^not (ok [0-9]+ # SKIP)/\1/'
