/* With KILN_LOG=memory, the arrays that are alive, to be named at exit. */
#include "jit/node.h"

#include "support/log.h"

#include <stdlib.h>

struct census_entry {
    struct census_entry *previous;
    struct census_entry *next;
    const kiln_array *node;
};

static struct census_entry ring = {&ring, &ring, NULL};
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void report_node(const kiln_array *node)
{
    if (node->status != KILN_OK) {
        log_print(LOG_MEMORY, "still alive at exit: the error \"%s\"", node->message);
        return;
    }
    const kiln_list shape = kiln_shape(node);
    log_print(LOG_MEMORY, "still alive at exit: %s %s %s",
              node->head.kind == NODE_STORED ? "stored" : "lazy", dtypes[node->head.dtype].name,
              shape_text(&shape).text);
}

static void report(void)
{
    pthread_mutex_lock(&lock);
    for (const struct census_entry *entry = ring.next; entry != &ring; entry = entry->next) {
        if (node_handles(entry->node) > 0)
            report_node(entry->node);
    }
    pthread_mutex_unlock(&lock);
}

static void report_at_exit(void)
{
    atexit(report);
}

void census_add(kiln_array *node)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct census_entry *entry = malloc(sizeof *entry);
    if (!entry)
        return;
    pthread_once(&once, report_at_exit);
    pthread_mutex_lock(&lock);
    *entry = (struct census_entry){ring.previous, &ring, node};
    ring.previous->next = entry;
    ring.previous = entry;
    pthread_mutex_unlock(&lock);
    node->census = entry;
}

void census_remove(kiln_array *node)
{
    struct census_entry *entry = node->census;
    pthread_mutex_lock(&lock);
    entry->previous->next = entry->next;
    entry->next->previous = entry->previous;
    pthread_mutex_unlock(&lock);
    free(entry);
}
