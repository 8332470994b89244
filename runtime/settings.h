/* The settings that only the runtime reads. runtime.h has those that the planner does. */
#ifndef RUNTIME_SETTINGS_H
#define RUNTIME_SETTINGS_H

#include "runtime/runtime.h"

/* Fails, every time, if the environment has a value that means nothing. */
kiln_status settings_check(void);

/* NULL if there is to be no disk cache. The text is never freed. */
const char *setting_cache_dir(void);
int64_t setting_cache_limit(void);
/* 0 for none. */
int64_t setting_memory_limit(void);
/* KILN_GUARD: buffers lie between bytes that are checked after each launch. */
bool setting_guard(void);

#endif
