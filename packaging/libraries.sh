#!/bin/sh
# Usage: libraries.sh FOLDER MACHINE, where MACHINE is x86_64 or aarch64.
#
# Makes FOLDER/prefix: musl, a compiler driver bin/cc that links against it statically, and the
# libraries that wheelfix needs. Those are compiled from Debian's source packages, which stay in
# FOLDER/sources, because Debian's own builds of them are made for glibc.
set -eu

machine=$2
case $machine in
x86_64) debian_machine=amd64 ;;
aarch64) debian_machine=arm64 ;;
*)
    echo "$0: the machine must be x86_64 or aarch64, not $machine" >&2
    exit 2
    ;;
esac
triple=$machine-linux-gnu
projects='zlib libdeflate libzstd libisal jansson libzip nettle elfutils libiberty mimalloc'

mkdir -p "$1"
cd "$1"
top=$PWD
prefix=$top/prefix
rm -rf prefix sources work
mkdir -p prefix/bin prefix/include prefix/lib/pkgconfig sources work/lists/partial
exec 3>&2

# Prints a step's output only if the step fails. (`step || ...` would switch off `set -e` in it.)
quietly() {
    log=$(mktemp "$top/work/log.XXXXXX")
    trap 'cat "$log" >&3' EXIT
    "$@" >"$log" 2>&1
    trap - EXIT
}

# keep_licence NAME VERSION FILE...
keep_licence() {
    folder=$prefix/licences/$1
    mkdir -p "$folder"
    printf '%-12s%s\n' "$1" "$2" >"$folder/version"
    shift 2
    cp "$@" "$folder"
}

# apt with a state of its own, so that this machine's settings stay as they are.
private_apt() {
    apt-get -o "Dir::Etc::SourceList=$top/work/sources.list" -o Dir::Etc::SourceParts=/dev/null \
        -o "Dir::State::Lists=$top/work/lists" -o "Dir::Cache=$top/work" \
        -o "APT::Architectures::=$debian_machine" -o Acquire::Languages=none "$@"
}

fetch() {
    # shellcheck disable=SC2016 # apt expands these.
    archive=$(apt-get indextargets --format '$(REPO_URI) $(RELEASE) main' \
        'Identifier: Packages' 'Label: Debian' 'Component: main' | sort -u)
    [ -n "$archive" ] || {
        echo "apt knows no Debian mirror; on Debian, run apt-get update"
        return 1
    }
    echo "$archive" | sed "h; s/^/deb-src /p; g; s/^/deb [arch=$debian_machine] /" >work/sources.list
    private_apt update
    (cd work && private_apt download "musl-dev:$debian_machine" "musl:$debian_machine")
    # shellcheck disable=SC2086 # one word for each project
    (cd sources && private_apt source --download-only $projects)
}

# Debian's settings for gcc name /usr and link dynamically. These name the prefix, and make static
# programs that are still loaded at a random address.
install_musl() {
    dpkg-deb --extract work/musl_*.deb "$prefix/musl" # the loader, which the tests run
    dpkg-deb --extract work/musl-dev_*.deb "$prefix/musl"
    sed -e "s|/usr/|$prefix/musl/usr/|g" -e 's/Scrt1/rcrt1/' \
        -e 's/^-dynamic-linker [^ ]*/-static -pie --no-dynamic-linker -z text -z noexecstack/' \
        "$prefix/musl/usr/lib/$machine-linux-musl/musl-gcc.specs" >"$prefix/specs"
    cat >"$prefix/bin/cc" <<DRIVER
#!/bin/sh
exec $triple-gcc -specs '$prefix/specs' "\$@" -isystem '$prefix/include' -L '$prefix/lib'
DRIVER
    chmod +x "$prefix/bin/cc"
    keep_licence musl "$(dpkg-deb --field work/musl-dev_*.deb Version)" \
        "$prefix/musl/usr/share/doc/musl-dev/copyright"
}

# Takes the name that pkg-config knows, and the name of the library.
describe() {
    printf 'Name: %s\nDescription:\nVersion: %s\nLibs: -l%s\n' "$1" "$version" "$2" \
        >"$prefix/lib/pkgconfig/$1.pc"
}

with_cmake() {
    cmake -B out -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_INSTALL_PREFIX="$prefix" \
        -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_PREFIX_PATH="$prefix" -DBUILD_SHARED_LIBS=OFF "$@"
    make -C out install
}

# Each build_ function runs in the unpacked source, and names its licence files in `licences`.

build_zlib() {
    ./configure --static --prefix="$prefix"
    make install
    licences=README
}

build_libdeflate() {
    make libdeflate.a
    cp libdeflate.a "$prefix/lib"
    cp libdeflate.h "$prefix/include"
    describe libdeflate deflate
    licences=COPYING
}

build_libzstd() {
    make -C lib libzstd.a ZSTD_LIB_COMPRESSION=0 ZSTD_LIB_DICTBUILDER=0 ZSTD_LEGACY_SUPPORT=0 \
        ZSTD_NO_ASM=1
    cp lib/libzstd.a "$prefix/lib"
    cp lib/zstd.h "$prefix/include"
    describe libzstd zstd
    licences=LICENSE
}

build_libisal() {
    if [ "$machine" = aarch64 ]; then
        # musl comes without the kernel's headers.
        install -D "/usr/$triple/include/asm/hwcap.h" include/asm/hwcap.h
    fi
    make -f Makefile.unx lib units='crc igzip' host_cpu="$machine" CC="$CC" AR="$AR" DEBUG= \
        lib_name="$prefix/lib/libisal.a"
    cp -R include "$prefix/include/isa-l"
    describe libisal isal
    licences=LICENSE
}

build_jansson() {
    with_cmake -DJANSSON_BUILD_DOCS=OFF -DJANSSON_EXAMPLES=OFF -DJANSSON_WITHOUT_TESTS=ON
    licences=LICENSE
}

build_libzip() {
    with_cmake -DZLIB_LIBRARY="$prefix/lib/libz.a" -DZLIB_INCLUDE_DIR="$prefix/include" \
        -DENABLE_GNUTLS=OFF -DENABLE_MBEDTLS=OFF -DENABLE_OPENSSL=OFF -DENABLE_COMMONCRYPTO=OFF \
        -DENABLE_BZIP2=OFF -DENABLE_LZMA=OFF -DENABLE_ZSTD=OFF \
        -DBUILD_TOOLS=OFF -DBUILD_REGRESS=OFF -DBUILD_EXAMPLES=OFF -DBUILD_DOC=OFF
    licences=LICENSE
}

# --enable-fat picks the processor's SHA instructions at run time.
build_nettle() {
    ./configure --host="$machine-linux-musl" --prefix="$prefix" --libdir="$prefix/lib" \
        --enable-fat --disable-public-key --disable-shared --disable-openssl \
        --disable-documentation --disable-dependency-tracking
    make install-static install-headers install-pkgconfig
    licences='COPYINGv3 COPYING.LESSERv3'
}

# musl lacks argp, fts and obstack. Only the other parts of elfutils use them.
build_elfutils() {
    ./configure --host="$machine-linux-musl" --disable-debuginfod --disable-libdebuginfod \
        --disable-nls --disable-demangler --disable-dependency-tracking --disable-symbol-versioning \
        --without-bzlib --without-lzma --without-zstd ac_cv_search_argp_parse='none required' \
        ac_cv_search_fts_close='none required' ac_cv_search__obstack_free='none required'
    make -C libelf libelf.a
    cp libelf/libelf.a "$prefix/lib"
    cp libelf/libelf.h libelf/gelf.h "$prefix/include"
    describe libelf elf
    licences='COPYING COPYING-LGPLV3'
}

# wheelfix takes only two demanglers, and they compile without being configured.
build_libiberty() {
    for part in cp-demangle rust-demangle safe-ctype; do
        # shellcheck disable=SC2086 # several flags
        "$CC" $CFLAGS -Iinclude -DHAVE_STDLIB_H -DHAVE_STRING_H -DHAVE_LIMITS_H -DHAVE_ALLOCA_H \
            -c "libiberty/$part.c"
    done
    "$AR" rcs "$prefix/lib/libiberty.a" ./*.o
    mkdir "$prefix/include/libiberty"
    cp include/ansidecl.h include/demangle.h include/libiberty.h "$prefix/include/libiberty"
    licences=libiberty/COPYING.LIB
}

# With musl's own allocator, a check or a repair takes up to half as long again.
build_mimalloc() {
    # shellcheck disable=SC2086 # several flags
    "$CC" $CFLAGS -Iinclude -DNDEBUG -DMI_MALLOC_OVERRIDE -fno-builtin-malloc \
        -ftls-model=initial-exec -c src/static.c -o "$prefix/lib/mimalloc.o"
    licences=LICENSE
}

build() (
    quietly dpkg-source --extract sources/"$1"_*.dsc "work/$1"
    cd "work/$1"
    version=$(sed -n '1s/.*(\(.*\)).*/\1/p' debian/changelog)
    quietly "build_$1"
    # shellcheck disable=SC2086 # one word for each file
    keep_licence "$1" "$version" debian/copyright $licences
)

echo "Fetching musl and the libraries' sources for $machine"
quietly fetch
install_musl

unset MAKELEVEL MFLAGS CXX CPPFLAGS LDFLAGS BUILD PREFIX DESTDIR
MAKEFLAGS=-j$(nproc)
export MAKEFLAGS CC="$prefix/bin/cc" AR="$triple-ar" RANLIB="$triple-ranlib"
export CFLAGS="-O2 -fstack-protector-strong -ffunction-sections -fdata-sections"
export PKG_CONFIG_LIBDIR="$prefix/lib/pkgconfig" PKG_CONFIG_PATH=

for project in $projects; do
    echo "Compiling $project for $machine"
    build "$project"
done
rm -rf work
