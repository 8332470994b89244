#include "codegen/cpp_memory.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>

/* Blocks are plain malloc() memory, since a program's other C++ may come to free one. So a call
 * notes them apart: an address when it is allocated, and the next address when it is freed. */
struct call {
    char **notes;
    size_t note_count;
    size_t note_capacity;
    int statics_begun; /* local statics that it is in the middle of constructing */
    jmp_buf exit;
};

static _Thread_local struct call *current;
static pthread_mutex_t statics_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

/* ---- What C++ calls, under the names that the Itanium ABI gives ---- */

void *cpp_new(size_t bytes) __asm__("_Znwm");
void cpp_delete(void *block) __asm__("_ZdlPv");
int begin_static(char *guard) __asm__("__cxa_guard_acquire");
void finish_static(char *guard) __asm__("__cxa_guard_release");
void leave_static(char *guard) __asm__("__cxa_guard_abort");

/* The other forms, whose further arguments do not matter. A sanitizer would supply its own. */
#define ALSO(symbol, function) __asm__(symbol) __attribute__((alias(function)))
void *cpp_new_array(size_t bytes) ALSO("_Znam", "_Znwm");
void *cpp_new_nothrow(size_t bytes) ALSO("_ZnwmRKSt9nothrow_t", "_Znwm");
void cpp_delete_array(void *block) ALSO("_ZdaPv", "_ZdlPv");
void cpp_delete_sized(void *block) ALSO("_ZdlPvm", "_ZdlPv");
void cpp_delete_sized_array(void *block) ALSO("_ZdaPvm", "_ZdlPv");

/* What a static holds must outlive the call, even one that fails later. */
static bool is_noting(void)
{
    return current && current->statics_begun == 0;
}

static _Noreturn void run_out(void)
{
    /* Outside a call, SPIRV-Tools allocates only while the library is being loaded. */
    if (!current)
        abort();
    longjmp(current->exit, 1);
}

static void make_room_for_note(void)
{
    if (!is_noting() || current->note_count < current->note_capacity)
        return;
    const size_t capacity = 2 * current->note_capacity + 1024;
    char **notes = realloc(current->notes, capacity * sizeof *notes);
    if (!notes)
        run_out();
    current->notes = notes;
    current->note_capacity = capacity;
}

void *cpp_new(size_t bytes)
{
    make_room_for_note();
    char *block = malloc(bytes > 0 ? bytes : 1);
    if (!block)
        run_out();
    if (is_noting())
        current->notes[current->note_count++] = block;
    return block;
}

void cpp_delete(void *block)
{
    make_room_for_note();
    if (block && is_noting())
        current->notes[current->note_count++] = (char *)block + 1;
    free(block);
}

/* Whether the caller is to construct the static. The guard's first byte says that it is whole. */
int begin_static(char *guard)
{
    pthread_mutex_lock(&statics_lock);
    if (current)
        current->statics_begun++;
    if (!*guard)
        return true;
    leave_static(guard);
    return false;
}

void finish_static(char *guard)
{
    __atomic_store_n(guard, true, __ATOMIC_RELEASE);
    leave_static(guard);
}

void leave_static(char *guard)
{
    (void)guard;
    if (current)
        current->statics_begun--;
    pthread_mutex_unlock(&statics_lock);
}

/* ---- Calls ---- */

static int compare_addresses(const void *a, const void *b)
{
    const uintptr_t first = (uintptr_t) * (char *const *)a;
    const uintptr_t second = (uintptr_t) * (char *const *)b;
    return (first > second) - (first < second);
}

/* An address may have been used many times. It is held if it was allocated more often than freed.
 */
static void free_what_is_held(char **notes, size_t count)
{
    qsort(notes, count, sizeof *notes, compare_addresses);
    for (size_t i = 0; i < count;) {
        char *block = notes[i];
        int64_t balance = 0;
        for (; i < count && (uintptr_t)notes[i] / 2 == (uintptr_t)block / 2; i++)
            balance += (uintptr_t)notes[i] % 2 ? -1 : 1;
        if (balance > 0)
            free(block);
    }
}

/* Apart from cpp_run(), whose own variables a jump back into it would leave indeterminate. */
__attribute__((noinline)) static bool finishes(void (*work)(void *), void *context)
{
    if (setjmp(current->exit) != 0)
        return false;
    work(context);
    return true;
}

bool cpp_run(void (*work)(void *context), void *context)
{
    struct call call = {0};
    current = &call;
    const bool is_finished = finishes(work, context);
    while (call.statics_begun > 0)
        leave_static(NULL);
    current = NULL;
    if (!is_finished && call.notes)
        free_what_is_held(call.notes, call.note_count);
    free(call.notes);
    return is_finished;
}
