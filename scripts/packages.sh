#!/bin/sh
# Installs the Debian or Ubuntu packages that are missing from the named groups, and says so first.
#
#     scripts/packages.sh build|device|test|ci...
set -eu

packages_of() {
    case $1 in
    build)
        echo gcc g++ libc6-dev binutils ocl-icd-opencl-dev libze-dev spirv-headers spirv-tools \
            libxxhash-dev libdlpack-dev
        ;;
    device) echo pocl-opencl-icd ;;
    test)
        echo check libsubunit-dev python3 python3-venv libze1 intel-opencl-icd llvm-spirv-15 \
            libclblast-dev
        ;;
    ci)
        echo make git clang clang-format clang-tidy libclang-rt-dev shellcheck oclgrind gcovr \
            cmake pkgconf abigail-tools libopenmpi-dev openmpi-bin
        ;;
    *)
        echo "packages.sh: there is no group $1" >&2
        exit 2
        ;;
    esac
}

wanted=
for group in "$@"; do
    wanted="$wanted $(packages_of "$group")"
done

if ! command -v apt-get >/dev/null; then
    echo "This system has no apt-get. Kiln needs its equivalents of:$wanted" >&2
    exit 0
fi

missing=
for package in $wanted; do
    dpkg-query --show --showformat '${db:Status-Status}\n' "$package" 2>/dev/null |
        grep -qx installed || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

as_root=
[ "$(id -u)" -eq 0 ] || as_root=sudo
echo "Installing these system packages with ${as_root:+$as_root }apt-get:$missing"
$as_root apt-get update -qq
# shellcheck disable=SC2086 # a list of words
$as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --yes --no-install-recommends $missing >/dev/null
