#include "runtime/level_zero/level_zero.h"

const struct backend level_zero_backend = {
    .name = "level-zero",
    .discover = level_zero_discover,
    .connect = level_zero_connect,
    .disconnect = level_zero_disconnect,
    .allocate = level_zero_allocate,
    .free = level_zero_free,
    .view = level_zero_view,
    .adopt = level_zero_adopt,
    .forget = level_zero_forget,
    .allocate_pinned = level_zero_allocate_pinned,
    .free_pinned = level_zero_free_pinned,
    .compile = level_zero_compile,
    .load = level_zero_load,
    .get_binary = level_zero_get_binary,
    .destroy_program = level_zero_destroy_program,
    .set_argument = level_zero_set_argument,
    .submit = level_zero_submit,
    .wait = level_zero_wait,
    .drop_event = level_zero_drop_event,
    .wants_release_at_exit = true,
};
