"""The composite action's comparison, run as a runner would, on a shallow clone of a merge."""

import os
import re

import pytest
import yaml

from harness import ROOT, require

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
PROGRAM = """#include "steps/count.h"
#include "rounds.h"
void step(void) {}
void lap(void) {}
int main(void) {
    for (int i = 0; i < STEPS; i++) step();
    for (int i = 0; i < LAPS; i++) lap();
}
"""
GIT = {"GIT_CONFIG_COUNT": 3, "GIT_CONFIG_KEY_0": "protocol.file.allow",
       "GIT_CONFIG_VALUE_0": "always", "GIT_CONFIG_KEY_1": "user.name", "GIT_CONFIG_VALUE_1": "t",
       "GIT_CONFIG_KEY_2": "user.email", "GIT_CONFIG_VALUE_2": "t@example.com"}
# The pull request moves a submodule that doubles the steps. Since it was branched, someone else has
# tripled the laps.
HISTORY = """
git init -qb main steps; cd steps; echo '#define STEPS 10' >count.h; git add .; git commit -qm 10
cd ..; git init -qb main origin; cd origin; git submodule -q add "$PWD/../steps"; cp ../app.c .
echo '#define LAPS 10' >rounds.h; git add .; git commit -qm first; git checkout -qb change
(cd ../steps; echo '#define STEPS 20' >count.h; git commit -qam 20); git -C steps pull -q
git commit -qam steps; git checkout -q main; git submodule -q update
echo '#define LAPS 30' >rounds.h; git commit -qam laps; git checkout -qb merge; git merge -q change
cd ..; git clone -q --depth 1 --recurse-submodules "file://$PWD/origin" checkout
"""


@pytest.fixture(scope="module")
def runner(module_work):
    require("git")
    (module_work / "app.c").write_text(PROGRAM)
    module_work.run("bash", "-ec", HISTORY, **GIT)
    return module_work


def run_action(runner, status, **given):
    inputs = {name: spec.get("default") for name, spec in ACTION["inputs"].items()}
    inputs |= {"build": "gcc -finstrument-functions app.c -o app", "run": "./app", **given}
    [step] = [step for step in ACTION["runs"]["steps"] if step.get("id") == "compare"]
    variables = {name: inputs[re.fullmatch(r"\${{ inputs\.(\S+) }}", value)[1]]
                 for name, value in step["env"].items()}
    for name in ("summary", "outputs"):
        (runner / name).write_text("")
    return runner.run("bash", "-eo", "pipefail", "-c", step["run"], status=status,
                      cwd=runner / "checkout", GITHUB_ACTION_PATH=ROOT, RUNNER_TEMP=runner.folder,
                      GITHUB_STEP_SUMMARY=runner / "summary", GITHUB_OUTPUT=runner / "outputs",
                      PATH=f"{runner.analyzer.parent}:{os.environ['PATH']}", **variables, **GIT)


def test_blames_the_pull_request_and_not_the_commits_of_others(runner):
    run_action(runner, 1, options="--threshold none\n--max-calls-increase 5 --runs 1\n")
    summary = (runner / "summary").read_text()
    assert summary.startswith("### Regression in 1 function") and "- `step`: calls grew" in summary
    assert "status=1\n" in (runner / "outputs").read_text()


def test_inconclusive_warns_unless_it_is_to_fail(runner):
    assert "::warning::" in run_action(runner, 0, options="--runs 1").stdout
    run_action(runner, 3, options="--runs 1", **{"fail-if-inconclusive": "true"})


def test_failed_build_is_no_regression(runner):
    assert "the base did not build" in run_action(runner, 2, build="false").stderr


def test_recipe_gives_the_inputs_that_the_action_has():
    recipe = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text(), re.DOTALL)[1]
    given = set(yaml.safe_load(recipe)["jobs"]["gate"]["steps"][-1]["with"])
    required = {name for name, spec in ACTION["inputs"].items() if spec.get("required")}
    assert required <= given <= set(ACTION["inputs"])
