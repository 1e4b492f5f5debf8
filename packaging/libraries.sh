#!/bin/sh
# Usage: libraries.sh FOLDER
#
# Makes FOLDER/prefix: a compiler for glibc 2.17, and the libraries that the portable wheel bundles.
# zlib, ISA-L and Jansson are conda-forge's builds. The rest are compiled from Debian's sources,
# which stay in FOLDER/sources: libelf and Nettle so that we hold the exact source that the LGPL
# asks for, and libzip because every ready build of it links OpenSSL.
set -eu

for tool in micromamba apt-get dpkg-source cmake make pkg-config; do
    command -v "$tool" >/dev/null || {
        echo "$0: building the portable wheel needs $tool" >&2
        exit 1
    }
done

mkdir -p "$1"
cd "$1"
top=$PWD
prefix=$top/prefix
triple=x86_64-conda-linux-gnu
jobs=$(nproc)
rm -rf prefix sources work
mkdir -p sources work
exec 3>&2

# Prints a step's output only if the step fails. (`step || ...` would switch off `set -e` in it.)
quietly() {
    trap 'cat "$top/work/log" >&3' EXIT
    "$@" >"$top/work/log" 2>&1
    trap - EXIT
}

# keep_licence NAME VERSION ORIGIN FILE...
keep_licence() {
    folder=$prefix/licences/$1
    mkdir -p "$folder"
    printf '%-10s%-14s%s\n' "$1" "$2" "$3" >>"$prefix/versions"
    shift 3
    cp "$@" "$folder"
}

install_toolchain() {
    quietly micromamba create --yes --prefix "$prefix" --override-channels --channel conda-forge \
        gcc_impl_linux-64=12.4 sysroot_linux-64=2.17 m4 zlib=1.3.2 isa-l=2.32.1 jansson=2.15.0
    # conda's specs file gives everything that the compiler links an RPATH into the prefix.
    rm "$prefix/lib/gcc/$triple"/*/specs
    for name in zlib isa-l jansson; do
        record=$(echo "$prefix/conda-meta/$name"-[0-9]*.json)
        package=$(sed -n 's/.*"extracted_package_dir": "\([^"]*\)".*/\1/p' "$record")
        version=$(sed -n 's/.*"version": "\([^"]*\)".*/\1/p' "$record")
        keep_licence "$name" "$version" "conda-forge's build" "$package"/info/licenses/*
    done
}

# apt, with the source side of this machine's Debian mirrors and a state of its own.
private_apt() {
    apt-get -o "Dir::Etc::SourceList=$top/work/sources.list" -o Dir::Etc::SourceParts=/dev/null \
        -o "Dir::State::Lists=$top/work/lists" -o "Dir::Cache=$top/work" "$@"
}

fetch_sources() {
    mkdir -p work/lists/partial
    # shellcheck disable=SC2016 # apt expands these.
    apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' \
        'Identifier: Packages' 'Origin: Debian' 'Component: main' | sort -u >work/sources.list
    [ -s work/sources.list ] || {
        echo "$0: apt knows no Debian mirror; on Debian, run apt-get update" >&2
        return 1
    }
    quietly private_apt update
    (cd sources && quietly private_apt source --download-only elfutils nettle libzip)
    for name in elfutils nettle libzip; do
        quietly dpkg-source --extract sources/"$name"_*.dsc "work/$name"
    done
}

# keep_debian_licence NAME FILE..., in the folder of that package's source.
keep_debian_licence() {
    name=$1
    shift
    version=$(sed -n '1s/.*(\(.*\)).*/\1/p' debian/changelog)
    keep_licence "$name" "$version" "compiled from Debian's source package" debian/copyright "$@"
}

build_libelf() {
    ./configure --prefix="$prefix" --disable-debuginfod --disable-libdebuginfod --disable-nls \
        --disable-demangler --disable-dependency-tracking --without-bzlib --without-lzma \
        --without-zstd
    make -j"$jobs" -C lib
    make -j"$jobs" -C libelf libelf.so
    cp -P libelf/libelf.so libelf/libelf.so.1 "$prefix/lib"
    # Its elf.h too: glibc 2.17's lacks the newer constants, such as PT_GNU_PROPERTY.
    cp libelf/libelf.h libelf/gelf.h libelf/elf.h "$prefix/include"
    cp config/libelf.pc "$prefix/lib/pkgconfig"
}

# --enable-fat picks the processor's SHA instructions at run time.
build_nettle() {
    ./configure --prefix="$prefix" --libdir="$prefix/lib" --enable-fat --disable-public-key \
        --disable-static --disable-openssl --disable-documentation
    make -j"$jobs" install-here
}

build_libzip() {
    cmake -B out -DCMAKE_INSTALL_PREFIX="$prefix" -DCMAKE_INSTALL_LIBDIR=lib \
        -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_SKIP_RPATH=ON \
        -DENABLE_GNUTLS=OFF -DENABLE_MBEDTLS=OFF -DENABLE_OPENSSL=OFF -DENABLE_COMMONCRYPTO=OFF \
        -DENABLE_BZIP2=OFF -DENABLE_LZMA=OFF -DENABLE_ZSTD=OFF \
        -DBUILD_TOOLS=OFF -DBUILD_REGRESS=OFF -DBUILD_EXAMPLES=OFF -DBUILD_DOC=OFF
    make -j"$jobs" -C out install
}

echo "Fetching the compiler and the sources"
install_toolchain
fetch_sources

unset MAKEFLAGS MAKELEVEL CXX
export PATH="$prefix/bin:$PATH" CC="$triple-gcc" CPPFLAGS="-I$prefix/include"
export CFLAGS="-O2 -fstack-protector-strong -ffile-prefix-map=$top=."
export LDFLAGS="-s -L$prefix/lib -Wl,-z,relro,-z,now,-z,noexecstack"
export PKG_CONFIG_LIBDIR="$prefix/lib/pkgconfig" PKG_CONFIG_PATH=

echo "Compiling libelf, Nettle and libzip"
cd "$top/work/elfutils"
quietly build_libelf
keep_debian_licence elfutils COPYING COPYING-LGPLV3
cd "$top/work/nettle"
quietly build_nettle
keep_debian_licence nettle COPYINGv3 COPYING.LESSERv3
cd "$top/work/libzip"
quietly build_libzip
keep_debian_licence libzip LICENSE

cd "$top"
rm -rf work
