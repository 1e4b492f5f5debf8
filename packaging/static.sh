#!/bin/sh
# Usage: static.sh FOLDER MACHINE, from the repository root.
#
# Compiles FOLDER/wheelfix against the work of libraries.sh, to which FOLDER/libraries leads, and
# installs it in FOLDER/tree with its licences. RELEASE_URL, if it is set, is the address of the
# folder in which the files of the release will be published.
set -eu

# The libraries take minutes to compile, so checkouts share them while their script stays the same.
cache=${LIBRARY_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/wheelfix/static}
libraries=$(realpath -m "$cache/$(cksum <packaging/libraries.sh | cut -d ' ' -f 1)/$2")
case $libraries in *[[:space:]]*)
    echo "$0: the libraries cannot be compiled in $cache; set LIBRARY_CACHE to a path without spaces" >&2
    exit 1
    ;;
esac
if [ ! -e "$libraries/ready" ]; then
    packaging/libraries.sh "$libraries" "$2"
    touch "$libraries/ready"
fi

top=$(realpath -m "$1")
if [ "$(realpath -m "$top/libraries")" != "$libraries" ]; then
    rm -rf "$top"
    mkdir -p "$top"
    ln -s "$libraries" "$top/libraries"
fi
prefix=$libraries/prefix
documents=$top/tree/share/doc/wheelfix

# make knows an object's headers only under the spelling of BUILD that compiled it, so keep to one.
objects=$(realpath --relative-to=. "$top")
rm -rf "$top/tree"
PKG_CONFIG_LIBDIR="$prefix/lib/pkgconfig" PKG_CONFIG_PATH='' make --silent install \
    BUILD="$objects" DESTDIR="$top/tree" PREFIX= ISAL=yes \
    CC="$prefix/bin/cc" AR="$2-linux-gnu-ar" \
    CPPFLAGS= CFLAGS='-O2 -fstack-protector-strong' \
    LDFLAGS="-s -Wl,--gc-sections,-z,relro,-z,now $prefix/lib/mimalloc.o"

release=${RELEASE_URL:+${RELEASE_URL%/}/}wheelfix-$(cat VERSION)
mkdir -p "$documents"
cp -R "$prefix/licences/." "$documents"
rm "$documents"/*/version
cat >"$documents/NOTICE" <<NOTICE
These libraries are linked into this build of wheelfix:

$(cat "$prefix"/licences/*/version)

The copyright notices and licence of each are in the folder of its name, beside this file. The
program also holds a few routines of GCC's runtime library, under the GCC Runtime Library Exception.

libelf (part of elfutils) and Nettle are used under the GNU Lesser General Public License, version
3 or later, and libiberty under version 2 or later. You may change them and link wheelfix against
the result. All that this takes is in two files, which were released together with this wheel:

$release.tar.gz
$release-library-sources.tar

The first is the source of wheelfix, with the scripts that compiled it, and docs/install.md in it
gives the steps. The second is Debian's source of the versions above, unchanged:

$(cd "$libraries/sources" && sha256sum -- *)
NOTICE
