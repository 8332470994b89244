/* A European call option, priced by simulation. Random numbers are expressions like any other, so
 * twenty million outcomes are drawn, valued and averaged without ever being stored. */
#include <kiln/kiln.h>
#include <math.h>
#include <stdio.h>

enum {
    OUTCOMES = 20000000
};

static const double spot = 100;
static const double strike = 105;
static const double years = 1;
static const double rate = 0.02;
static const double volatility = 0.3;

/* What the option pays in each outcome, at today's value. */
static kiln_array *payoffs(void)
{
    kiln_array *shock = kiln_random_normal(KILN_SHAPE(OUTCOMES), .seed = 2024);
    kiln_array *growth = kiln_add((rate - volatility * volatility / 2) * years,
                                  kiln_multiply(volatility * sqrt(years), shock));
    kiln_array *gain = kiln_subtract(kiln_multiply(spot, kiln_exp(growth)), strike);
    return kiln_multiply(exp(-rate * years), kiln_maximum(gain, 0));
}

static double black_scholes(void)
{
    const double spread = volatility * sqrt(years);
    const double d1 = (log(spot / strike) + rate * years) / spread + spread / 2;
    const double cost = strike * exp(-rate * years);
    return (spot * erfc(-d1 / sqrt(2)) - cost * erfc((spread - d1) / sqrt(2))) / 2;
}

int main(void)
{
    double price = 0;
    double square = 0;

    kiln_scope scope = kiln_scope_open();
    kiln_array *payoff = payoffs();
    kiln_array *mean = kiln_mean(payoff);
    kiln_array *mean_square = kiln_mean(kiln_square(payoff));
    const bool ok = kiln_eval(mean, mean_square) == KILN_OK && /* together: one pass */
                    kiln_to_double(mean, &price) == KILN_OK &&
                    kiln_to_double(mean_square, &square) == KILN_OK;
    kiln_scope_close(scope);
    if (!ok) {
        fprintf(stderr, "%s\n", kiln_last_error());
        return 1;
    }

    const double error = sqrt((square - price * price) / OUTCOMES);
    const kiln_statistics used = kiln_get_statistics();
    printf("price %.4f +- %.4f, exactly %.4f; %d launches, %d KiB of device memory\n", price, error,
           black_scholes(), (int)used.launches, (int)(used.peak_bytes / 1024));
    return !(fabs(price - black_scholes()) < 4 * error && error < 0.01 &&
             used.peak_bytes < OUTCOMES);
}
