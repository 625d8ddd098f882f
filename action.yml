name: ftrace performance gate
description: Builds a change and its base on one runner, and fails if a function got slower.
inputs:
  build:
    description: The shell command that makes the ordinary, unstripped build. It runs in each checkout.
    required: true
  run:
    description: The shell command to time. It runs in each checkout.
    required: true
  options:
    description: Options of ftrace-analyze --compare, separated by spaces.
    default: --patch
  base:
    description: The commit to compare with. By default, the first parent of the checked-out one.
    default: ""
  fail-if-inconclusive:
    description: With true, an inconclusive verdict fails the step. Otherwise it is a warning.
    default: "false"
outputs:
  status:
    description: The exit status of the comparison, from 0 to 3.
    value: ${{ steps.compare.outputs.status }}
  report:
    description: The path of the report, in Markdown that fits a comment.
    value: ${{ steps.compare.outputs.report }}
runs:
  using: composite
  steps:
    - name: Install ftrace
      shell: bash
      run: |
        "$GITHUB_ACTION_PATH/packaging/install-dependencies" build
        rm -rf "$RUNNER_TEMP/ftrace-build"
        meson setup --prefix "$RUNNER_TEMP/ftrace" "$RUNNER_TEMP/ftrace-build" "$GITHUB_ACTION_PATH"
        meson install --quiet -C "$RUNNER_TEMP/ftrace-build"
        echo "$RUNNER_TEMP/ftrace/bin" >>"$GITHUB_PATH"
    - name: Compare
      id: compare
      shell: bash
      env:
        GATE_BASE: ${{ inputs.base }}
        GATE_BUILD: ${{ inputs.build }}
        GATE_RUN: ${{ inputs.run }}
        GATE_OPTIONS: ${{ inputs.options }}
        GATE_IS_STRICT: ${{ inputs.fail-if-inconclusive }}
      run: |
        report=$(mktemp "$RUNNER_TEMP/ftrace-XXXXXX.md")
        read -r -d '' -a options <<<"$GATE_OPTIONS" || true
        status=0
        "$GITHUB_ACTION_PATH/packaging/compare-commits" "$GATE_BASE" "$GATE_BUILD" "$GATE_RUN" \
          "${options[@]}" --format markdown -o "$report" || status=$?
        tee -a "$GITHUB_STEP_SUMMARY" <"$report"
        printf 'status=%s\nreport=%s\n' "$status" "$report" >>"$GITHUB_OUTPUT"
        if [[ $status == 3 && $GATE_IS_STRICT != true ]]; then
          echo "::warning::The performance gate was inconclusive. The job's summary says why."
        else
          exit "$status"
        fi
