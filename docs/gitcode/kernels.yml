# For GitCode: copy this into .gitcode/workflows/. See docs/gitcode.md.
name: Kernels

on:
  pull_request:
    branches: ["*"]
  pull_request_comment:
    types: [created]
    branches: ["*"]
    comments: ["^/kernels"]

# Every step gets the job's own token, so the code under test can reach it. Keep it read-only.
permissions:
  repository: read

stages:
  test:
    name: Test
    jobs:
      JOB_test:
        name: test
        runs-on: [ubuntu-latest, x64, medium]
        container:
          image: ghcr.io/org/npu-kernel-ci:v1
        steps:
          - name: checkout
            identifier: checkout
            uses: checkout
            with:
              ref: ${{ atomgit.event.pull_request.merge_commit_sha || atomgit.sha }}
              fetch-depth: 0
          - name: run
            env:
              CHECKOUT: ${{ steps.checkout.outputs.path }}
            run: |
              cd "$CHECKOUT"
              base=$(npu-kernel-ci base)
              npu-kernel-ci run --base "${base:?the job is for no pull request}" --time-budget 1800
          - name: upload
            if: ${{ always() }}
            uses: upload-artifact
            with:
              name: npu-kernel-ci
              path: ${{ steps.checkout.outputs.path }}/npu-kernel-ci-results/

# This runs after a failure too. It is a job of its own, so that nothing of the pull request runs beside the secret.
post:
  jobs:
    JOB_publish:
      name: publish
      runs-on: [ubuntu-latest, x64, slim]
      container:
        image: ghcr.io/org/npu-kernel-ci:v1
      steps:
        - name: download
          uses: download-artifact
          with:
            name: npu-kernel-ci
            path: results/
        - name: publish
          env:
            # A fork's job gets no secret. With the read-only token it still writes the job summary.
            GITCODE_TOKEN: ${{ secrets.KERNELS_TOKEN || atomgit.token }}
            PULL_REQUEST: ${{ atomgit.event.pull_request.number }}
          run: npu-kernel-ci publish results --to gitcode --pull-request "$PULL_REQUEST"
