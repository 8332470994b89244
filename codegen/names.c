/* Turns any text into an identifier that means nothing to an OpenCL C compiler. */
#include "codegen/instruction.h"
#include "support/integers.h"

#include <string.h>

enum {
    LONGEST_NAME = 40
};

/* With any digits at its end taken off, as in float4 and exp2. Each word has a space either side.
 */
static const char reserved_words[] =
    /* Keywords, types and predefined macros. */
    " asm auto bool break case char complex const constant continue default do double else enum "
    "extern false float for generic global goto half if imaginary inline int kernel linux local "
    "long main pipe private quad read_only read_write register restrict return short signed sizeof "
    "static struct switch true typedef typeof uchar uint ulong uniform union unix unsigned ushort "
    "vec_step void volatile while write_only "
    /* Built-in functions. */
    "abs abs_diff acos acosh acospi add_sat all any asin asinh asinpi atan atan2pi atanh atanpi "
    "barrier bitselect cbrt ceil clamp clz copysign cos cosh cospi cross ctz degrees distance dot "
    "enqueue_kernel enqueue_marker erf erfc exp expm fabs fast_distance fast_length fast_normalize "
    "fdim floor fma fmax fmin fmod fract frexp hadd hypot ilogb isequal isfinite isgreater "
    "isgreaterequal isinf isless islessequal islessgreater isnan isnormal isnotequal isordered "
    "isunordered ldexp length lgamma lgamma_r log log1p logb mad mad_hi mad_sat max maxmag "
    "mem_fence min minmag mix modf mul mul_hi nan nextafter normalize popcount pow pown powr "
    "prefetch printf radians read_mem_fence remainder remquo rhadd rint rootn rotate round rsqrt "
    "select shuffle sign signbit sin sincos sinh sinpi smoothstep sqrt step sub_sat tan tanh tanpi "
    "tgamma to_global to_local to_private trunc upsample wait_group_events write_mem_fence ";

static const char *const reserved_prefixes[] = {
    "as_",         "async_",     "atom_",       "atomic_",      "cl_",          "convert_",
    "get_",        "half_",      "native_",     "vload",        "vstore",       "read_image",
    "write_image", "sub_group_", "work_group_", "memory_order", "memory_scope",
};

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static bool is_reserved(const char *name, size_t length)
{
    if (length > 2 && strcmp(name + length - 2, "_t") == 0)
        return true;
    for (size_t i = 0; i < COUNT_OF(reserved_prefixes); i++) {
        const char *prefix = reserved_prefixes[i];
        if (name[0] == prefix[0] && strncmp(name, prefix, strlen(prefix)) == 0)
            return true;
    }
    while (is_digit(name[length - 1]))
        length--;
    char word[LONGEST_NAME + 3] = " ";
    memcpy(word + 1, name, length);
    word[length + 1] = ' ';
    return strstr(reserved_words, word) != NULL;
}

/* Capitals are lowered, since macros have them. No reserved word ends in an underscore. */
const char *ir_identifier(struct arena *arena, const char *wish)
{
    char *name = arena_allocate(arena, LONGEST_NAME + 2);
    size_t length = 0;
    for (const char *next = wish ? wish : ""; *next && length < LONGEST_NAME; next++) {
        const char character = (char)(*next >= 'A' && *next <= 'Z' ? *next - 'A' + 'a' : *next);
        if ((character >= 'a' && character <= 'z') || (length > 0 && is_digit(character)))
            name[length++] = character;
        else if (length > 0 && name[length - 1] != '_')
            name[length++] = '_';
    }
    if (length == 0)
        return "unnamed";
    if (is_reserved(name, length))
        name[length] = '_';
    return name;
}
