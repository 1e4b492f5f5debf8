# Tries wheelfix on the newest releases of real packages, so that a stale catalog is noticed.
name: Newest releases

on:
  schedule:
    - cron: "23 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

env:
  WHEELFIX_NEWEST: 1

jobs:
  newest:
    strategy:
      fail-fast: false
      matrix:
        include:
          - target: test-real
          - { target: breadth, args: --only science }
          - { target: breadth, args: --only services }
          - { target: breadth, args: --only torch }
    runs-on: ubuntu-latest
    timeout-minutes: 300
    container:
      image: debian:12
      # The tests mount file systems and enter other roots.
      options: --privileged
      volumes:
        - /usr/local/lib/android:/unused/android
        - /usr/share/dotnet:/unused/dotnet
    steps:
      - name: Make room for the wheels by deleting two of the runner's own toolkits
        if: runner.environment == 'github-hosted'
        run: find /unused -mindepth 2 -delete
      # Without git, the checkout would be a plain folder and not a repository.
      - run: apt-get update -qq && apt-get install -qq --no-install-recommends git ca-certificates
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: git config --global --add safe.directory "$PWD"
      - run: ./bootstrap
      # It fetches the other Pythons and the conda packages.
      - uses: mamba-org/setup-micromamba@v2
        if: matrix.target == 'test-real'
        with:
          init-shell: none
      - run: make -j"$(nproc)" --silent "$TARGET" ARGS="$ARGS"
        env:
          TARGET: ${{ matrix.target }}
          ARGS: ${{ matrix.args }}
