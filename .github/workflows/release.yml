# Builds and tests the files of a release, and keeps them as the run's artifact. It publishes nothing.
name: Release files

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  files:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      image: debian:12
      # The tests enter other roots.
      options: --privileged
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: The tag names the version
        run: test "$GITHUB_REF_NAME" = "v$(cat VERSION)"
      - run: ./bootstrap dist test
      - run: make -j"$(nproc)" dist
      - run: make -j"$(nproc)" test-real ARGS='tests/packaging/test_portable_platforms.py'
      - uses: actions/upload-artifact@v4
        with:
          name: wheelfix-${{ github.ref_name }}
          path: dist/
          if-no-files-found: error
