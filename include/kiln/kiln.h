/* Kiln: a lazy JIT compiler for array expressions. This header includes all the others. */
#ifndef KILN_KILN_H
#define KILN_KILN_H

#include <kiln/core.h>
#include <kiln/create.h>
#include <kiln/device.h>
#include <kiln/elementwise.h>
#include <kiln/formula.h>
#include <kiln/index.h>
#include <kiln/interop.h>
#include <kiln/linalg.h>
#include <kiln/npy.h>
#include <kiln/random.h>
#include <kiln/reduce.h>
#include <kiln/sample.h>
#include <kiln/scan.h>
#include <kiln/scatter.h>
#include <kiln/sort.h>
#include <kiln/sparse.h>
#include <kiln/view.h>

#endif
