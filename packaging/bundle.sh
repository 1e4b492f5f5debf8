#!/bin/sh
# Usage: bundle.sh FOLDER DIST, from the repository root, after libraries.sh has filled FOLDER.
#
# Makes FOLDER/bundle, the contents of the portable wheel, and packs the sources of its LGPL
# libraries into DIST.
set -eu

top=$(cd "$1" && pwd)
dist=$2
prefix=$top/prefix
bundle=$top/bundle
tool=$prefix/bin/x86_64-conda-linux-gnu
sources=wheelfix-$(cat VERSION)-library-sources.tar

# Installers put a wheel's scripts in bin and its data beside bin. They do so for --target and
# --user too, and whatever the site folder is called. The second entry is for uv's symlink mode,
# where the program stays in the unpacked wheel. DT_RPATH, unlike DT_RUNPATH, also serves the
# libraries' own needs, and outranks the LD_LIBRARY_PATH of the environment being repaired.
# shellcheck disable=SC2016 # make halves the dollars, and the loader expands the rest.
search='$$ORIGIN/../libexec/wheelfix:$$ORIGIN/../data/libexec/wheelfix'

# -fPIC avoids copy relocations, which glibc 2.17 gets wrong when it is run as `ld.so PROGRAM`.
compile_program() {
    PKG_CONFIG_LIBDIR="$prefix/lib/pkgconfig" PKG_CONFIG_PATH='' make --silent install \
        BUILD="$top/objects" DESTDIR="$bundle" PREFIX= ISAL=yes CC="$tool-gcc" AR="$tool-ar" \
        CPPFLAGS=-D_FORTIFY_SOURCE=2 CFLAGS='-O2 -fPIC -fstack-protector-strong' \
        LDFLAGS="-s -Wl,-z,relro,-z,now,--disable-new-dtags,-rpath,'$search'"
}

# Whatever the program needs and the prefix has; glibc is in the sysroot instead.
copy_libraries() {
    for name in $("$tool-readelf" -d "$bundle/bin/wheelfix" | sed -n 's/.*(NEEDED).*\[\(.*\)]/\1/p'); do
        if [ -e "$prefix/lib/$name" ]; then
            install -D -m 755 "$prefix/lib/$name" "$bundle/libexec/wheelfix/$name"
        fi
    done
}

write_notice() {
    mkdir -p "$bundle/share/doc"
    cp -R "$prefix/licences" "$bundle/share/doc/wheelfix"
    cat >"$bundle/share/doc/wheelfix/NOTICE" <<NOTICE
This build of wheelfix comes with the shared libraries in libexec/wheelfix:

$(cat "$prefix/versions")

The copyright notices and licence of each are in the folder of its name, beside this file.

libelf (part of elfutils) and Nettle are used under the GNU Lesser General Public License, version
3 or later. You may replace them with your own builds, under the same file names. Their complete
source, with the script that compiled it, is distributed beside the wheel as
$sources. It is Debian's source of the versions above, unchanged:

$(cd "$top/sources" && sha256sum -- *)
NOTICE
}

rm -rf "$bundle"
compile_program
copy_libraries
write_notice
mkdir -p "$dist"
tar --create --file "$dist/$sources" --sort=name --owner=0 --group=0 --mtime=@0 \
    -C "$PWD/packaging" libraries.sh -C "$top" sources
