/* The macros that let calls take numbers, lists and named options, in C and in C++.
 *
 * They are sugar only. A macro that has a function's name calls that function, which is exported
 * and can be reached directly as `(kiln_add)(a, b)`. Each argument appears once in an expansion,
 * so nested calls grow linearly. Names that end in an underscore are not for use.
 */
#ifndef KILN_SUGAR_H
#define KILN_SUGAR_H

#include <kiln/core.h>

/* KILN_SHAPE(4, 6); KILN_SHAPE() has no axes. */
#define KILN_SHAPE(...) KILN_LIST(__VA_ARGS__)
/* The `axes` field of any options struct. Negative axes count from the end. */
#define KILN_AXES(...) .axes = KILN_LIST(__VA_ARGS__)
#define KILN_AXIS(axis) KILN_AXES(axis)
/* Up to 32 arrays. For more, or for a count known only at run time, see kiln_arrays_of(). */
#define KILN_ARRAYS(...)                                                                           \
    kiln_arrays_of(KILN_COUNT_(__VA_ARGS__), KILN_ITEMS_(kiln_array *, __VA_ARGS__))
/* A complex number, as an operand. */
#define KILN_COMPLEX(real, imaginary) kiln_operand_complex(real, imaginary)
/* An operand that is left out, such as one bound of kiln_clip(). */
#define KILN_NONE kiln_operand_none_()

/* Calls `function` with one, two or three plain arguments, then a pointer to an options struct
 * made from the rest. Use as `#define kiln_f(...) KILN_CALL_1_(kiln_f, type, __VA_ARGS__, )`.
 *
 * Every options struct starts with `size_t size`, its own size, so that later releases can add
 * fields. Zero is the default of every field, and a null pointer means all defaults. A field
 * named `reserved_` only fills the struct's end, so that no later field lies in its padding. */
#define KILN_CALL_1_(function, type, a, ...) (function)(a, KILN_OPTIONS_(type, __VA_ARGS__))
#define KILN_CALL_2_(function, type, a, b, ...) (function)(a, b, KILN_OPTIONS_(type, __VA_ARGS__))
#define KILN_CALL_3_(function, type, a, b, c, ...)                                                 \
    (function)(a, b, c, KILN_OPTIONS_(type, __VA_ARGS__))

/* An empty list, or a comma at the end, counts one too many. KILN_ITEMS_() makes that item zero. */
#define KILN_COUNT_(...)                                                                           \
    KILN_PICK_33RD_(__VA_ARGS__, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17,   \
                    16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define KILN_PICK_33RD_(a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16,     \
                        a17, a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, \
                        a32, count, ...)                                                           \
    count

static inline kiln_operand kiln_operand_none_(void)
{
    const kiln_operand none = {KILN_OPERAND_NONE, {NULL}, 0};
    return none;
}

static inline kiln_operand kiln_operand_same_(kiln_operand operand)
{
    return operand;
}

/* The commonest operands are made in place. A call copies their first two fields as one vector, and
 * would stall on two narrower stores. */
static inline kiln_operand kiln_operand_array_(kiln_array *array)
{
#if defined(__GNUC__) && defined(__x86_64__) && defined(__LP64__)
    const uint64_t fields __attribute__((vector_size(16))) = {KILN_OPERAND_ARRAY, (uintptr_t)array};
    kiln_operand operand;
    __builtin_memcpy(&operand, &fields, sizeof fields);
    operand.imaginary = 0;
    return operand;
#else
    return kiln_operand_array(array);
#endif
}

#ifdef __cplusplus

#include <type_traits>

extern "C++" {
namespace kiln_sugar_
{
template <class... Integers> kiln_list list(Integers... integers)
{
    const int64_t items[] = {0, static_cast<int64_t>(integers)...};
    return kiln_list_of(sizeof...(integers), items + 1);
}

/* Temporaries live to the end of the full expression, which holds the call that reads them. */
template <class Item, size_t count> const Item *items(const Item (&list)[count])
{
    return list;
}

template <class Options> const Options *address(const Options &options)
{
    return &options;
}

inline kiln_operand operand(kiln_operand same)
{
    return same;
}

inline kiln_operand operand(kiln_array *array)
{
    return kiln_operand_array_(array);
}

template <class Number> kiln_operand operand(Number number)
{
    if (std::is_same<Number, bool>::value)
        return kiln_operand_bool(static_cast<bool>(number));
    if (std::is_floating_point<Number>::value)
        return kiln_operand_float(static_cast<double>(number));
    if (std::is_unsigned<Number>::value)
        return kiln_operand_uint(static_cast<uint64_t>(number));
    return kiln_operand_int(static_cast<int64_t>(number));
}
} // namespace kiln_sugar_
}

#define KILN_LIST(...) kiln_sugar_::list(__VA_ARGS__)
#define KILN_OPERAND(value) kiln_sugar_::operand(value)
#define KILN_ITEMS_(type, ...) kiln_sugar_::items<type, KILN_COUNT_(__VA_ARGS__)>({__VA_ARGS__})
#define KILN_OPTIONS_(type, ...) kiln_sugar_::address(type{.size = sizeof(type), __VA_ARGS__})
/* Follows each field of an options struct: C++ warns of fields left out that have no default. */
#define KILN_OPTIONAL = {}

#else

/* The leading zero lets the list be empty. sizeof does not evaluate its copy. */
#define KILN_LIST(...)                                                                             \
    kiln_list_of(sizeof((const int64_t[]){0, __VA_ARGS__}) / sizeof(int64_t) - 1,                  \
                 (const int64_t[]){0, __VA_ARGS__} + 1)
#define KILN_ITEMS_(type, ...) ((type const[KILN_COUNT_(__VA_ARGS__)]){__VA_ARGS__})
#define KILN_OPTIONS_(type, ...) (&(const type){.size = sizeof(type), __VA_ARGS__})
#define KILN_OPTIONAL

static inline kiln_operand kiln_operand_c_complex_(double _Complex value)
{
    const union {
        double _Complex whole;
        double parts[2];
    } number = {value};
    return kiln_operand_complex(number.parts[0], number.parts[1]);
}

// clang-format off
#define KILN_CONVERT_(value)                                                                       \
    _Generic((value),                                                                              \
        kiln_operand: kiln_operand_same_,                                                          \
        kiln_array *: kiln_operand_array_,                                                         \
        void *: kiln_operand_array_,                                                               \
        bool: kiln_operand_bool,                                                                   \
        unsigned long: kiln_operand_uint,                                                          \
        unsigned long long: kiln_operand_uint,                                                     \
        float: kiln_operand_float,                                                                 \
        double: kiln_operand_float,                                                                \
        long double: kiln_operand_float,                                                           \
        float _Complex: kiln_operand_c_complex_,                                                   \
        double _Complex: kiln_operand_c_complex_,                                                  \
        default: kiln_operand_int)(value)
// clang-format on

#if defined(__GNUC__)
/* _Generic needs its argument twice, so the argument is given a name first. */
#define KILN_OPERAND(value) KILN_NUMBERED_OPERAND_(value, __COUNTER__)
#define KILN_NUMBERED_OPERAND_(value, number) KILN_NAMED_OPERAND_(value, number)
#define KILN_NAMED_OPERAND_(value, number)                                                         \
    __extension__({                                                                                \
        __auto_type kiln_value_##number = (value);                                                 \
        KILN_CONVERT_(kiln_value_##number);                                                        \
    })
#else
#define KILN_OPERAND(value) KILN_CONVERT_(value)
#endif

#endif

#endif
