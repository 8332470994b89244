#include "kernels/skeletons.h"

const struct routine_info routines[ROUTINE_COUNT] = {
    [ROUTINE_SCAN] = {"scan", "osi", {"osi"}, "osi"},
    [ROUTINE_SEGMENTED_SCAN] = {"segmented_scan", "osi", {"osi", "osi"}, "osi"},
    [ROUTINE_SEGMENTS] = {"segments", "osie", {"oei", "s", "s"}, "osi"},
};
