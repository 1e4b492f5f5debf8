# Builds and tests the files of a release, and attaches them to the tag's GitHub release. It
# publishes to PyPI only once an owner has switched that on: see docs/contributing/publishing.md.
name: Release

on:
  push:
    tags: ["v*"]

permissions: {}

env:
  # The static wheels name this as the place of their source.
  RELEASE_URL: ${{ github.server_url }}/${{ github.repository }}/releases/download/${{ github.ref_name }}

jobs:
  files:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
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
          name: dist
          path: dist/
          if-no-files-found: error

  # The two jobs that may publish run none of the project's code.
  github:
    needs: files
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - name: Attach the wheels, the sdist and the libraries' sources
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          if gh release view "$GITHUB_REF_NAME" >/dev/null; then
            gh release upload "$GITHUB_REF_NAME" --clobber dist/*
          else
            gh release create "$GITHUB_REF_NAME" --verify-tag --title "wheelfix ${GITHUB_REF_NAME#v}" \
              --notes 'CHANGELOG.md lists the changes.' dist/*
          fi

  pypi:
    needs: github
    if: vars.PUBLISH_TO_PYPI == 'true'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - name: Anyone can fetch the libraries' sources, as the LGPL asks
        run: |
          sources="wheelfix-${GITHUB_REF_NAME#v}-library-sources.tar"
          curl --fail --silent --show-error --location "$RELEASE_URL/$sources" | cmp - "dist/$sources"
      - name: Only the wheels and the sdist go to the index
        run: mkdir index && mv dist/*.whl dist/*.tar.gz index
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: index
