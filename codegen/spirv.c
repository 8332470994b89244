/* Prints a kernel as SPIR-V for OpenCL and Level Zero.
 *
 * Most instructions become one. Variables and loop counters live in function storage, which the
 * driver turns into registers, so there are no phi nodes here either. Integers have no sign in
 * SPIR-V: it is the opcode that has one.
 */
#include "codegen/spirv.h"

#include <spirv/unified1/OpenCL.std.h>

enum {
    HINT_OF_FOUR_FLOATS = 4 << 16 | 5 /* the lanes, and the code of their type */
};

/* ---- Values ---- */

static spirv_id vector(struct printer *printer, enum ir_kind kind, struct words lanes,
                       bool is_constant)
{
    const spirv_id type = vector_type(printer, kind, (int)lanes.count);
    if (is_constant)
        return module_declare(&printer->module, SpvOpConstantComposite, type, lanes);
    /* LLVM's translator, up to version 15, takes OpCompositeConstruct of constants only. */
    spirv_id result = module_declare(&printer->module, SpvOpUndef, type, NO_WORDS);
    for (uint32_t lane = 0; lane < lanes.count; lane++)
        result =
            compute(printer, SpvOpCompositeInsert, type, WORDS(lanes.items[lane], result, lane));
    return result;
}

static spirv_id splat(struct printer *printer, enum ir_kind kind, spirv_id scalar, int lanes,
                      bool is_constant)
{
    spirv_id copies[IR_MAX_LANES];
    for (int i = 0; i < lanes; i++)
        copies[i] = scalar;
    return lanes == 1 ? scalar : vector(printer, kind, (struct words){lanes, copies}, is_constant);
}

static bool is_constant(const struct ir *ir, const struct instruction *value)
{
    if (value->opcode != OP_SPLAT && value->opcode != OP_VECTOR)
        return value->opcode == OP_CONSTANT;
    for (int i = 0; i < value->operand_count; i++) {
        if (operand_of(ir, value, i)->opcode != OP_CONSTANT)
            return false;
    }
    return true;
}

/* Calls a built-in function. */
static spirv_id call(struct printer *printer, spirv_id type, uint32_t function,
                     struct words arguments)
{
    uint32_t words[6] = {printer->functions, function};
    for (size_t i = 0; i < arguments.count; i++)
        words[i + 2] = arguments.items[i];
    return compute(printer, SpvOpExtInst, type, (struct words){arguments.count + 2, words});
}

/* As in OpenCL C, only the low bits of a shift's count matter. SPIR-V does not promise that. */
static spirv_id shift_count(struct printer *printer, const struct instruction *shift)
{
    const struct instruction *count = operand_of(printer->ir, shift, 1);
    const struct instruction *scalar =
        count->opcode == OP_SPLAT ? operand_of(printer->ir, count, 0) : count;
    if (scalar->opcode == OP_CONSTANT)
        return printer->ids[count->self];
    const spirv_id low_bits = constant(printer, count->kind, 8 * bytes_of(count) - 1);
    const spirv_id mask = splat(printer, count->kind, low_bits, count->lanes, true);
    return compute(printer, SpvOpBitwiseAnd, type_of(printer, count),
                   WORDS(printer->ids[count->self], mask));
}

/* Intel's GPU compiler of 2022 dies on OpLogicalNot, and on comparing vectors of bools. */
static spirv_id negation(struct printer *printer, const struct instruction *like, spirv_id bools)
{
    const spirv_id no = splat(printer, IR_BOOL, constant(printer, IR_BOOL, 0), like->lanes, true);
    const spirv_id yes = splat(printer, IR_BOOL, constant(printer, IR_BOOL, 1), like->lanes, true);
    return compute(printer, SpvOpSelect, type_of(printer, like), WORDS(bools, no, yes));
}

static spirv_id operation(struct printer *printer, const struct instruction *value,
                          struct words operands)
{
    const struct opcode_info *info = &ir_opcodes[value->opcode];
    const uint32_t op = info->spellings[family_of(operand_of(printer->ir, value, 0))].spirv;
    const spirv_id type = type_of(printer, value);
    if (info->precedence == PRECEDENCE_CALL)
        return call(printer, type, op, operands);
    if (info->precedence == PRECEDENCE_SHIFT)
        return compute(printer, op, type, WORDS(operands.items[0], shift_count(printer, value)));
    if (op == SpvOpLogicalNot)
        return negation(printer, value, operands.items[0]);
    if (op == SpvOpLogicalNotEqual)
        return compute(printer, SpvOpSelect, type,
                       WORDS(operands.items[0], negation(printer, value, operands.items[1]),
                             operands.items[1]));
    return compute(printer, op, type, operands);
}

static spirv_id choice(struct printer *printer, const struct instruction *select)
{
    spirv_id condition = operand(printer, select, 0);
    if (operand_of(printer->ir, select, 0)->lanes == 1)
        condition = splat(printer, IR_BOOL, condition, select->lanes, false);
    return compute(printer, SpvOpSelect, type_of(printer, select),
                   WORDS(condition, operand(printer, select, 1), operand(printer, select, 2)));
}

static spirv_id convert(struct printer *printer, spirv_id value, struct ir_type from,
                        enum ir_kind to)
{
    static const SpvOp ops[FAMILY_COUNT][FAMILY_COUNT] = {
        [FAMILY_SIGNED] = {[FAMILY_SIGNED] = SpvOpSConvert, SpvOpSConvert, SpvOpConvertSToF},
        [FAMILY_UNSIGNED] = {[FAMILY_SIGNED] = SpvOpUConvert, SpvOpUConvert, SpvOpConvertUToF},
        [FAMILY_FLOAT] = {[FAMILY_SIGNED] = SpvOpConvertFToS, SpvOpConvertFToU, SpvOpFConvert},
    };
    if (scalar_type(printer, from.kind) == scalar_type(printer, to))
        return value;
    return compute(printer, ops[ir_kinds[from.kind].family][ir_kinds[to].family],
                   vector_type(printer, to, from.lanes), WORDS(value));
}

static spirv_id converted_operand(struct printer *printer, const struct instruction *user,
                                  int number, enum ir_kind kind)
{
    return convert(printer, operand(printer, user, number),
                   ir_type_of(printer->ir, user->operands[number]), kind);
}

static spirv_id bitcast(struct printer *printer, const struct instruction *value)
{
    const spirv_id type = type_of(printer, value);
    if (type == type_of(printer, operand_of(printer->ir, value, 0)))
        return operand(printer, value, 0);
    return compute(printer, SpvOpBitcast, type, WORDS(operand(printer, value, 0)));
}

static spirv_id shuffle(struct printer *printer, const struct instruction *value)
{
    uint32_t words[2 + IR_MAX_LANES] = {operand(printer, value, 0),
                                        operand(printer, value, value->operand_count - 1)};
    for (int i = 0; i < value->lanes; i++)
        words[2 + i] = value->picks[i];
    return compute(printer, SpvOpVectorShuffle, type_of(printer, value),
                   (struct words){2 + value->lanes, words});
}

static spirv_id place(struct printer *printer, const struct instruction *id)
{
    const spirv_id all = compute(printer, SpvOpLoad, vector_type(printer, IR_U64, 3),
                                 WORDS(printer->built_ins[id->opcode == OP_GROUP_ID]));
    const spirv_id first =
        compute(printer, SpvOpCompositeExtract, scalar_type(printer, IR_U64), WORDS(all, 0));
    return convert(printer, first, (struct ir_type){IR_U64, 1}, id->kind);
}

/* ---- Memory ---- */

static spirv_id function_variable(struct printer *printer, spirv_id type)
{
    return module_define(&printer->module, SECTION_HEAD, SpvOpVariable,
                         pointer_type(printer, SpvStorageClassFunction, type),
                         WORDS(SpvStorageClassFunction));
}

static spirv_id array(struct printer *printer, const struct instruction *memory)
{
    const spirv_id count = constant(printer, IR_U64, memory->bits);
    const spirv_id type =
        module_declare(&printer->module, SpvOpTypeArray, 0, WORDS(type_of(printer, memory), count));
    const SpvStorageClass storage = storage_of(memory);
    const spirv_id variable = module_define(
        &printer->module, memory->opcode == OP_LOCAL_ARRAY ? SECTION_DECLARATIONS : SECTION_HEAD,
        SpvOpVariable, pointer_type(printer, storage, type), WORDS(storage));
    if (memory->alignment > 0)
        decorate(printer, WORDS(variable, SpvDecorationAlignment, memory->alignment));
    /* Clang's way to name it, by which some drivers find a kernel's local memory. */
    named(printer, variable,
          arena_format(printer->ir->arena, "%s.%s", printer->ir->name, name_of(printer, memory)));

    const spirv_id zero = constant(printer, IR_U64, 0);
    return compute(printer, SpvOpInBoundsPtrAccessChain, memory_pointer_type(printer, memory, 1),
                   WORDS(variable, zero, zero));
}

/* Points to the first element of an access, as to a vector of this many. */
static spirv_id address(struct printer *printer, const struct instruction *access, int lanes)
{
    const struct instruction *memory = operand_of(printer->ir, access, 0);
    const spirv_id index = converted_operand(printer, access, 1, IR_I64);
    const spirv_id first =
        compute(printer, SpvOpInBoundsPtrAccessChain, memory_pointer_type(printer, memory, 1),
                WORDS(operand(printer, access, 0), index));
    if (lanes == 1)
        return first;
    return compute(printer, SpvOpBitcast, memory_pointer_type(printer, memory, lanes),
                   WORDS(first));
}

static uint32_t access_mask(const struct instruction *access)
{
    return SpvMemoryAccessAlignedMask |
           (access->detail & IR_VOLATILE ? SpvMemoryAccessVolatileMask : 0) |
           (access->detail & IR_STREAMING ? SpvMemoryAccessNontemporalMask : 0);
}

/* The built-in functions for the accesses that are no plain load or store. */
struct transfer {
    uint32_t load;
    uint32_t store;
};

static struct transfer transfer_of(const struct ir *ir, const struct instruction *access, int lanes)
{
    const bool aligned = access->detail & IR_ALIGNED;
    if (operand_of(ir, access, 0)->kind != IR_F16)
        return lanes == 1 || aligned ? (struct transfer){0}
                                     : (struct transfer){OpenCLstd_Vloadn, OpenCLstd_Vstoren};
    if (lanes == 1)
        return (struct transfer){OpenCLstd_Vload_half, OpenCLstd_Vstore_half};
    return aligned ? (struct transfer){OpenCLstd_Vloada_halfn, OpenCLstd_Vstorea_halfn}
                   : (struct transfer){OpenCLstd_Vload_halfn, OpenCLstd_Vstore_halfn};
}

static spirv_id load(struct printer *printer, const struct instruction *access)
{
    const int lanes = access->lanes;
    const uint32_t function = transfer_of(printer->ir, access, lanes).load;
    const spirv_id pointer = address(printer, access, function ? 1 : lanes);
    const spirv_id type = type_of(printer, access);
    if (!function)
        return compute(printer, SpvOpLoad, type,
                       WORDS(pointer, access_mask(access), lanes * bytes_of(access)));
    const spirv_id offset = constant(printer, IR_U64, 0);
    return call(printer, type, function,
                lanes == 1 ? WORDS(offset, pointer) : WORDS(offset, pointer, lanes));
}

static void store(struct printer *printer, const struct instruction *access)
{
    const struct instruction *value = operand_of(printer->ir, access, 2);
    const spirv_id data = printer->ids[value->self];
    const uint32_t function = transfer_of(printer->ir, access, value->lanes).store;
    const spirv_id pointer = address(printer, access, function ? 1 : value->lanes);
    if (function) {
        const spirv_id offset = constant(printer, IR_U64, 0);
        call(printer, void_type(printer), function, WORDS(data, offset, pointer));
    } else {
        perform(printer, SpvOpStore,
                WORDS(pointer, data, access_mask(access), value->lanes * bytes_of(value)));
    }
}

/* There is no half value without an extension, so it passes through a variable as bits. */
static spirv_id through_halves(struct printer *printer, const struct instruction *value)
{
    const int lanes = value->lanes;
    const spirv_id bits = function_variable(printer, vector_type(printer, IR_U16, lanes));
    const spirv_id type =
        pointer_type(printer, SpvStorageClassFunction, scalar_type(printer, IR_F16));
    const spirv_id pointer = compute(printer, SpvOpBitcast, type, WORDS(bits));
    const spirv_id offset = constant(printer, IR_U64, 0);
    if (value->opcode == OP_NARROW_HALF) {
        call(printer, void_type(printer),
             lanes == 1 ? OpenCLstd_Vstore_half : OpenCLstd_Vstore_halfn,
             WORDS(operand(printer, value, 0), offset, pointer));
        return compute(printer, SpvOpLoad, type_of(printer, value), WORDS(bits));
    }
    perform(printer, SpvOpStore, WORDS(bits, operand(printer, value, 0)));
    if (lanes == 1)
        return call(printer, type_of(printer, value), OpenCLstd_Vload_half, WORDS(offset, pointer));
    return call(printer, type_of(printer, value), OpenCLstd_Vload_halfn,
                WORDS(offset, pointer, lanes));
}

static spirv_id atomic(struct printer *printer, const struct instruction *access)
{
    static const SpvOp ops[][2] = {
        [IR_ADD] = {SpvOpAtomicIAdd, SpvOpAtomicIAdd},
        [IR_MINIMUM] = {SpvOpAtomicUMin, SpvOpAtomicSMin},
        [IR_MAXIMUM] = {SpvOpAtomicUMax, SpvOpAtomicSMax},
        [IR_OR] = {SpvOpAtomicOr, SpvOpAtomicOr},
    };
    const bool is_global = operand_of(printer->ir, access, 0)->opcode == OP_BUFFER;
    const spirv_id pointer = address(printer, access, 1);
    const spirv_id scope = word(printer, is_global ? SpvScopeDevice : SpvScopeWorkgroup);
    const spirv_id order = word(printer, SpvMemorySemanticsMaskNone);
    return compute(printer, ops[access->detail][access->kind == IR_I32], type_of(printer, access),
                   WORDS(pointer, scope, order, operand(printer, access, 2)));
}

static void synchronise(struct printer *printer, const struct instruction *instruction)
{
    const bool is_fence = instruction->opcode == OP_FENCE;
    const spirv_id scope = word(printer, is_fence ? SpvScopeDevice : SpvScopeWorkgroup);
    const spirv_id order = word(
        printer,
        SpvMemorySemanticsSequentiallyConsistentMask |
            (is_fence ? 0 : SpvMemorySemanticsWorkgroupMemoryMask) |
            (is_fence || instruction->detail ? SpvMemorySemanticsCrossWorkgroupMemoryMask : 0));
    if (is_fence)
        perform(printer, SpvOpMemoryBarrier, WORDS(scope, order));
    else
        perform(printer, SpvOpControlBarrier, WORDS(scope, scope, order));
}

/* ---- Control ---- */

static spirv_id new_label(struct printer *printer, const char *name)
{
    return named(printer, module_new_id(&printer->module), name);
}

/* Ends the current basic block with a jump to `target`, and begins the block `next`. */
static void jump(struct printer *printer, spirv_id target, spirv_id next)
{
    perform(printer, SpvOpBranch, WORDS(target));
    perform(printer, SpvOpLabel, WORDS(next));
}

/* Jumps to `exit` if the condition is `leaves`, and otherwise goes on in a new basic block. */
static void leave_if(struct printer *printer, spirv_id condition, bool leaves, spirv_id exit)
{
    const spirv_id next = new_label(printer, "then");
    perform(printer, SpvOpBranchConditional,
            leaves ? WORDS(condition, exit, next) : WORDS(condition, next, exit));
    perform(printer, SpvOpLabel, WORDS(next));
}

static void begin_if(struct printer *printer, const struct instruction *branch)
{
    const spirv_id exit = printer->controls[branch->self].exit = new_label(printer, "otherwise");
    leave_if(printer, operand(printer, branch, 0), false, exit);
}

static void begin_else(struct printer *printer, struct control *branch)
{
    const spirv_id otherwise = branch->exit;
    branch->exit = new_label(printer, "end_if");
    jump(printer, branch->exit, otherwise);
}

static void begin_loop(struct printer *printer, struct control *loop)
{
    loop->top = new_label(printer, "loop");
    loop->exit = new_label(printer, "end_loop");
    jump(printer, loop->top, loop->top);
}

static spirv_id begin_for(struct printer *printer, const struct instruction *loop)
{
    struct control *control = &printer->controls[loop->self];
    const spirv_id type = type_of(printer, loop);
    control->counter = named(printer, function_variable(printer, type), "counter");
    perform(printer, SpvOpStore, WORDS(control->counter, operand(printer, loop, 0)));
    begin_loop(printer, control);

    const spirv_id counter = compute(printer, SpvOpLoad, type, WORDS(control->counter));
    const spirv_id goes_on =
        compute(printer, ir_opcodes[IR_LESS].spellings[family_of(loop)].spirv,
                scalar_type(printer, IR_BOOL), WORDS(counter, operand(printer, loop, 1)));
    leave_if(printer, goes_on, false, control->exit);
    return counter;
}

static void end_block(struct printer *printer, const struct instruction *block)
{
    const struct control *control = &printer->controls[block->self];
    if (block->opcode == OP_FOR) {
        const spirv_id next = compute(printer, SpvOpIAdd, type_of(printer, block),
                                      WORDS(printer->ids[block->self], operand(printer, block, 2)));
        perform(printer, SpvOpStore, WORDS(control->counter, next));
    }
    jump(printer, is_loop(block) ? control->top : control->exit, control->exit);
}

/* ---- Any instruction ---- */

static void print_effect(struct printer *printer, const struct instruction *instruction)
{
    switch (instruction->opcode) {
    case OP_STORE:
        store(printer, instruction);
        break;
    case OP_PREFETCH:
        break;
    case OP_BARRIER:
    case OP_FENCE:
        synchronise(printer, instruction);
        break;
    case OP_ASSIGN:
        perform(printer, SpvOpStore,
                WORDS(operand(printer, instruction, 0), operand(printer, instruction, 1)));
        break;
    case OP_IF:
        begin_if(printer, instruction);
        break;
    case OP_ELSE:
        begin_else(printer, &printer->controls[instruction->block]);
        break;
    case OP_LOOP:
        begin_loop(printer, &printer->controls[instruction->self]);
        break;
    case OP_BREAK_IF:
        leave_if(printer, operand(printer, instruction, 0), true,
                 printer->controls[innermost_loop(printer->ir, instruction->block)].exit);
        break;
    case OP_END:
        end_block(printer, instruction_at(printer->ir, instruction->block));
        break;
    default:
        break;
    }
}

static spirv_id print_value(struct printer *printer, const struct instruction *value)
{
    spirv_id ids[IR_MAX_LANES] = {0};
    for (int i = 0; i < value->operand_count; i++)
        ids[i] = operand(printer, value, i);
    const struct words operands = {value->operand_count, ids};
    const spirv_id type = type_of(printer, value);

    switch (value->opcode) {
    case OP_CONSTANT:
        return constant(printer, value->kind, value->bits);
    case OP_LOCAL_ARRAY:
    case OP_PRIVATE_ARRAY:
        return array(printer, value);
    case OP_LOCAL_ID:
    case OP_GROUP_ID:
        return place(printer, value);
    case OP_SELECT:
        return choice(printer, value);
    case OP_CONVERT:
        return converted_operand(printer, value, 0, value->kind);
    case OP_NARROW_HALF:
    case OP_WIDEN_HALF:
        return through_halves(printer, value);
    case OP_BITCAST:
        return bitcast(printer, value);
    case OP_SPLAT:
        return splat(printer, value->kind, ids[0], value->lanes, is_constant(printer->ir, value));
    case OP_VECTOR:
        return vector(printer, value->kind, operands, is_constant(printer->ir, value));
    case OP_LANE:
        return compute(printer, SpvOpCompositeExtract, type, WORDS(ids[0], value->detail));
    case OP_SHUFFLE:
        return shuffle(printer, value);
    case OP_ANY:
    case OP_ALL:
        return compute(printer, value->opcode == OP_ANY ? SpvOpAny : SpvOpAll, type, operands);
    case OP_LOAD:
        return load(printer, value);
    case OP_ATOMIC:
        return atomic(printer, value);
    case OP_SATURATE:
    case OP_WARP_SHUFFLE:
    case OP_WARP_BALLOT:
        ir_fail(printer->ir, "operations in PTX have no form in SPIR-V");
    case OP_VARIABLE: {
        const spirv_id variable = function_variable(printer, type);
        perform(printer, SpvOpStore, WORDS(variable, ids[0]));
        return variable;
    }
    case OP_READ:
        return compute(printer, SpvOpLoad, type, operands);
    case OP_FOR:
        return begin_for(printer, value);
    default:
        return operation(printer, value, operands);
    }
}

static void print_instruction(struct printer *printer, const struct instruction *instruction)
{
    if (instruction->lanes == 0) {
        print_effect(printer, instruction);
    } else if (!is_parameter(instruction)) {
        const spirv_id id = printer->ids[instruction->self] = print_value(printer, instruction);
        if ((instruction->name || has_trait(instruction, TRAIT_EVERYWHERE)) &&
            !is_constant(printer->ir, instruction))
            named(printer, id, name_of(printer, instruction));
    }
}

/* ---- The kernel ---- */

static spirv_id parameter_type(struct printer *printer, const struct instruction *parameter)
{
    return parameter->opcode == OP_BUFFER ? memory_pointer_type(printer, parameter, 1)
                                          : type_of(printer, parameter);
}

static void print_parameter(struct printer *printer, const struct instruction *parameter)
{
    const spirv_id id = module_define(&printer->module, SECTION_HEAD, SpvOpFunctionParameter,
                                      parameter_type(printer, parameter), NO_WORDS);
    printer->ids[parameter->self] = named(printer, id, name_of(printer, parameter));
    if (is_restricted(printer->ir, parameter))
        decorate(printer,
                 WORDS(id, SpvDecorationFuncParamAttr, SpvFunctionParameterAttributeNoAlias));
    if (parameter->opcode == OP_BUFFER && parameter->detail == IR_READ_ONLY)
        decorate(printer,
                 WORDS(id, SpvDecorationFuncParamAttr, SpvFunctionParameterAttributeNoWrite));
}

static spirv_id begin_function(struct printer *printer)
{
    const struct ir *ir = printer->ir;
    spirv_id *types = ARENA_NEW(ir->arena, spirv_id, ir->parameters.count + 1);
    types[0] = void_type(printer);
    for (size_t i = 0; i < ir->parameters.count; i++)
        types[i + 1] = parameter_type(printer, ir->parameters.items[i]);
    const spirv_id type = module_declare(&printer->module, SpvOpTypeFunction, 0,
                                         (struct words){ir->parameters.count + 1, types});

    const spirv_id function = module_define(&printer->module, SECTION_HEAD, SpvOpFunction, types[0],
                                            WORDS(SpvFunctionControlMaskNone, type));
    for (size_t i = 0; i < ir->parameters.count; i++)
        print_parameter(printer, ir->parameters.items[i]);
    module_write(&printer->module, SECTION_HEAD, SpvOpLabel, WORDS(new_label(printer, "entry")));
    return named(printer, function, ir->name);
}

static spirv_id built_in(struct printer *printer, SpvBuiltIn which)
{
    const spirv_id type =
        pointer_type(printer, SpvStorageClassInput, vector_type(printer, IR_U64, 3));
    const spirv_id variable = module_define(&printer->module, SECTION_DECLARATIONS, SpvOpVariable,
                                            type, WORDS(SpvStorageClassInput));
    decorate(printer, WORDS(variable, SpvDecorationBuiltIn, which));
    decorate(printer, WORDS(variable, SpvDecorationConstant));
    return variable;
}

static void begin_module(struct printer *printer)
{
    struct module *module = &printer->module;
    module_require(module, SpvCapabilityAddresses);
    module_require(module, SpvCapabilityKernel);
    printer->functions = module_new_id(module);
    module_write_text(module, SECTION_SETTINGS, SpvOpExtInstImport, WORDS(printer->functions),
                      "OpenCL.std", NO_WORDS);
    module_write(module, SECTION_SETTINGS, SpvOpMemoryModel,
                 WORDS(SpvAddressingModelPhysical64, SpvMemoryModelOpenCL));
    module_write(module, SECTION_NAMES, SpvOpSource, WORDS(SpvSourceLanguageOpenCL_C, 102000));
    printer->built_ins[0] = built_in(printer, SpvBuiltInLocalInvocationId);
    printer->built_ins[1] = built_in(printer, SpvBuiltInWorkgroupId);

    const spirv_id kernel = begin_function(printer);
    module_write_text(module, SECTION_SETTINGS, SpvOpEntryPoint,
                      WORDS(SpvExecutionModelKernel, kernel), printer->ir->name,
                      WORDS(printer->built_ins[0], printer->built_ins[1]));
    module_write(module, SECTION_SETTINGS, SpvOpExecutionMode,
                 WORDS(kernel, SpvExecutionModeLocalSize, printer->ir->group_size, 1, 1));
    module_write(module, SECTION_SETTINGS, SpvOpExecutionMode,
                 WORDS(kernel, SpvExecutionModeContractionOff));
    if (printer->ir->faults & FAULT_VECTORISED_GROUPS)
        module_write(module, SECTION_SETTINGS, SpvOpExecutionMode,
                     WORDS(kernel, SpvExecutionModeVecTypeHint, HINT_OF_FOUR_FLOATS));
}

struct code print_spirv(const struct ir *ir)
{
    ir_verify(ir);
    struct printer printer = {
        .ir = ir,
        .module.declared.arena = ir->arena,
        .ids = ARENA_NEW(ir->arena, spirv_id, ir->instructions.count),
        .controls = ARENA_NEW(ir->arena, struct control, ir->instructions.count),
    };
    begin_module(&printer);
    for (size_t i = 0; i < ir->program.count; i++)
        print_instruction(&printer, ir->program.items[i]);
    perform(&printer, SpvOpReturn, NO_WORDS);
    perform(&printer, SpvOpFunctionEnd, NO_WORDS);

    const struct code code = module_assemble(&printer.module);
    const char *fault = module_fault(ir->arena, code);
    if (fault)
        ir_fail(ir, "its SPIR-V is not valid: %s", fault);
    return code;
}
