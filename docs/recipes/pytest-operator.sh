#!/usr/bin/env bash
# Runs tests that use pytest-operator, checks for leaks, and always tears down.
# Usage: CI_RUN=4711 pytest-operator.sh pytest tests/integration
set -eu
: "${CI_RUN:?set it to an id that no other run has}" "${1:?give the command that runs pytest}"

config=$(mktemp)
trap 'rm -f "$config"; reaper kill --tag "ci-run=$CI_RUN" --yes --wait --timeout 4m' EXIT
trap 'exit 130' INT
trap 'exit 143' TERM

echo "resource-tags: ci-run=$CI_RUN" > "$config"
"$@" --model-config="$config" --destroy-storage
# pytest-operator does not wait for its models to go. The check judges what is left.
reaper wait --tag "ci-run=$CI_RUN" --timeout "${DESTROY_TIMEOUT:-10m}" || true
reaper plan --tag "ci-run=$CI_RUN" --check
