#!/usr/bin/env bash
# Runs tests on a shared controller, checks for leaks, and always tears down.
# Usage: CI_RUN=4711 teardown.sh ./run-tests
# The tests add each model with --config "resource-tags=ci-run=$CI_RUN".
set -eu
: "${CI_RUN:?set it to an id that no other run has}" "${1:?give the command that runs the tests}"

trap 'reaper kill --tag "ci-run=$CI_RUN" --yes --wait --timeout 4m' EXIT
trap 'exit 130' INT
trap 'exit 143' TERM

"$@"
reaper plan --tag "ci-run=$CI_RUN" --check
