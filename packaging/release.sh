#!/bin/sh
# Usage: release.sh DIST FOLDER..., from the repository root. static.sh has filled each FOLDER,
# which is named after its machine.
#
# Writes the files of a release to DIST: a manylinux and a musllinux wheel for each machine, the
# sdist, and the source of the libraries that the wheels hold.
set -eu

dist=$1
shift
sources=$(mktemp -d)
trap 'rm -rf "$sources"' EXIT

build() {
    uv build --quiet --no-create-gitignore --python "$(command -v python)" --out-dir "$dist" "$@"
}

build --sdist
for folder in "$@"; do
    machine=$(basename "$folder")
    for platform in "manylinux2014_$machine.manylinux_2_17_$machine" "musllinux_1_1_$machine"; do
        (
            WHEELFIX_TREE=$(realpath "$folder/tree")
            export WHEELFIX_TREE WHEELFIX_PLATFORM="$platform"
            build --wheel
        )
    done
    cp "$folder"/libraries/sources/* "$sources"
done
tar --create --file "$dist/wheelfix-$(cat VERSION)-library-sources.tar" --sort=name --owner=0 \
    --group=0 --mode=u=rwX,go=rX --mtime=@0 --transform='s/^\./sources/' -C "$sources" .
