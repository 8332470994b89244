/* Prints a kernel as OpenCL C that a person could have written.
 *
 * A pure value that is used once, in its own block, is written where it is used, as long as the
 * expression stays short. Everything else gets a name and a line. Loads always do, so none moves.
 * A read is written as its variable for as long as that is not assigned.
 */
#include "codegen/opencl_c.h"
#include "support/integers.h"

#include <string.h>

enum {
    LINE_COLUMNS = 100,
    INDENT_COLUMNS = 4,
    LONGEST_OPERAND = 44,
    LONGEST_LANE = 16,         /* a vector has many operands */
    MOST_CONDITIONAL_COST = 2, /* more work than this under ?: or && would become a branch */
};

struct usage {
    int count;
    ir_value last_user;
    ir_value valid_until; /* of a read */
    /* A variable's reads since it was last assigned, as a list that starts at the variable. */
    ir_value next_read;
};

struct writer {
    struct c_printer printer;
    const struct ir *ir;
    struct arena *arena;
    struct usage *usages; /* by value */
    struct table names;   /* to struct name */
    int temporaries;
    struct text body;
    int depth;
    bool in_paragraph; /* a comment here needs an empty line before it */
};

/* ---- Uses ---- */

/* The outermost loop round `inner` that starts after `start`, or else 0. */
static ir_value loop_since(const struct ir *ir, const struct instruction *inner, ir_value start)
{
    ir_value loop = 0;
    for (ir_value block = inner->block; block > start; block = instruction_at(ir, block)->block) {
        if (is_loop(instruction_at(ir, block)))
            loop = block;
    }
    return loop;
}

/* An assignment in a loop also comes before everything else in that loop. */
static void expire_reads(struct writer *writer, const struct instruction *assignment)
{
    struct usage *variable = &writer->usages[assignment->operands[0]];
    for (ir_value read = variable->next_read; read; read = writer->usages[read].next_read) {
        const ir_value loop = loop_since(writer->ir, assignment, read);
        writer->usages[read].valid_until = loop ? loop - 1 : assignment->self;
    }
    variable->next_read = 0;
}

static void note_uses(struct writer *writer, const struct instruction *user)
{
    for (int i = 0; i < user->operand_count; i++) {
        writer->usages[user->operands[i]].count++;
        writer->usages[user->operands[i]].last_user = user->self;
    }
    struct usage *usage = &writer->usages[user->self];
    usage->valid_until = UINT32_MAX;
    if (user->opcode == OP_READ) {
        usage->next_read = writer->usages[user->operands[0]].next_read;
        writer->usages[user->operands[0]].next_read = user->self;
    }
    if (user->opcode == OP_ASSIGN)
        expire_reads(writer, user);
}

/* Whether an expression may be written inside its one user. */
static bool fits_in(const struct ir *ir, const struct instruction *value, struct expression written,
                    const struct instruction *user)
{
    if (user->block != value->block)
        return false;
    if (c_is_conditional(ir, user, value->self) && written.cost > MOST_CONDITIONAL_COST)
        return false;
    switch (user->opcode) {
    case OP_FOR: /* evaluates its limit and its step every time round */
        return user->operands[0] == value->self;
    case OP_SPLAT: /* these write their operand several times */
    case OP_LANE:
    case OP_SHUFFLE:
        return false;
    case OP_VECTOR:
        return strlen(written.text) <= LONGEST_LANE;
    default:
        return !has_trait(user, TRAIT_PURE) || strlen(written.text) <= LONGEST_OPERAND;
    }
}

static bool needs_line(const struct writer *writer, const struct instruction *value,
                       struct expression written)
{
    const struct usage *usage = &writer->usages[value->self];
    if (usage->last_user > written.valid_until)
        return true;
    if (written.cost == 0)
        return false;
    return !has_trait(value, TRAIT_PURE) || has_trait(value, TRAIT_EVERYWHERE) || value->name ||
           usage->count > 1 ||
           !fits_in(writer->ir, value, written, instruction_at(writer->ir, usage->last_user));
}

/* ---- Names ---- */

struct name {
    ir_value scope; /* the block of its latest holder */
    int clashes;
};

static bool encloses(const struct ir *ir, ir_value outer, ir_value inner)
{
    while (inner > outer) {
        const struct instruction *block = instruction_at(ir, inner);
        inner = (block->opcode == OP_ELSE ? instruction_at(ir, block->block) : block)->block;
    }
    return inner == outer;
}

/* A name is free again once the block of its holder has ended. */
static const char *claim(struct writer *writer, const char *wish, ir_value scope)
{
    const char *base = ir_identifier(writer->arena, wish);
    const char *separator = base[strlen(base) - 1] == '_' ? "" : "_";
    struct name *first = NULL;
    for (const char *candidate = base;;) {
        void **slot = table_slot(&writer->names, candidate, strlen(candidate));
        struct name *name = *slot;
        if (!name || !encloses(writer->ir, name->scope, scope)) {
            *slot = arena_copy(writer->arena, &(struct name){.scope = scope}, sizeof *name);
            return candidate;
        }
        first = first ? first : name;
        candidate = arena_format(writer->arena, "%s%s%d", base, separator, ++first->clashes + 1);
    }
}

static const char *wished_name(struct writer *writer, const struct instruction *value)
{
    if (value->name)
        return value->name;
    const char *source = writer->printer.expressions[value->operands[0]].text;
    if (value->opcode == OP_LOAD)
        return arena_format(writer->arena, "%s_value", source);
    if (value->opcode == OP_READ)
        return arena_format(writer->arena, "old_%s", source);
    if (has_trait(value, TRAIT_EVERYWHERE))
        return ir_opcodes[value->opcode].name;
    return arena_format(writer->arena, "t%d", ++writer->temporaries);
}

/* From here on the value is written as this name. */
static const char *give_name(struct writer *writer, const struct instruction *value, int mask_bytes)
{
    const ir_value scope = value->opcode == OP_FOR ? value->self : value->block;
    const char *name = claim(writer, wished_name(writer, value), scope);
    writer->printer.expressions[value->self] = (struct expression){
        .text = name,
        .precedence = PRECEDENCE_CALL,
        .valid_until = UINT32_MAX,
        .mask_bytes = mask_bytes,
    };
    return name;
}

/* ---- Lines ---- */

/* Where to fold text that is too long: at the last space that fits, among the least nested. */
static size_t fold_point(const char *text, size_t room)
{
    size_t best = strcspn(text, " ");
    int best_rank = INT32_MAX;
    int nesting = 0;
    for (size_t i = 0; i <= room; i++) {
        nesting += (text[i] == '(') - (text[i] == ')');
        if (text[i] != ' ' || i < room / 3)
            continue;
        const int rank = nesting + (strchr(",=?:+-*/&|^<>", text[i - 1]) ? 0 : 100);
        if (rank <= best_rank) {
            best = i;
            best_rank = rank;
        }
    }
    return best;
}

static void write_line(struct writer *writer, const char *text)
{
    const int first_indent = (int)smaller(writer->depth * INDENT_COLUMNS, LINE_COLUMNS / 2);
    for (int indent = first_indent; *text; indent = first_indent + INDENT_COLUMNS) {
        const size_t room = LINE_COLUMNS - indent;
        const size_t length =
            strnlen(text, room + 1) > room ? fold_point(text, room) : strlen(text);
        text_append(&writer->body, "%*s%.*s\n", indent, "", (int)length, text);
        text += length + (text[length] == ' ');
    }
    writer->in_paragraph = true;
}

#define LINE(writer, ...) write_line(writer, arena_format((writer)->arena, __VA_ARGS__))

/* Nothing in a comment can end it, continue a line or be a trigraph. */
static void write_comment(struct writer *writer, const char *text)
{
    char *safe = arena_format(writer->arena, "%s", text);
    for (char *next = safe; *next; next++) {
        const bool ends = (next[0] == '*' && next[1] == '/') || (next[0] == '?' && next[1] == '?');
        if (*next < ' ' || *next > '~' || *next == '\\' || ends)
            *next = ' ';
    }
    if (writer->in_paragraph)
        text_append(&writer->body, "\n");
    LINE(writer, "/* %s */", safe);
    writer->in_paragraph = false;
}

static void open_block(struct writer *writer, const char *head)
{
    LINE(writer, "%s {", head);
    writer->depth++;
    writer->in_paragraph = false;
}

/* ---- Statements ---- */

static const char *operand_text(const struct writer *writer, const struct instruction *user,
                                int number)
{
    return writer->printer.expressions[user->operands[number]].text;
}

static void write_for(struct writer *writer, const struct instruction *loop)
{
    const char *counter = give_name(writer, loop, 0);
    int64_t step = 0;
    ir_is_constant(writer->ir, loop->operands[2], &step);
    const char *advance =
        step == 1 ? "++" : arena_format(writer->arena, " += %s", operand_text(writer, loop, 2));
    open_block(writer,
               arena_format(writer->arena, "for (%s %s = %s; %s < %s; %s%s)",
                            ir_kinds[loop->kind].name, counter, operand_text(writer, loop, 0),
                            counter, operand_text(writer, loop, 1), counter, advance));
}

static void write_array(struct writer *writer, const struct instruction *array)
{
    const char *alignment = "";
    if (array->alignment > bytes_of(array))
        alignment = arena_format(writer->arena, " __attribute__((aligned(%d)))", array->alignment);
    LINE(writer, "%s%s %s[%d]%s;", array->opcode == OP_LOCAL_ARRAY ? "local " : "",
         ir_kinds[array->kind].name, give_name(writer, array, 0), (int)array->bits, alignment);
}

/* Clang follows a const variable to its initialiser, and a choice into both arms, with no memory of
 * where it has been. A chain of conditional swaps would take it exponential time. */
static bool is_const(const struct instruction *instruction)
{
    return instruction->opcode != OP_VARIABLE && instruction->opcode != OP_SELECT;
}

static void write_work(struct writer *writer, const struct instruction *instruction)
{
    struct expression written = c_expression(&writer->printer, instruction);
    const struct usage *usage = &writer->usages[instruction->self];
    written.valid_until = (ir_value)smaller(written.valid_until, usage->valid_until);

    if (usage->count == 0) {
        LINE(writer, "%s;", written.text);
    } else if (needs_line(writer, instruction, written)) {
        const char *type = c_type(&writer->printer, instruction, written.mask_bytes);
        LINE(writer, "%s%s %s = %s;", is_const(instruction) ? "const " : "", type,
             give_name(writer, instruction, written.mask_bytes), written.text);
    } else {
        writer->printer.expressions[instruction->self] = written;
    }
}

static void write_instruction(struct writer *writer, const struct instruction *instruction)
{
    switch (instruction->opcode) {
    case OP_ARGUMENT:
    case OP_BUFFER:
        break;
    case OP_LOCAL_ARRAY:
    case OP_PRIVATE_ARRAY:
        write_array(writer, instruction);
        break;
    case OP_IF:
        open_block(writer,
                   arena_format(writer->arena, "if (%s)", operand_text(writer, instruction, 0)));
        break;
    case OP_ELSE:
        writer->depth--;
        open_block(writer, "} else");
        break;
    case OP_FOR:
        write_for(writer, instruction);
        break;
    case OP_LOOP:
        open_block(writer, "for (;;)");
        break;
    case OP_BREAK_IF:
        LINE(writer, "if (%s)", operand_text(writer, instruction, 0));
        LINE(writer, "%*sbreak;", INDENT_COLUMNS, "");
        break;
    case OP_END:
        writer->depth--;
        write_line(writer, "}");
        break;
    case OP_COMMENT:
        write_comment(writer, instruction->name);
        break;
    default:
        write_work(writer, instruction);
    }
}

/* ---- The kernel ---- */

static const char *parameter_type(const struct writer *writer, const struct instruction *parameter)
{
    const char *kind = ir_kinds[parameter->kind].name;
    if (parameter->opcode == OP_ARGUMENT)
        return arena_format(writer->arena, "const %s ", kind);
    return arena_format(writer->arena, "global %s%s *%s",
                        parameter->detail == IR_READ_ONLY ? "const " : "", kind,
                        is_restricted(writer->ir, parameter) ? "restrict " : "");
}

static void write_head(struct writer *writer)
{
    const struct ir *ir = writer->ir;
    if (ir->widest_bytes >= 64)
        text_append(&writer->body, "%s ", c_helper(&writer->printer, HELPER_WIDE_VECTORS));
    if (ir->faults & FAULT_VECTORISED_GROUPS)
        text_append(&writer->body, "__attribute__((vec_type_hint(float4)))\n");
    /* Told a group's size, NVIDIA's compiler derives a number of registers of its own. */
    if (ir->registers)
        text_append(&writer->body, "// For groups of %d. Built with -cl-nv-maxrregcount=%d.\n",
                    ir->group_size, ir->registers);
    else
        text_append(&writer->body, "__attribute__((reqd_work_group_size(%d, 1, 1)))\n",
                    ir->group_size);
    text_append(&writer->body, "kernel void %s(", ir->name);
    for (size_t i = 0; i < ir->parameters.count; i++) {
        const struct instruction *parameter = ir->parameters.items[i];
        text_append(&writer->body, "%s\n%*s%s%s", i > 0 ? "," : "", INDENT_COLUMNS, "",
                    parameter_type(writer, parameter), give_name(writer, parameter, 0));
    }
    text_append(&writer->body, "%s)\n{\n", ir->parameters.count > 0 ? "" : "void");
}

struct code print_opencl_c(const struct ir *ir)
{
    ir_verify(ir);
    const size_t count = ir->instructions.count;
    struct writer writer = {
        .printer = {ir, ir->arena, ARENA_NEW(ir->arena, struct expression, count), {false}},
        .ir = ir,
        .arena = ir->arena,
        .usages = ARENA_NEW(ir->arena, struct usage, count),
        .names = {.arena = ir->arena},
        .body = {.arena = ir->arena},
        .depth = 1,
    };
    for (size_t i = 0; i < ir->program.count; i++)
        note_uses(&writer, ir->program.items[i]);
    write_head(&writer);
    for (size_t i = 0; i < ir->program.count; i++)
        write_instruction(&writer, ir->program.items[i]);

    struct text source = {.arena = ir->arena};
    c_write_prelude(&writer.printer, &source);
    text_append(&source, "\n%s}\n", text_string(&writer.body));
    return (struct code){text_string(&source), source.length};
}
