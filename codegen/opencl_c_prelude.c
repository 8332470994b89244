/* Definitions that go ahead of a kernel. The source is the same for every driver, so where drivers
 * differ the preprocessor chooses. Their names have capitals, which no value's name has. */
#include "codegen/opencl_c.h"

#define IF_CLANG_FOR_CPU "#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))\n"
#define IF_RECENT_CLANG_FOR_CPU                                                                    \
    "#if __clang_major__ >= 14 && (defined(__SSE4_1__) || defined(__aarch64__))\n"
#define IF_NVIDIA                                                                                  \
    "#if defined(__NV_CL_C_VERSION) || defined(cl_nv_pragma_unroll) || defined(__NVPTX__)\n"

// clang-format off
#define REDEFINE(name, meaning) "#undef " name "\n#define " name "(x) " meaning "\n"
#define NARROW_HALF(n)                                                                             \
    {"NARROW_HALF" n,                                                                              \
     "static inline ushort" n " NARROW_HALF" n "(float" n " value)\n"                              \
     "{\n"                                                                                         \
     "    ushort" n " bits;\n"                                                                     \
     "    vstore_half" n "(value, 0, (private half *)&bits);\n"                                    \
     "    return bits;\n"                                                                          \
     "}\n"}
#define WIDEN_HALF(n)                                                                              \
    {"WIDEN_HALF" n,                                                                               \
     "static inline float" n " WIDEN_HALF" n "(ushort" n " bits)\n"                                \
     "{\n"                                                                                         \
     "    return vload_half" n "(0, (private half *)&bits);\n"                                     \
     "}\n"}
#define WARP_SHUFFLE(name, mode, clamp)                                                            \
    {name,                                                                                         \
     "static inline uint " name "(uint value, uint place)\n"                                       \
     "{\n"                                                                                         \
     "    uint received;\n"                                                                        \
     "    __asm__ volatile(\"shfl.sync." mode ".b32 %0, %1, %2, " clamp ", 0xffffffff;\"\n"        \
     "                     : \"=r\"(received) : \"r\"(value), \"r\"(place));\n"                    \
     "    return received;\n"                                                                      \
     "}\n"}

static const struct {
    const char *name; /* NULL if it replaces built-in functions */
    const char *definition;
} helpers[HELPER_COUNT] = {
    /* PoCL's vloadn and vstoren go four lanes at a time. */
    [HELPER_LOAD] = {"LOAD",
        IF_CLANG_FOR_CPU
        "#define LOAD(n, p) \\\n"
        "    ({ __typeof__(vload##n(0, p)) V; __builtin_memcpy(&V, p, sizeof V); V; })\n"
        "#else\n"
        "#define LOAD(n, p) vload##n(0, p)\n"
        "#endif\n"},
    [HELPER_STORE] = {"STORE",
        IF_CLANG_FOR_CPU
        "#define STORE(n, p, v) ({ __typeof__(v) V = v; __builtin_memcpy(p, &V, sizeof V); })\n"
        "#else\n"
        "#define STORE(n, p, v) vstore##n(v, 0, p)\n"
        "#endif\n"},
    [HELPER_STREAM] = {"STREAM",
        "#if defined(__clang__) && \\\n"
        "    (defined(__x86_64__) || defined(__aarch64__) || defined(__SPIR__))\n"
        "#define STREAM(p, v) __builtin_nontemporal_store(v, p)\n"
        "#else\n"
        "#define STREAM(p, v) (*(p) = (v))\n"
        "#endif\n"},

    /* NVIDIA's prefetch() does nothing. */
    [HELPER_PREFETCH] = {"PREFETCH",
        IF_NVIDIA
        "#define PREFETCH(p) __asm__ volatile(\"prefetch.global.L2 [%0];\" : : \"l\"(p))\n"
        "#else\n"
        IF_CLANG_FOR_CPU
        "#define PREFETCH(p) __builtin_prefetch((void *)(size_t)(p))\n"
        "#else\n"
        "#define PREFETCH(p)\n"
        "#endif\n"
        "#endif\n"},

    /* NVIDIA's compiler sees through a cast of bytes to words, and moves those one by one. */
    [HELPER_WORDS] = {"WORDS",
        IF_NVIDIA
        "static inline uint WORD(uint word) { __asm__(\"\" : \"+r\"(word)); return word; }\n"
        "static inline uint2 WORDS2(uint2 w) { return (uint2)(WORD(w.s0), WORD(w.s1)); }\n"
        "static inline uint4 WORDS4(uint4 w) { return (uint4)(WORDS2(w.s01), WORDS2(w.s23)); }\n"
        "#else\n"
        "#define WORDS2(w) (w)\n"
        "#define WORDS4(w) (w)\n"
        "#endif\n"},

    /* PoCL converts a single half in software, and four with one instruction. If clang can see
     * that floats came from halves, it compares them as halves, in software too. A maximum that
     * changes no value hides that; inline assembly would crash PoCL 5. */
    [HELPER_SINGLE_HALF] = {NULL,
        "#if defined(__clang__) && defined(__F16C__)\n"
        "#undef vload_half\n"
        "#define vload_half(i, p) \\\n"
        "    ({ ushort H; __builtin_memcpy(&H, (p) + (i), 2); ushort4 B = H; \\\n"
        "       float4 F = vload_half4(0, (private half *)&B); \\\n"
        "       F = __builtin_ia32_maxps(F, F); F.s0; })\n"
        "#undef vstore_half\n"
        "#define vstore_half(v, i, p) \\\n"
        "    ({ ushort4 B; vstore_half4((float4)(v), 0, (private half *)&B); \\\n"
        "       __builtin_memcpy((p) + (i), &B, 2); })\n"
        "#endif\n"},

    [HELPER_EIGHT_HALVES] = {NULL,
        "#if defined(__clang__) && defined(__F16C__)\n"
        "#undef vload_half8\n"
        "#define vload_half8(i, p) \\\n"
        "    ({ float8 F = __builtin_ia32_vcvtph2ps256(((private short8 *)(p))[i]); \\\n"
        "       F = __builtin_ia32_maxps256(F, F); F; })\n"
        "#endif\n"},
    /* PoCL converts sixteen as two eights. Here the 8, which silences exceptions, hides them. */
    [HELPER_SIXTEEN_HALVES] = {NULL,
        "#if defined(__clang__) && defined(__AVX512F__)\n"
        "#undef vload_half16\n"
        "#define vload_half16(i, p) \\\n"
        "    ({ short16 H = ((private short16 *)(p))[i]; \\\n"
        "       float16 F = __builtin_ia32_vcvtph2ps512_mask(H, (float16)0, -1, 8); F; })\n"
        "#undef vstore_half16\n"
        "#define vstore_half16(v, i, p) \\\n"
        "    (((private short16 *)(p))[i] = __builtin_ia32_vcvtps2ph512_mask(v, 0, (short16)0, -1))\n"
        "#endif\n"},

    /* PoCL's vload_halfn and vstore_halfn take the whole vector to be aligned, and can crash. */
    [HELPER_LOAD_ODD_HALVES] = {"LOAD_ODD_HALVES",
        IF_CLANG_FOR_CPU
        "#define LOAD_ODD_HALVES(n, p) \\\n"
        "    ({ ushort##n B; __builtin_memcpy(&B, p, sizeof B); \\\n"
        "       vload_half##n(0, (private half *)&B); })\n"
        "#else\n"
        "#define LOAD_ODD_HALVES(n, p) vload_half##n(0, p)\n"
        "#endif\n"},
    [HELPER_STORE_ODD_HALVES] = {"STORE_ODD_HALVES",
        IF_CLANG_FOR_CPU
        "#define STORE_ODD_HALVES(n, p, v) \\\n"
        "    ({ ushort##n B; vstore_half##n(v, 0, (private half *)&B); \\\n"
        "       __builtin_memcpy(p, &B, sizeof B); })\n"
        "#else\n"
        "#define STORE_ODD_HALVES(n, p, v) vstore_half##n(v, 0, p)\n"
        "#endif\n"},

    /* The bits move in one access, as whole words, and are converted in registers. */
    [HELPER_LOAD_HALVES] = {"LOAD_HALVES",
        IF_NVIDIA
        "#define LOAD_HALVES(n, words, p) \\\n"
        "    ({ words W = *(global const words *)(p); vload_half##n(0, (private half *)&W); })\n"
        "#else\n"
        "#define LOAD_HALVES(n, words, p) vloada_half##n(0, p)\n"
        "#endif\n"},
    [HELPER_STORE_HALVES] = {"STORE_HALVES",
        IF_NVIDIA
        "#define STORE_HALVES(n, words, p, v) \\\n"
        "    ({ words W; vstore_half##n(v, 0, (private half *)&W); *(global words *)(p) = W; })\n"
        "#else\n"
        "#define STORE_HALVES(n, words, p, v) vstorea_half##n(v, 0, p)\n"
        "#endif\n"},
    [HELPER_NARROW_HALF] =
        NARROW_HALF(""), NARROW_HALF("2"), NARROW_HALF("4"), NARROW_HALF("8"), NARROW_HALF("16"),
    [HELPER_WIDEN_HALF] =
        WIDEN_HALF(""), WIDEN_HALF("2"), WIDEN_HALF("4"), WIDEN_HALF("8"), WIDEN_HALF("16"),

    /* mem_fence() reaches only the work-group on NVIDIA, and is nothing at all on PoCL. */
    [HELPER_FENCE] = {"DEVICE_FENCE",
        IF_NVIDIA
        "#define DEVICE_FENCE() __asm__ volatile(\"membar.gl;\" : : : \"memory\")\n"
        "#else\n"
        IF_CLANG_FOR_CPU
        "#define DEVICE_FENCE() __sync_synchronize()\n"
        "#else\n"
        "#define DEVICE_FENCE() mem_fence(CLK_GLOBAL_MEM_FENCE)\n"
        "#endif\n"
        "#endif\n"},

    /* Unless it is told, clang splits 512-bit vectors in two. */
    [HELPER_WIDE_VECTORS] = {"WIDE_VECTORS",
        "#if __clang_major__ >= 7 && defined(__AVX512F__)\n"
        "#define WIDE_VECTORS __attribute__((min_vector_width(512)))\n"
        "#else\n"
        "#define WIDE_VECTORS\n"
        "#endif\n"},

    /* PoCL takes from four to twenty instructions for each of these, where the CPU has one. */
    [HELPER_MULTIPLY_HIGH] = {"MUL_HI",
        IF_CLANG_FOR_CPU
        "#define MUL_HI(a, b) ((__typeof__(a))((__uint128_t)(a) * (b) >> 8 * sizeof(a)))\n"
        "#else\n"
        "#define MUL_HI(a, b) mul_hi(a, b)\n"
        "#endif\n"},
    [HELPER_ROUNDING] = {NULL,
        IF_RECENT_CLANG_FOR_CPU
        REDEFINE("floor", "__builtin_elementwise_floor(x)")
        REDEFINE("ceil", "__builtin_elementwise_ceil(x)")
        REDEFINE("trunc", "__builtin_elementwise_trunc(x)")
        REDEFINE("rint", "__builtin_elementwise_roundeven(x)")
        "#endif\n"},
    [HELPER_ANY_AND_ALL] = {NULL,
        IF_RECENT_CLANG_FOR_CPU
        REDEFINE("any", "(__builtin_reduce_or(x) < 0)")
        REDEFINE("all", "(__builtin_reduce_and(x) < 0)")
        "#endif\n"},

    /* In a loop that it vectorises, Intel's CPU runtime can get min(a, ~b) and ~b wrong. */
    [HELPER_MIN_AND_MAX] = {NULL,
        "#ifdef __SPIR__\n"
        "#undef min\n"
        "#define min(a, b) ({ __typeof__(a) A = a, B = b; (__typeof__(A))(A < B ? A : B); })\n"
        "#undef max\n"
        "#define max(a, b) ({ __typeof__(a) A = a, B = b; (__typeof__(A))(A > B ? A : B); })\n"
        "#endif\n"},

    [HELPER_SATURATE] = {"SATURATE",
        "static inline int SATURATE(float value)\n"
        "{\n"
        "    int whole;\n"
        "    __asm__(\"cvt.rzi.s32.f32 %0, %1;\" : \"=r\"(whole) : \"f\"(value));\n"
        "    return whole;\n"
        "}\n"},
    [HELPER_WARP_FROM] = WARP_SHUFFLE("WARP_FROM", "idx", "31"),
    [HELPER_WARP_UP] = WARP_SHUFFLE("WARP_UP", "up", "0"),
    [HELPER_WARP_XOR] = WARP_SHUFFLE("WARP_XOR", "bfly", "31"),
    [HELPER_WARP_BALLOT] = {"WARP_BALLOT",
        "static inline uint WARP_BALLOT(uint holds)\n"
        "{\n"
        "    uint votes;\n"
        "    __asm__ volatile(\"{ .reg .pred p; setp.ne.u32 p, %1, 0; \"\n"
        "                     \"vote.sync.ballot.b32 %0, p, 0xffffffff; }\"\n"
        "                     : \"=r\"(votes) : \"r\"(holds));\n"
        "    return votes;\n"
        "}\n"},
};
// clang-format on

const char *c_helper(struct c_printer *printer, enum helper helper)
{
    printer->uses_helper[helper] = true;
    return helpers[helper].name;
}

void c_write_prelude(const struct c_printer *printer, struct text *source)
{
    text_append(source, "#pragma OPENCL FP_CONTRACT OFF\n");
    if (printer->ir->has_float64)
        text_append(source, "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n");
    for (int helper = 0; helper < HELPER_COUNT; helper++) {
        if (printer->uses_helper[helper])
            text_append(source, "\n%s", helpers[helper].definition);
    }
}
