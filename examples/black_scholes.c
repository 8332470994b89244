/* Black-Scholes prices of a million European options. Calls and puts come from one kernel, which
 * computes what they share once. */
#include <kiln/kiln.h>
#include <math.h>
#include <stdio.h>

enum {
    OPTIONS = 1000000
};

static const double rate = 0.02;
static const double volatility = 0.3;

struct prices {
    kiln_array *call;
    kiln_array *put;
};

static kiln_array *normal_cdf(kiln_array *x)
{
    return kiln_multiply(0.5, kiln_erfc(kiln_multiply(x, -sqrt(0.5))));
}

static struct prices price(kiln_array *spot, kiln_array *strike, kiln_array *years)
{
    kiln_array *spread = kiln_multiply(volatility, kiln_sqrt(years));
    kiln_array *drift = kiln_multiply(rate + volatility * volatility / 2, years);
    kiln_array *d1 = kiln_divide(kiln_add(kiln_log(kiln_divide(spot, strike)), drift), spread);
    kiln_array *d2 = kiln_subtract(d1, spread);
    kiln_array *cost = kiln_multiply(strike, kiln_exp(kiln_multiply(-rate, years)));
    kiln_array *call =
        kiln_subtract(kiln_multiply(spot, normal_cdf(d1)), kiln_multiply(cost, normal_cdf(d2)));
    return (struct prices){.call = call, .put = kiln_add(kiln_subtract(call, spot), cost)};
}

/* The same on the host: `side` is 1 for a call and -1 for a put. */
static double exact_price(double side, double spot, double strike, double years)
{
    const double spread = volatility * sqrt(years);
    const double d1 = (log(spot / strike) + rate * years) / spread + spread / 2;
    const double cost = strike * exp(-rate * years);
    return side / 2 *
           (spot * erfc(-side * d1 / sqrt(2)) - cost * erfc(-side * (d1 - spread) / sqrt(2)));
}

int main(void)
{
    static float spots[OPTIONS];
    static float strikes[OPTIONS];
    static float years[OPTIONS];
    static float calls[OPTIONS];
    static float puts[OPTIONS];
    for (int i = 0; i < OPTIONS; i++) {
        spots[i] = (float)(50 + i % 101);
        strikes[i] = (float)(60 + i % 83);
        years[i] = (float)(1 + i % 24) / 12;
    }

    kiln_scope scope = kiln_scope_open();
    const struct prices prices = price(kiln_from_host(spots, KILN_FLOAT32, KILN_SHAPE(OPTIONS)),
                                       kiln_from_host(strikes, KILN_FLOAT32, KILN_SHAPE(OPTIONS)),
                                       kiln_from_host(years, KILN_FLOAT32, KILN_SHAPE(OPTIONS)));
    const bool ok = kiln_eval(prices.call, prices.put) == KILN_OK &&
                    kiln_to_host(prices.call, calls, KILN_FLOAT32, OPTIONS) == KILN_OK &&
                    kiln_to_host(prices.put, puts, KILN_FLOAT32, OPTIONS) == KILN_OK;
    kiln_scope_close(scope);
    if (!ok) {
        fprintf(stderr, "%s\n", kiln_last_error());
        return 1;
    }

    int wrong = 0;
    for (int i = 0; i < OPTIONS; i++) {
        wrong += !(fabs(calls[i] - exact_price(1, spots[i], strikes[i], years[i])) < 1e-3);
        wrong += !(fabs(puts[i] - exact_price(-1, spots[i], strikes[i], years[i])) < 1e-3);
    }
    printf("%d prices, %d off by a tenth of a cent; launches: %d\n", 2 * OPTIONS, wrong,
           (int)kiln_get_statistics().launches);
    return wrong != 0;
}
