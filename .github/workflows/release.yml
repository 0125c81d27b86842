name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions: {}

concurrency: release

jobs:
  names:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    outputs:
      sources: ${{ steps.names.outputs.sources }}
      bases: ${{ steps.names.outputs.bases }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Check that the tag is the version, and name the images
        id: names
        run: |
          scripts/setup
          test "$(.venv/bin/npu-kernel-ci --version)" = "npu-kernel-ci, version ${GITHUB_REF_NAME#v}"
          sources=$(.venv/bin/npu-kernel-ci action tag)
          bases=$(jq --compact-output . images/bases.json)
          printf 'sources=%s\nbases=%s\n' "$sources" "$bases" >>"$GITHUB_OUTPUT"

  runner:
    needs: names
    strategy:
      matrix:
        machine: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.machine }}
    permissions:
      contents: read
      packages: write # To push the image.
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: docker/login-action@dbcb813823bdd20940b903addbd779551569679f # v4.6.0
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - name: Build, try and push the runner
        run: scripts/release-image "$GITHUB_REF_NAME" .

  cann:
    needs: [names, runner]
    strategy:
      matrix:
        machine: [ubuntu-24.04, ubuntu-24.04-arm]
        image: ${{ fromJSON(needs.names.outputs.bases) }}
    runs-on: ${{ matrix.machine }}
    permissions:
      contents: read
      packages: write # To push the image.
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: docker/login-action@dbcb813823bdd20940b903addbd779551569679f # v4.6.0
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - name: Make room for CANN
        run: sudo rm -rf /usr/share/dotnet /usr/local/lib/android /opt/ghc
      - name: Build, try and push the runner on CANN
        env:
          BASE: ${{ matrix.image.base }}
          SOC: ${{ matrix.image.soc }}
        run: |
          scripts/release-image "$GITHUB_REF_NAME-$SOC" images --build-arg "BASE=$BASE" \
            --build-arg "RUNNER=ghcr.io/${GITHUB_REPOSITORY,,}:$GITHUB_REF_NAME-$RUNNER_ARCH"

  publish:
    needs: [names, runner, cann]
    runs-on: ubuntu-24.04
    permissions:
      contents: write # To move the major version's tag.
      packages: write # To name the images.
    steps:
      - uses: docker/login-action@dbcb813823bdd20940b903addbd779551569679f # v4.6.0
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - name: Join each image's two architectures under its names
        env:
          BASES: ${{ needs.names.outputs.bases }}
          SOURCES: ${{ needs.names.outputs.sources }}
        run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,}
          for suffix in "" $(jq --raw-output '"-" + .[].soc' <<<"$BASES"); do
            exact=$image:$GITHUB_REF_NAME$suffix
            docker buildx imagetools create --tag "$exact" --tag "$image:${GITHUB_REF_NAME%%.*}$suffix" \
              "$exact-X64" "$exact-ARM64"
          done
          docker buildx imagetools create --tag "$image:$SOURCES" "$image:$GITHUB_REF_NAME"
      - name: Move the major version's tag, now that its images exist
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          refs=repos/$GITHUB_REPOSITORY/git/refs
          major=${GITHUB_REF_NAME%%.*}
          gh api --method PATCH "$refs/tags/$major" --raw-field "sha=$GITHUB_SHA" --field force=true ||
            gh api "$refs" --raw-field "ref=refs/tags/$major" --raw-field "sha=$GITHUB_SHA"
