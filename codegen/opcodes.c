/* One row for each kind and each opcode. An ir_op needs nothing but its row to be checked and
 * printed in both languages. */
#include "codegen/instruction.h"

#include <spirv/unified1/OpenCL.std.h>
#include <spirv/unified1/spirv.h>

const struct kind_info ir_kinds[IR_F64 + 1] = {
    [IR_BOOL] = {"bool", 1, FAMILY_BOOL},      [IR_I8] = {"char", 1, FAMILY_SIGNED},
    [IR_I16] = {"short", 2, FAMILY_SIGNED},    [IR_I32] = {"int", 4, FAMILY_SIGNED},
    [IR_I64] = {"long", 8, FAMILY_SIGNED},     [IR_U8] = {"uchar", 1, FAMILY_UNSIGNED},
    [IR_U16] = {"ushort", 2, FAMILY_UNSIGNED}, [IR_U32] = {"uint", 4, FAMILY_UNSIGNED},
    [IR_U64] = {"ulong", 8, FAMILY_UNSIGNED},  [IR_F16] = {"half", 2, FAMILY_FLOAT},
    [IR_F32] = {"float", 4, FAMILY_FLOAT},     [IR_F64] = {"double", 8, FAMILY_FLOAT},
};

// clang-format off
#define BOOLS(symbol, op) [FAMILY_BOOL] = {symbol, SpvOp##op}
#define FLOATS(symbol, op) [FAMILY_FLOAT] = {symbol, SpvOp##op}
#define INTEGERS(symbol, signed_op, unsigned_op)                                                   \
    [FAMILY_SIGNED] = {symbol, SpvOp##signed_op}, [FAMILY_UNSIGNED] = {symbol, SpvOp##unsigned_op}
#define NUMBERS(symbol, signed_op, unsigned_op, float_op)                                          \
    INTEGERS(symbol, signed_op, unsigned_op), FLOATS(symbol, float_op)
#define FLOAT_CALL(function, op) [FAMILY_FLOAT] = {function, OpenCLstd_##op}
#define INTEGER_CALL(function, signed_op, unsigned_op)                                             \
    [FAMILY_SIGNED] = {function, OpenCLstd_##signed_op},                                           \
    [FAMILY_UNSIGNED] = {function, OpenCLstd_##unsigned_op}

#define ROW(name, arity, traits, precedence, ...)                                                  \
    {name, TRAIT_PURE | (traits), arity, PRECEDENCE_##precedence, {__VA_ARGS__}}
#define MATHS(name, arity, op) ROW(name, arity, 0, CALL, FLOAT_CALL(name, op))
#define PLAIN(text, flags) {.name = (text), .traits = (flags)}

const struct opcode_info ir_opcodes[OP_COUNT] = {
    [IR_ADD] = ROW("add", 2, TRAIT_COMMUTES, SUM, NUMBERS("+", IAdd, IAdd, FAdd)),
    [IR_SUBTRACT] = ROW("subtract", 2, 0, SUM, NUMBERS("-", ISub, ISub, FSub)),
    [IR_MULTIPLY] = ROW("multiply", 2, TRAIT_COMMUTES, PRODUCT, NUMBERS("*", IMul, IMul, FMul)),
    [IR_DIVIDE] = ROW("divide", 2, 0, PRODUCT, NUMBERS("/", SDiv, UDiv, FDiv)),
    [IR_REMAINDER] = ROW("remainder", 2, 0, PRODUCT, INTEGERS("%", SRem, UMod)),
    [IR_MULTIPLY_HIGH] = ROW("multiply_high", 2, TRAIT_COMMUTES, CALL,
        INTEGER_CALL("mul_hi", SMul_hi, UMul_hi)),
    [IR_MINIMUM] = ROW("minimum", 2, TRAIT_COMMUTES, CALL,
        INTEGER_CALL("min", SMin, UMin), FLOAT_CALL("fmin", Fmin)),
    [IR_MAXIMUM] = ROW("maximum", 2, TRAIT_COMMUTES, CALL,
        INTEGER_CALL("max", SMax, UMax), FLOAT_CALL("fmax", Fmax)),
    [IR_AND] = ROW("and", 2, TRAIT_COMMUTES, AND,
        INTEGERS("&", BitwiseAnd, BitwiseAnd), BOOLS("&", LogicalAnd)),
    [IR_OR] = ROW("or", 2, TRAIT_COMMUTES, OR,
        INTEGERS("|", BitwiseOr, BitwiseOr), BOOLS("|", LogicalOr)),
    [IR_XOR] = ROW("xor", 2, TRAIT_COMMUTES, XOR,
        INTEGERS("^", BitwiseXor, BitwiseXor), BOOLS("^", LogicalNotEqual)),
    [IR_SHIFT_LEFT] = ROW("shift_left", 2, 0, SHIFT,
        INTEGERS("<<", ShiftLeftLogical, ShiftLeftLogical)),
    [IR_SHIFT_RIGHT] = ROW("shift_right", 2, 0, SHIFT,
        INTEGERS(">>", ShiftRightArithmetic, ShiftRightLogical)),
    [IR_NEGATE] = ROW("negate", 1, 0, PREFIX, NUMBERS("-", SNegate, SNegate, FNegate)),
    [IR_NOT] = ROW("not", 1, 0, PREFIX, INTEGERS("~", Not, Not), BOOLS("~", LogicalNot)),
    [IR_COUNT_ONES] = ROW("count_ones", 1, 0, CALL, INTEGER_CALL("popcount", Popcount, Popcount)),
    [IR_LEADING_ZEROS] = ROW("leading_zeros", 1, 0, CALL, INTEGER_CALL("clz", Clz, Clz)),

    [IR_EQUAL] = ROW("equal", 2, TRAIT_COMPARES | TRAIT_COMMUTES, EQUALITY,
        NUMBERS("==", IEqual, IEqual, FOrdEqual)),
    [IR_NOT_EQUAL] = ROW("not_equal", 2, TRAIT_COMPARES | TRAIT_COMMUTES, EQUALITY,
        NUMBERS("!=", INotEqual, INotEqual, FUnordNotEqual)),
    [IR_LESS] = ROW("less", 2, TRAIT_COMPARES, ORDER,
        NUMBERS("<", SLessThan, ULessThan, FOrdLessThan)),
    [IR_LESS_EQUAL] = ROW("less_equal", 2, TRAIT_COMPARES, ORDER,
        NUMBERS("<=", SLessThanEqual, ULessThanEqual, FOrdLessThanEqual)),
    [IR_GREATER] = ROW("greater", 2, TRAIT_COMPARES, ORDER,
        NUMBERS(">", SGreaterThan, UGreaterThan, FOrdGreaterThan)),
    [IR_GREATER_EQUAL] = ROW("greater_equal", 2, TRAIT_COMPARES, ORDER,
        NUMBERS(">=", SGreaterThanEqual, UGreaterThanEqual, FOrdGreaterThanEqual)),

    [IR_FMA] = MATHS("fma", 3, Fma),
    [IR_FABS] = MATHS("fabs", 1, Fabs),
    [IR_COPYSIGN] = MATHS("copysign", 2, Copysign),
    [IR_FLOOR] = MATHS("floor", 1, Floor),
    [IR_CEIL] = MATHS("ceil", 1, Ceil),
    [IR_TRUNC] = MATHS("trunc", 1, Trunc),
    [IR_RINT] = MATHS("rint", 1, Rint),
    [IR_FMOD] = MATHS("fmod", 2, Fmod),
    [IR_NEXTAFTER] = MATHS("nextafter", 2, Nextafter),
    [IR_SQRT] = MATHS("sqrt", 1, Sqrt),
    [IR_RSQRT] = MATHS("rsqrt", 1, Rsqrt),
    [IR_CBRT] = MATHS("cbrt", 1, Cbrt),
    [IR_HYPOT] = MATHS("hypot", 2, Hypot),
    [IR_POW] = MATHS("pow", 2, Pow),
    [IR_EXP] = MATHS("exp", 1, Exp),
    [IR_EXP2] = MATHS("exp2", 1, Exp2),
    [IR_EXPM1] = MATHS("expm1", 1, Expm1),
    [IR_LOG] = MATHS("log", 1, Log),
    [IR_LOG2] = MATHS("log2", 1, Log2),
    [IR_LOG10] = MATHS("log10", 1, Log10),
    [IR_LOG1P] = MATHS("log1p", 1, Log1p),
    [IR_SIN] = MATHS("sin", 1, Sin),
    [IR_COS] = MATHS("cos", 1, Cos),
    [IR_TAN] = MATHS("tan", 1, Tan),
    [IR_ASIN] = MATHS("asin", 1, Asin),
    [IR_ACOS] = MATHS("acos", 1, Acos),
    [IR_ATAN] = MATHS("atan", 1, Atan),
    [IR_ATAN2] = MATHS("atan2", 2, Atan2),
    [IR_SINH] = MATHS("sinh", 1, Sinh),
    [IR_COSH] = MATHS("cosh", 1, Cosh),
    [IR_TANH] = MATHS("tanh", 1, Tanh),
    [IR_ASINH] = MATHS("asinh", 1, Asinh),
    [IR_ACOSH] = MATHS("acosh", 1, Acosh),
    [IR_ATANH] = MATHS("atanh", 1, Atanh),
    [IR_ERF] = MATHS("erf", 1, Erf),
    [IR_ERFC] = MATHS("erfc", 1, Erfc),
    [IR_TGAMMA] = MATHS("tgamma", 1, Tgamma),
    [IR_LGAMMA] = MATHS("lgamma", 1, Lgamma),

    [OP_CONSTANT] = PLAIN("constant", TRAIT_EVERYWHERE | TRAIT_PURE),
    [OP_ARGUMENT] = PLAIN("argument", TRAIT_EVERYWHERE),
    [OP_BUFFER] = PLAIN("buffer", TRAIT_EVERYWHERE | TRAIT_MEMORY),
    [OP_LOCAL_ARRAY] = PLAIN("local_array", TRAIT_EVERYWHERE | TRAIT_MEMORY),
    [OP_PRIVATE_ARRAY] = PLAIN("private_array", TRAIT_EVERYWHERE | TRAIT_MEMORY),
    [OP_LOCAL_ID] = PLAIN("local_id", TRAIT_EVERYWHERE | TRAIT_PURE),
    [OP_GROUP_ID] = PLAIN("group_id", TRAIT_EVERYWHERE | TRAIT_PURE),

    [OP_SELECT] = PLAIN("select", TRAIT_PURE),
    [OP_CONVERT] = PLAIN("convert", TRAIT_PURE),
    [OP_SATURATE] = PLAIN("saturate", TRAIT_PURE),
    [OP_NARROW_HALF] = PLAIN("narrow_half", TRAIT_PURE),
    [OP_WIDEN_HALF] = PLAIN("widen_half", TRAIT_PURE),
    [OP_BITCAST] = PLAIN("bitcast", TRAIT_PURE),
    [OP_SPLAT] = PLAIN("splat", TRAIT_PURE),
    [OP_VECTOR] = PLAIN("vector", TRAIT_PURE),
    [OP_LANE] = PLAIN("lane", TRAIT_PURE),
    [OP_SHUFFLE] = PLAIN("shuffle", TRAIT_PURE),
    [OP_ANY] = PLAIN("any", TRAIT_PURE),
    [OP_ALL] = PLAIN("all", TRAIT_PURE),

    [OP_LOAD] = PLAIN("load", 0),
    [OP_STORE] = PLAIN("store", 0),
    [OP_ATOMIC] = PLAIN("atomic", 0),
    [OP_PREFETCH] = PLAIN("prefetch", 0),
    [OP_BARRIER] = PLAIN("barrier", 0),
    [OP_FENCE] = PLAIN("fence", 0),
    [OP_WARP_SHUFFLE] = PLAIN("warp_shuffle", 0),
    [OP_WARP_BALLOT] = PLAIN("warp_ballot", 0),

    [OP_VARIABLE] = PLAIN("variable", 0),
    [OP_READ] = PLAIN("read", 0),
    [OP_ASSIGN] = PLAIN("assign", 0),
    [OP_IF] = PLAIN("if", TRAIT_OPENS_BLOCK),
    [OP_ELSE] = PLAIN("else", TRAIT_OPENS_BLOCK),
    [OP_FOR] = PLAIN("for", TRAIT_OPENS_BLOCK),
    [OP_LOOP] = PLAIN("loop", TRAIT_OPENS_BLOCK),
    [OP_BREAK_IF] = PLAIN("break_if", 0),
    [OP_END] = PLAIN("end", 0),
    [OP_COMMENT] = PLAIN("comment", 0),
};
// clang-format on

int ir_kind_bytes(enum ir_kind kind)
{
    return ir_kinds[kind].bytes;
}
