#!/usr/bin/env bash
# Runs tests on a controller of their own, and always removes it with all its models.
# Usage: CI_RUN=4711 controller-per-run.sh ./run-tests
set -eu
: "${CI_RUN:?set it to an id that no other run has}" "${1:?give the command that runs the tests}"

kill_all() { reaper kill -c "ci-$CI_RUN" --all-models --kill-controller --yes --wait --timeout 4m "$@"; }

teardown() {
  # Exit 1 may mean that the controller has died. It is this run's alone, so nobody else needs its word.
  kill_all || { code=$?; [ "$code" = 1 ] || exit "$code"; kill_all --no-juju; }
  juju unregister --no-prompt "ci-$CI_RUN"
}
trap teardown EXIT
trap 'exit 130' INT
trap 'exit 143' TERM

juju bootstrap mycloud "ci-$CI_RUN" --config "resource-tags=ci-run=$CI_RUN"
JUJU_CONTROLLER="ci-$CI_RUN" "$@"
