/* The end of the process, where Kiln must have its turn before any driver falls apart. */
#include "runtime/device.h"

#include "runtime/trace.h"

#include <stdlib.h>
#include <unistd.h>

static _Atomic pid_t connected_process;

static bool lends_its_context(const kiln_device *device)
{
    for (const kiln_device *later = device->next; later; later = later->next)
        if (later->state == DEVICE_OPEN && later->handles.context == device->handles.context)
            return true;
    return false;
}

/* The caller's context may be gone by now, and the caller's event may never come. */
static bool can_wait_for(const kiln_device *device)
{
    return device->origin != ORIGIN_CALLER &&
           device->queue.foreign_ticket <= device->queue.retired_ticket;
}

/* A driver's threads crash if its exit handlers run while they work. The child of a fork has none
 * of those threads. */
static void settle_devices(void)
{
    if (getpid() != connected_process)
        return;
    for (kiln_device *device = device_list_first(); device; device = device->next) {
        if (device->state != DEVICE_OPEN)
            continue;
        if (can_wait_for(device))
            queue_finish(device);
        kernel_table_save(device, KERNEL_SAVING_NS);
    }
}

/* Last first, as a later device may live in an earlier one's context. */
static void release_devices(kiln_device *device)
{
    if (!device)
        return;
    release_devices(device->next);
    if (device->state == DEVICE_OPEN && device->backend->wants_release_at_exit &&
        can_wait_for(device) && !lends_its_context(device))
        device_close(device);
}

static void leave_process(void)
{
    if (getpid() != connected_process)
        return;
    settle_devices();
    release_devices(device_list_first());
    trace_end();
}

/* ---- Coming first ---- */

/* How glibc registers the destructor of a thread-local object. Other C libraries may lack it. */
int at_thread_exit(void (*destructor)(void *), void *object,
                   void *owner) __asm__("__cxa_thread_atexit_impl") __attribute__((weak));

static void come_first(void *unused)
{
    (void)unused;
    if (getpid() == connected_process)
        atexit(settle_devices);
}

/* A driver's own threads can add exit handlers after Kiln's last call, as PoCL's do when they
 * compile for a launch. But exit() destroys its caller's thread-local objects before it runs any
 * handler. The thread that loads Kiln is watched too, as it is the likeliest to call exit(). */
__attribute__((constructor)) static void watch_thread(void)
{
    static _Thread_local bool is_watched;
    if (at_thread_exit && !is_watched)
        at_thread_exit(come_first, NULL, (void *)&connected_process);
    is_watched = true;
}

void device_watch_exit(void)
{
    connected_process = getpid();
    atexit(leave_process);
    watch_thread();
}
