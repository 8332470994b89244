/* Plans, and their cache. It is bounded, and drops the oldest first: a plan that is dropped costs
 * only planning again, since kernels have a cache of their own. */
#include "jit/plan.h"

#include "support/hash.h"
#include "support/thread_exit.h"

#include <stdlib.h>
#include <string.h>

enum {
    BUCKET_COUNT = 4096,
    MAX_CACHED_BYTES = 8 << 20,
    RECENT_PLANS = 16,
    MAX_RECENT_BYTES = 16 << 10,
};

static struct {
    pthread_mutex_t lock;
    struct plan *buckets[BUCKET_COUNT];
    struct plan *oldest;
    struct plan *newest;
    size_t bytes;
} cache = {.lock = PTHREAD_MUTEX_INITIALIZER};

static size_t key_bytes(const struct trace *trace)
{
    return trace->key.count * sizeof(int64_t);
}

struct plan *plan_create(const struct trace *trace)
{
    struct plan *plan = calloc(1, sizeof *plan + key_bytes(trace));
    if (!plan)
        return NULL;
    atomic_init(&plan->references, 1);
    plan->hash = hash_bytes(trace->key.items, key_bytes(trace));
    plan->key_words = trace->key.count;
    memcpy(plan->key, trace->key.items, key_bytes(trace));
    return plan;
}

void plan_release(struct plan *plan)
{
    if (!plan || atomic_fetch_sub_explicit(&plan->references, 1, memory_order_acq_rel) != 1)
        return;
    free(plan->steps.items);
    free(plan->bindings.items);
    free(plan);
}

bool plan_matches(const struct plan *plan, const struct trace *trace)
{
    return plan->key_words == trace->key.count &&
           memcmp(plan->key, trace->key.items, key_bytes(trace)) == 0;
}

struct plan *plan_cache_find(const struct trace *trace)
{
    const uint64_t hash = hash_bytes(trace->key.items, key_bytes(trace));
    pthread_mutex_lock(&cache.lock);
    struct plan *plan = cache.buckets[hash % BUCKET_COUNT];
    while (plan && !(plan->hash == hash && plan_matches(plan, trace)))
        plan = plan->next_in_bucket;
    if (plan)
        atomic_fetch_add_explicit(&plan->references, 1, memory_order_relaxed);
    pthread_mutex_unlock(&cache.lock);
    return plan;
}

static size_t plan_bytes(const struct plan *plan)
{
    return sizeof *plan + plan->key_words * sizeof(int64_t) +
           plan->steps.capacity * sizeof(struct step) +
           plan->bindings.capacity * sizeof(struct binding);
}

static void drop_oldest(void)
{
    struct plan *plan = cache.oldest;
    struct plan **link = &cache.buckets[plan->hash % BUCKET_COUNT];
    while (*link != plan)
        link = &(*link)->next_in_bucket;
    *link = plan->next_in_bucket;
    cache.oldest = plan->next_newer;
    cache.bytes -= plan_bytes(plan);
    plan->is_dropped = true;
    plan_release(plan);
}

void plan_cache_add(struct plan *plan)
{
    atomic_fetch_add_explicit(&plan->references, 1, memory_order_relaxed);
    pthread_mutex_lock(&cache.lock);
    cache.bytes += plan_bytes(plan);
    while (cache.oldest && cache.bytes > MAX_CACHED_BYTES)
        drop_oldest();
    plan->next_in_bucket = cache.buckets[plan->hash % BUCKET_COUNT];
    cache.buckets[plan->hash % BUCKET_COUNT] = plan;
    *(cache.oldest ? &cache.newest->next_newer : &cache.oldest) = plan;
    cache.newest = plan;
    pthread_mutex_unlock(&cache.lock);
}

void plan_cache_clear(void)
{
    pthread_mutex_lock(&cache.lock);
    while (cache.oldest)
        drop_oldest();
    pthread_mutex_unlock(&cache.lock);
}

/* ---- Each thread's latest small plans, which it finds with no hash, lock or count ---- */

static _Thread_local struct recent {
    struct plan *plans[RECENT_PLANS]; /* by the length of their keys */
    struct thread_exit exit;
} recent;

static void forget_recent(void)
{
    for (int i = 0; i < RECENT_PLANS; i++) {
        plan_release(recent.plans[i]);
        recent.plans[i] = NULL;
    }
}

const struct plan *plan_recall(const struct trace *trace)
{
    const struct plan *plan = recent.plans[trace->key.count % RECENT_PLANS];
    return plan && !plan->is_dropped && plan_matches(plan, trace) ? plan : NULL;
}

void plan_remember(struct plan *plan)
{
    if (plan_bytes(plan) > MAX_RECENT_BYTES) {
        plan_release(plan);
        return;
    }
    at_thread_exit(&recent.exit, forget_recent);
    struct plan **place = &recent.plans[plan->key_words % RECENT_PLANS];
    plan_release(*place);
    *place = plan;
}
