#!/bin/sh
# Runs a command on Level Zero, through the real loader and its validation layer.
#
#     scripts/level-zero.sh build/libze_test_driver.so COMMAND...   on the test driver
#     scripts/level-zero.sh tgllp|skl|dg2|pvc COMMAND...            on Intel's driver, simulating
#
# A simulated GPU builds and launches kernels, and computes nothing.
set -eu

driver=${1:?usage: level-zero.sh DRIVER.so|tgllp|skl|dg2|pvc COMMAND...}
shift
export KILN_DEVICE=level-zero:0 ZE_ENABLE_VALIDATION_LAYER=1 ZE_ENABLE_PARAMETER_VALIDATION=1

case $driver in
*.so)
    ZE_ENABLE_ALT_DRIVERS=$(realpath -e "$driver")
    export ZE_ENABLE_ALT_DRIVERS
    exec "$@"
    ;;
dg2 | pvc) export HardwareInfoOverride=2x4x16 ;;
tgllp | skl) ;;
*)
    echo "level-zero.sh: $driver is neither a driver nor a GPU that can be simulated" >&2
    exit 2
    ;;
esac

# Receiver 1 writes the GPU's commands to a file.
export NEOReadDebugKeys=1 SetCommandStreamReceiver=1 AUBDumpCaptureFileName=/dev/null
export ProductFamilyOverride="$driver"
exec "$@"
