/* Lowering: runs a stage's skeleton, and answers its callbacks from the stage's terms.
 *
 * Indexes are first resolved: the stage's variables are replaced by the job's dimensions, and
 * adjacent axes collapse wherever an index is dense across them. Every number in an index then
 * becomes an argument, so the IR depends only on the index's form.
 */
#ifndef JIT_LOWER_H
#define JIT_LOWER_H

#include "jit/planner.h"

enum {
    SPIRV_MAX_ARGUMENTS = 255, /* of any function */
    TEST_COST = 3,             /* of a guard's: a sum, a comparison and a conjunction */
    /* Up to here the ends of a line, taken lane by lane, cost more than masks on all of it. */
    MASKED_LINE = 1024,
};

/* A resolved index that a callback will compute. */
struct access {
    const struct index *index;
    int bytes;         /* of the element that it addresses; 0 if it addresses none */
    bool is_test;      /* of a guard */
    struct term *load; /* NULL if it is none */
};

/* What one callback touches. */
struct survey {
    bool is_done;
    LIST_OF(struct access) accesses;
    int cost;
    int widest_bytes;
    bool reads_twice; /* some array is loaded at two places or more */
};

/* Whether guards are masks, and how much at a time is then tested: see jit/masked_loads.c. */
enum masking {
    MASKING_NONE,
    MASKING_LINES,
    MASKING_VECTORS,
};

struct lowering {
    struct job job; /* first, so that a callback can find the rest */
    struct planner *planner;
    struct plan *plan;
    const struct stage *stage;
    struct term **operands;
    bool is_permuting;
    bool is_loading; /* the indexes at hand are an operand's, and not the results' */
    enum masking masking;
    bool has_fields;         /* see jit/fields.c */
    uint32_t split_variable; /* each of its places stands for those of FIELD_SLOT; or 0 */
    int period;              /* see jit/cycles.c */
    int block;               /* the places, in whole periods, that are taken together */
    struct section section;  /* see jit/sections.c; it ends at 0 if there is none */
    uint32_t variables;      /* in a map: only the outputs over just these are stored */
    struct dimension dimensions[JOB_MAX_DIMENSIONS];
    struct index_pool indexes;
    struct table resolved;
    struct survey *surveys; /* by operand, from JOB_EVERYTHING up */
    int *output_phases;
    int slot_count;

    /* Of the kernel that is being built. */
    struct table arguments;
    int input_count;
    int scalar_count;
    int stream_count;
    bool has_named_channels; /* they are taken out of words, and are best put back into words */
    int64_t traffic_bytes;
    struct element given[STAGE_MAX_FOLDS * ROWS_MAX_FIELDS]; /* by the skeleton, for each operand */
};

/* How an index changes from each lane to the next. */
struct motion {
    bool is_even; /* by the same step every time; a step of 0 is the same in every lane */
    int64_t step;
    int residue; /* of the first lane, modulo the number of lanes; -1 if unknown */
};

enum assumption {
    ASSUME_NOTHING,
    ASSUME_REGULAR, /* no long wrap, clamp or guard changes course within the lanes */
    ASSUME_ALWAYS,  /* nor does a short one: only for describing a layout */
};

/* The state of one callback. */
struct emitter {
    struct lowering *lowering;
    struct ir *ir;
    struct position position;
    enum assumption assumption;
    uint64_t visit;
    bool has_branched; /* on the parts of a join */
    bool keeps_bytes;  /* a vector of bools may be loaded as its bytes */
    int phase;         /* in a job of rows */
    struct element routine_result;
    const struct index *aligned_index; /* at a skewed position: that of the results */
    struct atom_note **notes;          /* by atom number */
};

/* ---- jit/compile.c ---- */

void plan_add_step(struct arena *arena, struct plan *plan, struct step step);

/* ---- jit/lower.c ---- */

/* Adds the launches of one stage to the plan. Its outputs are in the slots of their numbers. */
void lower_stage(struct arena *arena, struct planner *planner, const struct stage *stage,
                 struct plan *plan);
bool stores_output(const struct lowering *lowering, const struct output *output);
/* Says which variables make up each dimension of the job. It may be called again, to try others. */
void prepare_job(struct lowering *lowering, const struct dimension *dimensions);
/* Makes the job run through these variables backwards, from when it is next prepared. */
void reverse_variables(struct lowering *lowering, uint32_t variables);
/* Drops the resolved indexes and the surveys. Their atoms stay in the pool. */
void forget_resolved(struct lowering *lowering);

/* ---- jit/lower_maps.c ---- */

void lower_maps(const struct lowering *lowering);
/* Prepares a map with these places and fields, and the other variables as its lines. Gives its
 * layout along the places. */
struct layout try_split(struct lowering *lowering, uint32_t along, uint32_t fields);
/* The fewest of the last variables that have this many points, or else all of them. */
uint32_t last_variables(const struct stage *stage, uint32_t variables, int64_t points);

/* ---- jit/lower_rows.c ---- */

/* Says what each of the stage's folds is, and in which phase it and each output are known. */
void find_phases(struct lowering *lowering, struct job_operand *operands);
void lower_rows(struct lowering *lowering, struct job_operand *operands);
bool finds_positions(const struct job *job);
/* Whether a job of rows is worth a kernel for its own kind of shape. */
bool has_large_rows(const struct job *job);
/* Moves one variable out of a dimension, and gives it as a dimension of its own. */
struct dimension take_variable(struct dimension *dimension, int place);
/* Moves a dimension's slowest variables to another, until it is no longer than `run`. Gives its
 * length. */
int64_t keep_straight(const struct lowering *lowering, struct dimension *dimension,
                      struct dimension *slower, int64_t run);

/* ---- jit/order.c: both take a job that has these dimensions ---- */

/* Orders one dimension's axes as a load has them, as in sum(a.T), if that leaves less scattered. */
void follow_memory_order(struct lowering *lowering, struct dimension *dimensions, int number);
/* Undoes the flips under a job of rows, but for those along which it counts positions. */
void walk_forwards(struct lowering *lowering, const struct dimension *dimensions);

/* ---- jit/strands.c ---- */

/* Takes a job of rows that has these dimensions, and gives it strands if that is faster. */
void find_strands(struct lowering *lowering, const struct dimension *given);

/* ---- jit/row_fields.c ---- */

/* Takes a job of rows that has these dimensions, and gives it fields if it has no other way to fill
 * its vectors. */
void find_row_fields(struct lowering *lowering, struct dimension *dimensions);
/* Whether each field has folds of its own. */
bool keeps_fields(const struct lowering *lowering);
struct element load_fields(struct lowering *lowering, int operand, struct position position);
/* The job's operand that is the stage's fold of this number, in the emitter's field. */
int operand_of_fold(const struct emitter *emitter, int number);

/* ---- jit/lines.c ---- */

/* Takes a map whose job is flat. Launches it line by line if that is faster, and says so. */
bool lower_in_lines(struct lowering lowering);
bool streams_results(const struct lowering *lowering);

/* ---- jit/blocks.c ---- */

/* Likewise for a GPU, if a work-item had best take all of a short axis, or several lines. */
bool lower_in_fields(struct lowering lowering);
bool lower_as_table(struct lowering lowering);

/* ---- jit/stencils.c ---- */

/* Likewise, if it had best take several lines of a stencil. */
bool lower_as_stencil(struct lowering lowering);

/* ---- jit/fields.c ---- */

/* The cost of what is the same for all fields, or lies under a guard on the `guarded` variables. */
int cost_spared_by_fields(const struct lowering *lowering, uint32_t fields, uint32_t guarded);
/* Whether each lane stays in a record as wide as the fields, and one lane's follows another's. */
bool walks_records(const struct lowering *lowering, const struct index *index,
                   struct motion motion);
/* The resolved index with the emitter's field, if it has one, as a constant. */
const struct index *index_in_field(struct emitter *emitter, const struct index *index);
struct position position_in_field(const struct job *job, struct position position, int field);
/* The emitter's field; 0 if it has none. */
int field_in_hand(const struct emitter *emitter);
ir_value fields_are_regular(struct lowering *lowering, int operand, struct position position);
void store_fields(struct lowering *lowering, int phase, struct position position);

/* ---- jit/sections.c ---- */

/* Gives the walk sections, if its lines have any that are worth their code. */
void cut_into_sections(const struct lowering *original, struct line_walk *walk);
void enter_section(struct job *job, struct section section);
/* An atom whose argument is resolved, or what is left of it in the current section. */
const struct index *atom_in_section(struct lowering *lowering, struct atom atom);
/* A guard's own test. If the section settles it, it is a constant. */
const struct index *resolve_test(struct lowering *lowering, const struct guard *guard);

/* ---- jit/cycles.c ---- */

/* The places in the fewest vectors that hold whole periods, or else in the whole of a shorter line.
 */
int shortest_block(const struct job *job, int period, int lanes);
/* After how many places all of a map's indexes repeat, if it can be walked in cycles. Else 0. */
int find_period(struct lowering *lowering, int lanes);
/* Whether a whole line can be a cycle, though nothing in it repeats. */
bool line_is_one_block(struct lowering *lowering);
/* Whether the host knows the outcome of a resolved test in this lane, and which it is. */
bool cycle_settles_test(const struct emitter *emitter, const struct index *test, int lane,
                        bool *holds);

/* ---- jit/runs.c ---- */

/* Takes a CPU's map whose job is flat. Launches it in runs if that is faster, and says so. */
bool lower_in_runs(struct lowering *lowering, const struct layout *flat);
ir_value emit_run_length(struct job *job, ir_value start, ir_value most);
/* The lanes in which a resolved test holds. */
ir_value test_in_run(struct emitter *emitter, const struct index *test);

/* ---- jit/launch.c ---- */

struct ir *kernel_begin(struct job *job, const char *name, int group_size);
void kernel_launch(struct job *job, int64_t group_count);
/* Where the current kernel keeps what it has made for (owner, role, number): NULL at first. */
void **kernel_memo(struct lowering *lowering, const void *owner, const char *role, int64_t number);
/* An argument of the index kind, made once for each (owner, role, value). `prefix` may be NULL. */
ir_value kernel_size(struct lowering *lowering, const void *owner, const char *prefix,
                     const char *role, int64_t value);

struct kernel_buffer {
    ir_value memory;
    const char *name;
};

struct kernel_buffer kernel_input(struct lowering *lowering, const struct vertex *vertex);
/* The same memory, as 32-bit words. */
ir_value kernel_input_words(struct lowering *lowering, const struct vertex *vertex);
struct kernel_buffer kernel_output(struct lowering *lowering, size_t output);
struct element kernel_constant(struct lowering *lowering, const struct vertex *constant);
ir_value kernel_check_flag(struct lowering *lowering);

/* ---- jit/survey.c ---- */

int64_t factor_of_slot(const struct index *index, int slot);
/* With a permute's depth, where that is part of it. */
int64_t dimension_extent(const struct lowering *lowering, int number, bool is_operand);
const struct index *resolve(struct lowering *lowering, const struct index *index);
const struct survey *survey_of(struct lowering *lowering, int operand);
/* The resolved index at which all results are stored, or NULL if they differ. */
const struct index *shared_result_index(struct lowering *lowering);
/* Whether every index of the job fits in 32 bits. */
bool indexes_are_narrow(struct lowering *lowering);

/* ---- jit/layout.c ---- */

/* Whether it is read at three places or more, as by a stencil. */
bool is_reread(const struct vertex *vertex);
/* Of a resolved index along a dimension, over many rows. */
double mean_step(const struct index *index, int dimension);
/* Whether a resolved index comes to new places along every dimension, as a broadcast does not. */
bool moves_onward(const struct job *job, const struct index *index);
struct layout describe_layout(struct job *job, int operand, int dimension);
/* Finds the first few loads that are contiguous along a permuting job's rows, and scattered along
 * its columns. Returns how many. */
int find_transposed_loads(struct lowering *lowering, struct term **loads);

/* A load, with others of the same array that lie within a few elements of it. */
struct neighbours {
    struct term *lowest;
    int span; /* from that one to the highest */
};

struct neighbours find_neighbours(struct lowering *lowering, struct term *load, int64_t reach);

/* ---- jit/address.c: all of these take resolved indexes ---- */

struct emitter emitter_create(struct lowering *lowering, struct position position);
struct motion atom_motion(struct emitter *emitter, const struct atom *atom);
struct motion index_motion(struct emitter *emitter, const struct index *index);
/* Whether the lanes are consecutive numbers between two multiples of their count. */
bool fills_aligned_run(const struct emitter *emitter, struct motion motion);
/* Whether `test >= 0` is the same in every lane. */
bool test_is_uniform(struct emitter *emitter, const struct index *test);
/* A quotient or remainder whose rows, walked forwards, are all that the emitter has to assume for
 * the index to move evenly. NULL if it assumes nothing, or anything else. */
const struct atom *sole_row_break(struct emitter *emitter, const struct index *index);
/* How many lanes, from the first, lie in one of that atom's rows. */
ir_value emit_lanes_in_row(struct emitter *emitter, const struct atom *atom);
/* The index in one lane. `name` goes into the names of its arguments. With an `owner`, its constant
 * is an argument even if it is 0, so that other offsets reuse the kernel. */
ir_value emit_index(struct emitter *emitter, const struct index *index, int lane, const char *name,
                    const void *owner);
ir_value emit_regular(struct job *job, int operand, struct position position);

/* ---- jit/pixels.c ---- */

/* A test of the stage's variables, in the form that is cheapest along the job's dimensions. */
const struct index *test_of_elements(struct lowering *lowering, const struct index *test);
/* Likewise, an index that rolls pixels. */
const struct index *wraps_of_elements(struct lowering *lowering, const struct index *index);

/* ---- jit/guards.c ---- */

/* Makes a CPU's guards masks, if a fold, scan or correlation has short rows in this dimension. */
void mask_short_rows(struct lowering *lowering, int dimension);
/* Whether a load under it can take all its lanes at once. */
bool guard_admits_vectors(struct emitter *emitter, const struct guard *guard);
ir_value guard_in_lane(struct emitter *emitter, const struct guard *guard, int lane);
bool guard_is_mask(struct emitter *emitter, const struct guard *guard);
/* A scalar, which is false only if the guard holds nowhere in the line, or the vector. */
ir_value mask_may_hold(struct emitter *emitter, const struct guard *guard);
/* A scalar if it is the same in every lane. */
ir_value emit_guard(struct emitter *emitter, const struct guard *guard);

/* ---- jit/masked_loads.c ---- */

/* What a regular position must ensure for a load under a mask; 0 for any other load. */
ir_value masked_load_is_inside(struct emitter *emitter, struct term *term);

/* ---- jit/memory.c ---- */

struct element emit_load(struct emitter *emitter, struct term *term);
/* One lane of a gather's indices, loaded by itself. 0 unless that is quicker than taking it out of
 * their vector. */
ir_value load_index_in_lane(struct emitter *emitter, struct term *indices, int lane);
struct element emit_position(struct emitter *emitter, struct term *term);
/* Whether aligned stores of the vertex go past a CPU's caches. */
bool is_streamed(const struct lowering *lowering, const struct vertex *vertex);
ir_value emit_result_address(struct job *job, struct position position);
void emit_store(struct emitter *emitter, size_t output);
/* Stores adjacent elements of an output, from `offset` past the first lane of a resolved index. The
 * offset is a multiple of the value's lanes. */
void emit_store_run(struct emitter *emitter, size_t output, const struct index *index, int offset,
                    struct element value);

/* ---- jit/prefetch.c ---- */

void emit_prefetch(struct job *job, struct position position);

/* ---- jit/shuffles.c ---- */

/* Whether a load whose lanes lie apart is picked out of whole vectors, at little more cost than if
 * they were adjacent. The index is its address, resolved. */
bool loads_records(const struct lowering *lowering, const struct term *load,
                   const struct index *index, struct motion motion);

/* ---- jit/byte_pixels.c ---- */

/* Quarter number `part` of sixteen pixels, from their four channels. */
struct element interleaved_in_words(struct ir *ir, const struct element *fields, int part);

/* ---- jit/relay.c ---- */

int find_relay_bytes(struct job *job, int line_dimension, int step_dimension);
/* Puts elements of an output in the position's relay, from `offset` past its cell. */
void emit_relay_run(struct emitter *emitter, size_t number, int offset, struct element value);
/* In place of emit_store(), for a position with a relay. */
void emit_into_relay(struct emitter *emitter, size_t number);
void emit_from_relay(struct job *job, int phase, struct relay relay, ir_value place, int lanes);

/* ---- jit/emit.c ---- */

/* A scalar if it is known to be the same in every lane. */
struct element emit_term(struct emitter *emitter, struct term *term);
/* An operation's operand, as the operation's own phase sees it. */
struct element emit_input(struct emitter *emitter, const struct term *term, int number);
/* One of the job's, with all the position's lanes. */
struct element emit_operand(struct lowering *lowering, int operand, struct position position);

/* ---- jit/turned_stores.c ---- */

void emit_turned_stores(struct job *job, int phase, struct position rows);

/* ---- jit/flags.c ---- */

/* If the term counts logic on stored bools in a GPU's fold, its value. Else an all-zero element. */
struct element emit_counted_flags(struct emitter *emitter, const struct term *term);

/* ---- jit/softmax.c ---- */

/* If the term is exp(x - max(x)) over the stage's fold of those exponentials, its value. Else an
 * all-zero element. */
struct element emit_softmax(struct emitter *emitter, const struct term *term);

/* ---- jit/positions.c ---- */

/* If the term compares positions, its operands may be replaced by narrower ones. */
void narrow_comparison(struct emitter *emitter, const struct term *term, struct element *operands);

/* If the term divides a position by a scalar, its value, found in 32 bits. Else an all-zero
 * element. */
struct element narrow_division(struct emitter *emitter, const struct term *term,
                               const struct element *operands);

/* ---- jit/dump.c ---- */

void dump_kernel(struct lowering *lowering, struct kernel *kernel, const char *name);
void dump_plan(const struct planner *planner, const struct plan *plan);

/* ---- jit/carry.c ---- */

/* Tells a job of rows what it carries from phase to phase. */
void find_carried_terms(struct lowering *lowering);
/* The value just emitted for the term, as one phase sees it: see `packs_halves` in the job. */
struct element as_carried(struct emitter *emitter, const struct term *term, int phase);
/* The term's value if an earlier phase stashed it, or else an all-zero element. */
struct element take_from_stash(struct emitter *emitter, const struct term *term);
/* Keeps the value just emitted for the term, if it belongs in a stash. */
void offer_to_stash(struct emitter *emitter, const struct term *term);

#endif
