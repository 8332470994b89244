/* NumPy's .npy files. */
#ifndef KILN_NPY_H
#define KILN_NPY_H

#include <kiln/core.h>

KILN_BEGIN_DECLARATIONS

/* Reads a file or a pipe to the thread's current device: format versions 1 to 3, in either order
 * and either byte order. A column-major file gives a transposed view, which costs no copy. */
KILN_API kiln_array *kiln_load_npy(const char *path);

/* Evaluates the array and writes it row-major. The file is replaced whole or not at all. */
KILN_API kiln_status kiln_save_npy(kiln_array *array, const char *path);

/* Evaluates the arrays together, and writes each to its path. No file is replaced until all of
 * them have been written in full. */
KILN_API kiln_status kiln_save_npy_files(kiln_arrays arrays, const char *const *paths);

KILN_END_DECLARATIONS

#endif
