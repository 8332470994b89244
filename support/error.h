/* The calling thread's latest failure, and the name of the public call that it happened in. */
#ifndef SUPPORT_ERROR_H
#define SUPPORT_ERROR_H

#include <kiln/core.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

enum {
    ERROR_TEXT_BYTES = 2048
};

/* Records "CALL: message" as the thread's latest failure, and returns `status`. */
kiln_status error_set(kiln_status status, const char *format, ...) PRINTF_LIKE(2);
/* Records text that already names its call, such as the cause that an error array carries. */
kiln_status error_repeat(kiln_status status, const char *text);
kiln_status error_out_of_memory(void);
kiln_status error_status(void);
/* The latest failure's text without its call, for quoting in another message. */
const char *error_cause(void);

/* Bracket a public call. Calls nest, and messages name the outermost: the one the user made. */
void error_enter(const char *call);
void error_leave(void);
/* error_leave(), for `return error_leave_with(work());` */
kiln_status error_leave_with(kiln_status status);

/* Returns from the enclosing function if `call` gives any status but KILN_OK. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        const kiln_status tried_status = (call);                                                   \
        if (tried_status != KILN_OK)                                                               \
            return tried_status;                                                                   \
    } while (0)

#endif
