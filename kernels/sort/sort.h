/* What the ways of sorting share. A row is one run along the sorted dimension. */
#ifndef KERNELS_SORT_SORT_H
#define KERNELS_SORT_SORT_H

#include "kernels/sort/keys.h"
#include "kernels/walk.h"

enum sort_dimension {
    SORT_OUTER,
    SORT_ALONG,
    SORT_INNER,
};

struct sort {
    struct job *job;
    int64_t rows;
    int64_t length;
    kiln_dtype dtype;
    enum ir_kind word_kind;
    int key_bits;
    bool descending;
    bool gives_positions;
};

/* The longest row that each way can take, and the way itself. */
int64_t sort_by_counting_limit(void);
void sort_by_counting(const struct sort *sort);
int64_t sort_by_merging_limit(const struct sort *sort);
void sort_by_merging(const struct sort *sort);
void sort_by_radix(const struct sort *sort);

/* A position in the row of this number, for the functions below to move along. */
struct position sort_row(const struct sort *sort, struct ir *ir, ir_value row);
struct position sort_place(struct position row, ir_value place);

ir_value sort_load_key(const struct sort *sort, struct ir *ir, struct position position);
/* Stores the result for the element that came from `origin` in the same row. */
void sort_store_from(const struct sort *sort, struct ir *ir, struct position position,
                     ir_value origin);

#endif
