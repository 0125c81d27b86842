name: npu-kernel-ci
description: Builds, runs and checks the Ascend C operators that a change affects, with or without an NPU.
branding:
  icon: cpu
  color: red

# An empty input leaves the option to npu-kernel-ci.toml, or to its default. A list takes one item a line.
inputs:
  command:
    description: "`run`; `matrix` to compute jobs; `report` to merge their results; `publish` to send results alone."
    default: run
  repo:
    description: The operator repository, relative to the workspace.
    default: .
  base:
    description: The branch or commit to compare with, in place of the event's.
  op:
    description: Operators to run, whatever changed.
  all:
    description: "`true` runs every operator, whatever changed."
  case:
    description: Globs of the cases to run.
  shard:
    description: "`I/N` runs one of N parts."
  max-shards:
    description: For `matrix`, the most shards for each SoC.
  results:
    description: For `report` and `publish`, the folder into which the artifacts were downloaded.
  backend:
    description: "`auto`, `cpu` or `npu`."
  soc:
    description: SoCs to run for.
  standard:
    description: The precision standard for every comparison.
  seed:
    description: Seed of the input data.
  max-cases:
    description: Cases to keep for each operator and SoC.
  repeat:
    description: Launches of each case.
  clear-l0:
    description: A value to fill L0A, L0B and L0C with before each launch.
  clear-ub:
    description: A value to fill UB with before each launch.
  clear-l1:
    description: A value to fill L1 with before each launch.
  profile-runs:
    description: On a device, timed launches of each case that runs clean. 0 times none.
  profile-cases:
    description: Cases of each edited operator whose profile is plotted against the base's.
  max-growth:
    description: The percentage by which a case's work, or on a device its time, may grow since the base.
  devices:
    description: The devices that the run may lease, by their logical ids.
  clear-atomic:
    description: "`true` zeroes the outputs and the workspace before each launch."
  timeout:
    description: Seconds that a case's tiling, kernel or golden may take.
  time-budget:
    description: Seconds for the whole run. What does not fit is skipped.
    default: "1800"
  jobs:
    description: Worker processes.
  memory:
    description: GiB for the cases in flight.
  fail-on:
    description: "`new` or `any`."
  strict:
    description: "`true` fails a case on any warning."
  allow-untested:
    description: "`true`, or globs of operators, accepts untested ones."
  library:
    description: Checkouts of source libraries that operators include.
  cache-dir:
    description: A build cache that stays on a self-hosted runner, in place of GitHub's cache.
  cache-limit:
    description: GiB for the build cache, past which the entries that were used longest ago go.
  shared-cache:
    description: Further build caches, which are only read.
  container:
    description: The image to run in, in place of this action's own. `none` runs natively.
  packages:
    description: Further pip requirements that goldens need.
  registry:
    description: Where this action's released images are, in place of `ghcr.io/OWNER/NAME`.
  build-args:
    description: "`NAME=VALUE` arguments for the Dockerfile. With any, the image is built and not pulled."
  upload:
    description: Whether to upload the results as an artifact. `auto` does, except on GitHub Enterprise Server.
    default: auto
  artifact-name:
    description: The name of the artifact, in place of `npu-kernel-ci-JOB-INDEX`.
  publish:
    description: "`true` keeps a comment on the pull request and creates a check run; `comment` or `check` does one."
    default: "false"
  name:
    description: The name of that comment and check run.
    default: npu-kernel-ci
  token:
    description: For fetching the base and for publishing. No other step sees it.
    default: ${{ github.token }}

outputs:
  verdict:
    description: "`passed`, `partial`, `nothing-to-test`, `failed` or `untested`. Empty if the run could not start."
    value: ${{ steps.run.outputs.verdict }}
  exit-code:
    description: The command's exit code.
    value: ${{ steps.run.outputs.exit-code }}
  counts:
    description: The number of cases with each status, as a JSON object.
    value: ${{ steps.run.outputs.counts }}
  passed:
    description: Cases that passed.
    value: ${{ steps.run.outputs.passed }}
  uncompared:
    description: Cases that ran without a golden.
    value: ${{ steps.run.outputs.uncompared }}
  failed:
    description: Cases in which the operator is at fault.
    value: ${{ steps.run.outputs.failed }}
  error:
    description: Cases in which the test or the run is at fault.
    value: ${{ steps.run.outputs.error }}
  skipped:
    description: Cases that did not run.
    value: ${{ steps.run.outputs.skipped }}
  soc:
    description: The SoCs that ran, with commas between them.
    value: ${{ steps.run.outputs.soc }}
  npu-arch:
    description: Their npuArchs, in the same order.
    value: ${{ steps.run.outputs.npu-arch }}
  operators:
    description: The paths of the selected operators, as a JSON array.
    value: ${{ steps.run.outputs.operators }}
  results:
    description: The results folder.
    value: ${{ steps.run.outputs.results }}
  artifact:
    description: The name for the artifact with that folder.
    value: ${{ steps.run.outputs.artifact }}
  base:
    description: The commit that the change was compared with, if any.
    value: ${{ steps.fetch.outputs.base }}
  matrix:
    description: For `matrix`, the value for a job's `strategy.matrix`, in JSON.
    value: ${{ steps.run.outputs.matrix }}

runs:
  using: composite
  steps:
    - name: Check the event
      shell: bash
      env:
        INPUT_COMMAND: ${{ inputs.command }}
      run: |
        case "$GITHUB_EVENT_NAME:$INPUT_COMMAND" in
          *:report | *:publish) ;;
          pull_request_target:* | workflow_run:*)
            echo "::error::npu-kernel-ci runs no code under $GITHUB_EVENT_NAME, where a pull request would reach this" \
              "repository's secrets and cache. Run it on pull_request, and use 'command: publish' here."
            exit 2
            ;;
        esac
        # In a job's own container the workspace belongs to another user, and git would refuse to read it.
        if [ ! -O "$GITHUB_WORKSPACE" ] && command -v git >/dev/null; then
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
        fi

    - name: Install npu-kernel-ci
      shell: bash
      # -I keeps the checkout, which is the current folder, off Python's path. The compiler is four fifths of the
      # download, and the image has its own, so a native run installs it later.
      run: |
        venv=$RUNNER_TEMP/npu-kernel-ci/venv
        grep -qsxF "$GITHUB_ACTION_PATH" "$venv/source" && exit 0 # An earlier step of this job has used the action.
        store=${RUNNER_TOOL_CACHE:-}
        [ -w "$store" ] || store=$RUNNER_TEMP
        python=$(bash "$GITHUB_ACTION_PATH/scripts/find-python" "$store/npu-kernel-ci")
        "$python" -I -m venv "$venv"
        "$venv/bin/pip" install --quiet --no-compile --no-deps "$GITHUB_ACTION_PATH"
        "$venv/bin/python" -I -c 'import importlib.metadata as m; print(*m.requires("npu-kernel-ci"), sep="\n")' |
          grep -v ^ziglang >"$venv/requirements.txt"
        "$venv/bin/pip" install --quiet --no-compile --no-warn-conflicts --requirement "$venv/requirements.txt"
        echo "$GITHUB_ACTION_PATH" >"$venv/source"

    - name: Fetch the base
      id: fetch
      if: inputs.command == 'run' || inputs.command == 'matrix'
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_REPO: ${{ inputs.repo }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_OP: ${{ inputs.op }}
        INPUT_ALL: ${{ inputs.all }}
        INPUT_CACHE_DIR: ${{ inputs.cache-dir }}
        INPUT_CONTAINER: ${{ inputs.container }}
        JOB_INDEX: ${{ strategy.job-index }}
        JOB_WORKFLOW_REF: ${{ job.workflow_ref }}
        JOB_CHECK_RUN_ID: ${{ job.check_run_id }}
      run: exec "$RUNNER_TEMP/npu-kernel-ci/venv/bin/npu-kernel-ci" action fetch

    - name: Restore the build cache
      if: steps.fetch.outputs.cache != ''
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ steps.fetch.outputs.cache }}
        key: ${{ steps.fetch.outputs.cache-key }}
        restore-keys: |
          ${{ steps.fetch.outputs.cache-of-job }}
          ${{ steps.fetch.outputs.cache-of-any-job }}

    - name: Run npu-kernel-ci
      id: run
      if: inputs.command != 'publish'
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        BASE: ${{ steps.fetch.outputs.base }}
        JOB_INDEX: ${{ strategy.job-index }}
        JOB_WORKFLOW_REF: ${{ job.workflow_ref }}
        JOB_CHECK_RUN_ID: ${{ job.check_run_id }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_REPO: ${{ inputs.repo }}
        INPUT_OP: ${{ inputs.op }}
        INPUT_CASE: ${{ inputs.case }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_MAX_SHARDS: ${{ inputs.max-shards }}
        INPUT_RESULTS: ${{ inputs.results }}
        INPUT_BACKEND: ${{ inputs.backend }}
        INPUT_SOC: ${{ inputs.soc }}
        INPUT_STANDARD: ${{ inputs.standard }}
        INPUT_SEED: ${{ inputs.seed }}
        INPUT_MAX_CASES: ${{ inputs.max-cases }}
        INPUT_REPEAT: ${{ inputs.repeat }}
        INPUT_CLEAR_L0: ${{ inputs.clear-l0 }}
        INPUT_CLEAR_UB: ${{ inputs.clear-ub }}
        INPUT_CLEAR_L1: ${{ inputs.clear-l1 }}
        INPUT_PROFILE_RUNS: ${{ inputs.profile-runs }}
        INPUT_PROFILE_CASES: ${{ inputs.profile-cases }}
        INPUT_MAX_GROWTH: ${{ inputs.max-growth }}
        INPUT_DEVICES: ${{ inputs.devices }}
        INPUT_CLEAR_ATOMIC: ${{ inputs.clear-atomic }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
        INPUT_TIME_BUDGET: ${{ inputs.time-budget }}
        INPUT_JOBS: ${{ inputs.jobs }}
        INPUT_MEMORY: ${{ inputs.memory }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_ALLOW_UNTESTED: ${{ inputs.allow-untested }}
        INPUT_LIBRARY: ${{ inputs.library }}
        INPUT_CACHE_DIR: ${{ inputs.cache-dir }}
        INPUT_CACHE_LIMIT: ${{ inputs.cache-limit }}
        INPUT_SHARED_CACHE: ${{ inputs.shared-cache }}
        INPUT_CONTAINER: ${{ inputs.container }}
        INPUT_PACKAGES: ${{ inputs.packages }}
        INPUT_REGISTRY: ${{ inputs.registry }}
        INPUT_BUILD_ARGS: ${{ inputs.build-args }}
        INPUT_UPLOAD: ${{ inputs.upload }}
        INPUT_ARTIFACT_NAME: ${{ inputs.artifact-name }}
      # exec lets a cancel's signal reach the command, which then ends its container and writes the reports.
      run: exec "$RUNNER_TEMP/npu-kernel-ci/venv/bin/npu-kernel-ci" action run

    - name: Upload the results
      if: always() && steps.run.outputs.results != '' && steps.run.outputs.upload == 'true'
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.run.outputs.artifact }}
        path: ${{ steps.run.outputs.results }}
        overwrite: true

    - name: Save the build cache
      if: ${{ !cancelled() && steps.fetch.outputs.cache != '' && steps.run.outputs.built == 'true' }}
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ steps.fetch.outputs.cache }}
        key: ${{ steps.fetch.outputs.cache-key }}

    - name: Publish
      if: >-
        ${{ inputs.command == 'publish' && success() ||
        !cancelled() && inputs.publish != 'false' && inputs.publish != '' && steps.run.outputs.results != '' }}
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_REPO: ${{ inputs.repo }}
        INPUT_RESULTS: ${{ steps.run.outputs.results || inputs.results }}
        INPUT_PUBLISH: ${{ inputs.publish }}
        INPUT_NAME: ${{ inputs.name }}
      run: exec "$RUNNER_TEMP/npu-kernel-ci/venv/bin/npu-kernel-ci" action publish
