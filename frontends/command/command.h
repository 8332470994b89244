/* The parts of the kiln command. */
#ifndef FRONTENDS_COMMAND_COMMAND_H
#define FRONTENDS_COMMAND_COMMAND_H

#include "support/error.h"

#include <kiln/kiln.h>

enum {
    EXIT_USAGE = 2
};

/* What `kiln eval` is asked to do. Each list has room for every argument of the command. */
struct request {
    const char *formula;
    const char **input_names;
    const char **input_sources; /* each a number or a path */
    size_t input_count;
    const char **outputs;
    size_t output_count;
    const char *device;
    long repeats; /* 0 if not asked for */
    bool dumps;
    bool forbids_fusion;
    bool prints_statistics;
};

/* These print one line that starts with "kiln:", and return the exit status. */
int report_failure(void);
int report_usage(const char *format, ...) PRINTF_LIKE(1);

int run_eval(const struct request *request);

/* Prints to stdout in NumPy's layout. Of a large array it shows the edges. */
kiln_status print_array(kiln_array *array);

#endif
