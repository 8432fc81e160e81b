#!/usr/bin/env bash
# Runs tests that use pytest-jubilant, checks for leaks, and always tears down.
# Usage: CI_RUN=4711 jubilant.sh pytest tests/integration
set -eu
: "${CI_RUN:?set it to an id that no other run has}" "${1:?give the command that runs pytest}"

trap 'reaper kill "jubilant-$CI_RUN-*" --missing-ok --yes --wait --timeout 4m' EXIT
trap 'exit 130' INT
trap 'exit 143' TERM

"$@" --juju-model "jubilant-$CI_RUN"
reaper plan "jubilant-$CI_RUN-*" --missing-ok --check
