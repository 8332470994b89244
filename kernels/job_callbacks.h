/* What the maker of a job supplies. kernels/job.h says what each does. */
#ifndef KERNELS_JOB_CALLBACKS_H
#define KERNELS_JOB_CALLBACKS_H

#include "kernels/job.h"

/* In place of a phase: the results that have one value per row. */
enum {
    JOB_ROW_PHASE = -1
};

struct job_callbacks {
    void (*merge)(struct job *job, int slower, int faster);
    void (*swap_sides)(struct job *job, int first, int second);
    bool (*widen_indices)(struct job *job);
    void (*enter_section)(struct job *job, struct section section);
    struct ir *(*begin)(struct job *job, const char *name, int group_size);
    void (*launch)(struct job *job, int64_t group_count);
    struct scratch (*scratch)(struct job *job, int64_t bytes, bool zeroed);
    ir_value (*scratch_buffer)(struct job *job, struct scratch scratch, enum ir_kind kind,
                               enum ir_access access, const char *name);
    ir_value (*target_buffer)(struct job *job, enum ir_kind kind);
    struct layout (*layout)(struct job *job, int operand, int dimension);
    struct element (*load)(struct job *job, int operand, struct position position);
    void (*prefetch)(struct job *job, struct position position);
    /* Outside a job of rows, everything is stored in phase 0. */
    void (*store)(struct job *job, int phase, struct position position, struct element result);
    ir_value (*result_address)(struct job *job, struct position position);
    int (*relay_bytes)(struct job *job, int line_dimension, int step_dimension);
    void (*store_relayed)(struct job *job, int phase, struct relay relay, ir_value place,
                          int lanes);
    void (*store_turned)(struct job *job, int phase, struct position rows);
    ir_value (*is_regular)(struct job *job, int operand, struct position position);
    ir_value (*run_length)(struct job *job, ir_value start, ir_value most);
    void (*give)(struct job *job, int operand, struct element result);
};

#endif
