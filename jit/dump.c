/* KILN_DUMP: kernels with a header that says what was fused, and plans as Graphviz graphs.
 *
 * A dump is a by-product, so a file that cannot be written is reported and then passed over. */
#include "jit/lower.h"

#include "codegen/codegen.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum {
    HEADER_COLUMNS = 90
};

struct tally {
    const char *name;
    int count;
};

struct tallies {
    struct arena *arena;
    LIST_OF(struct tally) list;
    struct table seen;
};

static bool is_first_sight(struct table *seen, const void *thing)
{
    void **slot = table_slot(seen, &thing, sizeof thing);
    const bool is_first = !*slot;
    *slot = seen;
    return is_first;
}

static void count_name(struct tallies *tallies, const char *name)
{
    size_t i = 0;
    while (i < tallies->list.count && strcmp(tallies->list.items[i].name, name) != 0)
        i++;
    if (i == tallies->list.count)
        LIST_APPEND(tallies->arena, tallies->list, (struct tally){name, 0});
    tallies->list.items[i].count++;
}

static void count_operations(struct tallies *tallies, const struct term *term)
{
    if (!term || !is_first_sight(&tallies->seen, term))
        return;
    for (int i = 0; i < term->operand_count; i++)
        count_operations(tallies, term->operands[i]);
    const bool is_computed = term->kind != TERM_LOAD && term->kind != TERM_CONSTANT &&
                             term->kind != TERM_LITERAL && term->kind != TERM_FIELD;
    if (is_computed && is_first_sight(&tallies->seen, term->vertex))
        count_name(tallies, vertex_name(term->vertex));
}

static void describe_operations(struct text *text, const struct stage *stage, const char *margin)
{
    struct tallies tallies = {text->arena, .seen = {.arena = text->arena}};
    for (size_t i = stage->operands.count; i-- > 0;)
        count_operations(&tallies, stage->operands.items[i]);
    for (size_t i = stage->outputs.count; i-- > 0;)
        count_operations(&tallies, stage->outputs.items[i].value);

    size_t line_start = text->length;
    text_append(text, "%s Fused:%s", margin, tallies.list.count == 0 ? " a plain copy" : "");
    for (size_t i = 0; i < tallies.list.count; i++) {
        if (text->length - line_start > HEADER_COLUMNS) {
            line_start = text->length;
            text_append(text, "\n%s       ", margin);
        }
        text_append(text, " %s", tallies.list.items[i].name);
        if (tallies.list.items[i].count > 1)
            text_append(text, " x%d", tallies.list.items[i].count);
        text_append(text, "%s", i + 1 < tallies.list.count ? "," : "");
    }
    text_append(text, "\n");
}

static void describe_vertex(struct text *text, const struct vertex *vertex)
{
    const kiln_list shape = kiln_list_of(vertex->head.rank, vertex->shape);
    text_append(text, "%s, %s %s", vertex_name(vertex), dtypes[vertex->head.dtype].name,
                shape_text(&shape).text);
}

static void write_header(struct text *text, const struct stage *stage, const char *margin)
{
    describe_operations(text, stage, margin);
    for (size_t i = 0; i < stage->outputs.count; i++) {
        const struct vertex *vertex = stage->outputs.items[stage->outputs.count - 1 - i].vertex;
        text_append(text, "%s result%zu: ", margin, i);
        describe_vertex(text, vertex);
        text_append(text, ". Stored because %s.\n", vertex->reason);
    }
    text_append(text, "%s Other sizes, offsets and scalars reuse this kernel.\n\n", margin);
}

static void write_file(struct arena *arena, const char *folder, uint64_t hash, const char *ending,
                       struct code contents)
{
    const char *path = arena_format(arena, "%s/%016" PRIx64 ".%s", folder, hash, ending);
    mkdir(folder, 0777);
    FILE *file = fopen(path, "wbe");
    const bool is_written =
        file && fwrite(contents.data, 1, contents.bytes, file) == contents.bytes;
    if ((!file || fclose(file) == 0) && is_written)
        return;
    fprintf(stderr, "kiln: cannot dump to %s: %m\n", path);
    if (file)
        remove(path);
}

static bool dumps_to_stderr(const struct planner *planner)
{
    return strcmp(planner->settings.dump, "1") == 0;
}

void dump_kernel(struct lowering *lowering, struct kernel *kernel, const char *name)
{
    struct arena *arena = lowering->job.arena;
    const struct trace_settings *settings = &lowering->planner->settings;
    const bool is_spirv = settings->language == LANGUAGE_SPIRV;
    const char *margin = is_spirv ? ";" : "//";
    const struct code code =
        is_spirv ? print_spirv(lowering->job.ir) : print_opencl_c(lowering->job.ir);

    struct text text = {.arena = arena};
    text_append(&text, "%s Kiln kernel %016" PRIx64 ": %s\n", margin, kernel_hash(kernel), name);
    write_header(&text, lowering->stage, margin);
    text_append(&text, "%s", is_spirv ? disassemble_spirv(arena, code) : (const char *)code.data);
    if (dumps_to_stderr(lowering->planner)) {
        fprintf(stderr, "%s\n", text_string(&text));
        return;
    }
    write_file(arena, settings->dump, kernel_hash(kernel), is_spirv ? "spvasm" : "cl",
               (struct code){text_string(&text), text.length});
    if (is_spirv)
        write_file(arena, settings->dump, kernel_hash(kernel), "spv", code);
}

void dump_plan(const struct planner *planner, const struct plan *plan)
{
    if (dumps_to_stderr(planner))
        return;
    struct text text = {.arena = planner->arena};
    text_append(&text,
                "// Boxes are in memory. Everything else is fused into the boxes it leads to.\n"
                "digraph plan {\n");
    for (size_t i = 0; i < planner->settings.node_count; i++) {
        const struct vertex *vertex = &planner->vertices[i];
        const bool is_in_memory = vertex->stage || vertex->head.kind == NODE_STORED;
        text_append(&text, "    n%zu [shape=%s, label=\"", i, is_in_memory ? "box" : "plaintext");
        describe_vertex(&text, vertex);
        text_append(&text, "%s%s\"];\n", vertex->stage ? "\\n" : "",
                    vertex->stage ? vertex->reason : "");
        for (int k = 0; k < vertex->head.operand_count; k++)
            text_append(&text, "    n%" PRIu32 " -> n%zu;\n", vertex->operands[k]->number, i);
    }
    text_append(&text, "}\n");

    /* It is filed beside its last kernel. */
    for (size_t i = plan->steps.count; i-- > 0;) {
        if (plan->steps.items[i].kind == STEP_LAUNCH) {
            write_file(planner->arena, planner->settings.dump,
                       kernel_hash(plan->steps.items[i].kernel), "dot",
                       (struct code){text_string(&text), text.length});
            return;
        }
    }
}
