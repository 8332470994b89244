/* Small integer arithmetic that every layer needs. */
#ifndef SUPPORT_INTEGERS_H
#define SUPPORT_INTEGERS_H

#include <stdbool.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t clamped(int64_t value, int64_t low, int64_t high)
{
    return smaller(larger(value, low), high);
}

/* For a value that is not negative and a positive divisor. */
static inline int64_t divide_up(int64_t value, int64_t divisor)
{
    return value / divisor + (value % divisor != 0);
}

static inline int64_t round_up(int64_t value, int64_t multiple)
{
    return divide_up(value, multiple) * multiple;
}

/* For a positive divisor. */
static inline int64_t divide_down(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

static inline int64_t modulo(int64_t value, int64_t divisor)
{
    const int64_t remainder = value % divisor;
    return remainder < 0 ? remainder + divisor : remainder;
}

static inline int64_t power_of_two_at_least(int64_t value)
{
    int64_t power = 1;
    while (power < value)
        power *= 2;
    return power;
}

static inline int64_t power_of_two_at_most(int64_t value)
{
    return value > 1 ? power_of_two_at_least(value / 2 + 1) : 1;
}

static inline bool is_power_of_two(int64_t value)
{
    return value == power_of_two_at_most(value);
}

/* The largest that divides a positive value. */
static inline int64_t power_of_two_in(int64_t value)
{
    return value & -value;
}

/* The greatest, of numbers that are not negative. */
static inline int64_t common_divisor(int64_t a, int64_t b)
{
    return b == 0 ? a : common_divisor(b, a % b);
}

/* The least, of positive numbers. */
static inline int64_t common_multiple(int64_t a, int64_t b)
{
    return a / common_divisor(a, b) * b;
}

#endif
