#include "kernels/skeletons.h"

#include "kernels/routines.h"

const struct routine_info routines[ROUTINE_COUNT] = {
    [ROUTINE_SCAN] = {"scan", "osi", {"osi"}, "osi", false, skeleton_scan},
    [ROUTINE_SEGMENTED_SCAN] =
        {"segmented_scan", "osi", {"osi", "osi"}, "osi", false, skeleton_scan},
    [ROUTINE_SEGMENTS] = {"segments", "sie", {"ei", "s", "s"}, "si", false, skeleton_segments},
    [ROUTINE_SORT] = {"sort", "osi", {"osi"}, "osi", false, skeleton_sort},
    [ROUTINE_SEARCH] = {"search", "sq", {"s", "q"}, "q", false, skeleton_search},
    [ROUTINE_MATMUL] =
        {"matmul", "bmnk", {"bmk", "bkn"}, "bmn", false, skeleton_matmul, READING_FOR_TILES},
    [ROUTINE_SCATTER] = {"scatter", "eit", {"ti", "e", "ei"}, "ti", true, skeleton_scatter},
    [ROUTINE_TRANSPOSE] = {"transpose", "brc", {"brc"}, "brc", true, skeleton_transpose},
    [ROUTINE_CORRELATE] =
        {"correlate", "brct", {"brct", "bt"}, "brc", false, skeleton_correlate, READING_WINDOWS},
};
