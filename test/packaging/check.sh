#!/bin/bash
# Installs Kiln from a source archive and from this checkout's git URL, outside the checkout, and
# builds examples/slope.c against it: as C and C++, shared and static, by pkg-config and by CMake.
#
#     test/packaging/check.sh ARCHIVE
set -euo pipefail

archive=$(realpath "$1")
checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset MAKEFLAGS LD_LIBRARY_PATH

fail() {
    echo "packaging: $*" >&2
    exit 1
}

install_from() {
    make --silent -C "$1" -j"$(nproc)" CFLAGS=-O0 install PREFIX="$work/$1-prefix"
}

# PROGRAM LIBRARY: the program is right, and needs the shared library only if it was meant to.
check_program() {
    [ "$("$1")" = "7.6811 14.1510" ] || fail "$1 prints the wrong answer"
    local linked=static wanted=shared
    [[ $(readelf --dynamic "$1") != *'[libkiln.so.1]'* ]] || linked=shared
    [[ $2 != *static ]] || wanted=static
    [ $linked = $wanted ] || fail "$1 is $linked, not $wanted"
}

check_with_pkg_config() {
    local flags
    for library in kiln kiln-static; do
        read -ra flags < <(PKG_CONFIG_PATH=$1/lib/pkgconfig pkg-config --cflags --libs $library)
        cc -std=c11 -Wall -Wextra -Werror user/slope.c "${flags[@]}" -o slope
        check_program ./slope $library
        c++ -std=c++20 -Wall -Wextra -Werror user/slope.cpp "${flags[@]}" -o slope
        check_program ./slope $library
    done
}

check_with_cmake() {
    cmake -S user -B user/build -DCMAKE_PREFIX_PATH="$1" >/dev/null
    cmake --build user/build >/dev/null
    for program in user/build/slope.{c,cpp}-{kiln,kiln_static}; do
        check_program "$program" "$program"
    done
}

check_files() {
    local others
    others=$({
        nm --dynamic --defined-only "$1/lib/libkiln.so"
        nm --extern-only --defined-only "$1/lib/libkiln.a"
    } | awk 'NF == 3 && $3 !~ /^kiln_/ { print $3 }')
    [ -z "$others" ] || fail "the libraries export" "$others"
    [ -s "$1/share/man/man1/kiln.1" ] || fail "there is no manual page"
    "$1/bin/kiln" devices >/dev/null
    for header in "$1"/include/kiln/*.h; do
        cc -std=c11 -Wall -Wextra -Werror -fsyntax-only -I"$1/include" -include "$header" -xc /dev/null
        c++ -std=c++20 -Wall -Wextra -Werror -fsyntax-only -I"$1/include" -include "$header" -xc++ /dev/null
    done
}

mkdir archive user
tar --extract --file "$archive" --directory archive --strip-components=1
cp archive/examples/slope.c archive/test/packaging/CMakeLists.txt user
cp user/slope.c user/slope.cpp
install_from archive
rm -rf archive
check_files "$work/archive-prefix"
check_with_pkg_config "$work/archive-prefix"
mv archive-prefix moved
check_with_cmake "$work/moved"

git -c advice.detachedHead=false clone --quiet "file://$checkout" clone
install_from clone
rm -rf clone
check_with_pkg_config "$work/clone-prefix"
echo "Kiln installs from its archive and from git, and builds with pkg-config and CMake."
