#include "runtime/settings.h"

#include "runtime/trace.h"
#include "support/integers.h"
#include "support/log.h"

#include <ctype.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    DEFAULT_CACHE_LIMIT = 256 << 20
};

static struct {
    _Atomic kiln_codegen codegen;
    atomic_bool fusion;
    atomic_bool sync;
    atomic_bool guard;
    const char *_Atomic dump;
    const char *_Atomic cache_dir;
    _Atomic int64_t cache_limit;
    _Atomic int64_t memory_limit;
} settings = {.fusion = true};

/* ---- Texts: another thread may still be reading an old one, so each is kept for good ---- */

struct kept_text {
    struct kept_text *next;
    char characters[];
};

static kiln_status store_text(const char *_Atomic *setting, const char *text)
{
    static struct kept_text *all;
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

    if (!text || !*text) {
        *setting = NULL;
        return KILN_OK;
    }
    pthread_mutex_lock(&lock);
    struct kept_text *kept = all;
    while (kept && strcmp(kept->characters, text) != 0)
        kept = kept->next;
    if (!kept && (kept = malloc(sizeof *kept + strlen(text) + 1))) {
        memcpy(kept->characters, text, strlen(text) + 1);
        kept->next = all;
        all = kept;
    }
    pthread_mutex_unlock(&lock);
    if (!kept)
        return error_out_of_memory();
    *setting = kept->characters;
    return KILN_OK;
}

static kiln_status store_dump(const char *where)
{
    return store_text(&settings.dump, where && strcmp(where, "0") == 0 ? NULL : where);
}

static kiln_status store_cache_dir(const char *folder)
{
    if (folder)
        return store_text(&settings.cache_dir, folder);

    char path[PATH_MAX] = "";
    const char *cache_home = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (cache_home && cache_home[0] == '/')
        snprintf(path, sizeof path, "%s/kiln", cache_home);
    else if (home && home[0] == '/')
        snprintf(path, sizeof path, "%s/.cache/kiln", home);
    return store_text(&settings.cache_dir, path);
}

/* ---- The environment ---- */

static kiln_status parse_switch(const char *text, atomic_bool *setting)
{
    if (strcmp(text, "0") != 0 && strcmp(text, "1") != 0)
        return error_set(KILN_ERROR_ARGUMENT, "\"%s\" is neither 0 nor 1", text);
    *setting = text[0] == '1';
    return KILN_OK;
}

/* The power of two that "", "K", "MB" or "GiB" stands for, or -1. */
static int unit_shift(const char *unit)
{
    static const char prefixes[] = "KMGT";
    if (!*unit || strcasecmp(unit, "B") == 0)
        return 0;
    const char *prefix = strchr(prefixes, toupper((unsigned char)*unit));
    const char *rest = unit + 1;
    if (!prefix || (*rest && strcasecmp(rest, "B") != 0 && strcasecmp(rest, "iB") != 0))
        return -1;
    return 10 * (int)(prefix - prefixes + 1);
}

static kiln_status parse_bytes(const char *text, _Atomic int64_t *setting)
{
    char *unit;
    const long long count = strtoll(text, &unit, 10);
    const int shift = unit_shift(unit);
    if (unit == text || count < 0 || shift < 0 || count > INT64_MAX >> shift)
        return error_set(KILN_ERROR_ARGUMENT, "\"%s\" is no size such as 1000000, 512M or 2G",
                         text);
    *setting = count << shift;
    return KILN_OK;
}

static kiln_status parse_codegen(const char *text)
{
    if (strcmp(text, "opencl-c") == 0)
        settings.codegen = KILN_CODEGEN_OPENCL_C;
    else if (strcmp(text, "spirv") == 0)
        settings.codegen = KILN_CODEGEN_SPIRV;
    else
        return error_set(KILN_ERROR_ARGUMENT, "\"%s\" is neither opencl-c nor spirv", text);
    return KILN_OK;
}

/* Each row has one of the three ways to take its value. */
static const struct variable {
    const char *name;
    atomic_bool *as_switch;
    _Atomic int64_t *as_bytes;
    kiln_status (*as_text)(const char *text);
} variables[] = {
    {"KILN_CACHE_LIMIT", .as_bytes = &settings.cache_limit},
    {"KILN_CODEGEN", .as_text = parse_codegen},
    {"KILN_DUMP", .as_text = store_dump},
    {"KILN_FUSION", .as_switch = &settings.fusion},
    {"KILN_GUARD", .as_switch = &settings.guard},
    {"KILN_MEMORY_LIMIT", .as_bytes = &settings.memory_limit},
    {"KILN_SYNC", .as_switch = &settings.sync},
    {"KILN_TRACE", .as_text = trace_begin},
};

static kiln_status read_variable(const struct variable *variable)
{
    const char *text = getenv(variable->name);
    if (!text || !*text)
        return KILN_OK;
    if (variable->as_switch)
        return parse_switch(text, variable->as_switch);
    if (variable->as_bytes)
        return parse_bytes(text, variable->as_bytes);
    return variable->as_text(text);
}

static struct {
    kiln_status status;
    const char *variable;
    char cause[ERROR_TEXT_BYTES];
} bad_environment;

static void note_variable(const char *name, kiln_status status)
{
    if (status == KILN_OK || bad_environment.status != KILN_OK)
        return;
    bad_environment.status = status;
    bad_environment.variable = name;
    snprintf(bad_environment.cause, sizeof bad_environment.cause, "%s", error_cause());
}

static void read_environment(void)
{
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        note_variable(variables[i].name, read_variable(&variables[i]));
    note_variable("KILN_LOG", log_select(getenv("KILN_LOG")));
    /* With no memory for its name there is no disk cache, which costs only time. */
    store_cache_dir(getenv("KILN_CACHE_DIR"));
}

/* Every evaluation asks for several settings, and the flag costs less than the call. */
static inline void load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static atomic_bool is_loaded;
    if (!is_loaded) {
        pthread_once(&once, read_environment);
        is_loaded = true;
    }
}

kiln_status settings_check(void)
{
    load();
    if (bad_environment.status == KILN_OK)
        return KILN_OK;
    return error_set(bad_environment.status, "%s: %s", bad_environment.variable,
                     bad_environment.cause);
}

/* ---- Reading ---- */

bool setting_fusion(void)
{
    load();
    return settings.fusion;
}

const char *setting_dump(void)
{
    load();
    return settings.dump;
}

const char *setting_cache_dir(void)
{
    load();
    return settings.cache_dir;
}

int64_t setting_cache_limit(void)
{
    load();
    const int64_t limit = settings.cache_limit;
    return limit ? limit : DEFAULT_CACHE_LIMIT;
}

int64_t setting_memory_limit(void)
{
    load();
    return settings.memory_limit;
}

bool setting_guard(void)
{
    load();
    return settings.guard;
}

kiln_codegen kiln_get_codegen(void)
{
    load();
    return settings.codegen;
}

bool kiln_get_fusion(void)
{
    return setting_fusion();
}

bool kiln_get_sync(void)
{
    load();
    return settings.sync;
}

/* ---- Changing. The environment is read first, so that it cannot undo a call. ---- */

static kiln_status change_text(const char *call, kiln_status (*store)(const char *text),
                               const char *text)
{
    load();
    error_enter(call);
    return error_leave_with(store(text));
}

static kiln_status change_bytes(const char *call, _Atomic int64_t *setting, int64_t bytes)
{
    load();
    error_enter(call);
    if (bytes < 0)
        return error_leave_with(
            error_set(KILN_ERROR_ARGUMENT, "a limit of %lld bytes is negative", (long long)bytes));
    *setting = bytes;
    return error_leave_with(KILN_OK);
}

kiln_status kiln_set_codegen(kiln_codegen codegen)
{
    load();
    error_enter("kiln_set_codegen");
    if ((unsigned)codegen > KILN_CODEGEN_SPIRV)
        return error_leave_with(error_set(KILN_ERROR_ARGUMENT, "%d is no language", codegen));
    settings.codegen = codegen;
    return error_leave_with(KILN_OK);
}

void kiln_set_fusion(bool enabled)
{
    load();
    settings.fusion = enabled;
}

void kiln_set_sync(bool enabled)
{
    load();
    settings.sync = enabled;
}

kiln_status kiln_set_dump(const char *where)
{
    return change_text("kiln_set_dump", store_dump, where);
}

kiln_status kiln_set_cache_dir(const char *folder)
{
    return change_text("kiln_set_cache_dir", store_cache_dir, folder);
}

kiln_status kiln_set_log(const char *topics)
{
    return change_text("kiln_set_log", log_select, topics);
}

kiln_status kiln_set_trace(const char *path)
{
    return change_text("kiln_set_trace", trace_switch, path);
}

kiln_status kiln_set_cache_limit(int64_t bytes)
{
    return change_bytes("kiln_set_cache_limit", &settings.cache_limit, bytes);
}

kiln_status kiln_set_memory_limit(int64_t bytes)
{
    return change_bytes("kiln_set_memory_limit", &settings.memory_limit, bytes);
}
