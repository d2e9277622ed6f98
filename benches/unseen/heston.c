#include <complex.h>
#include <math.h>

enum { NODES = 160 };

/* A European call on a spot of 1 under Heston's stochastic volatility, by Lewis's integral. */
double heston(double strike, double years, double variance, double mean, double reversion, double vol, double rho) {
    double sum = 0, step = 0.2;
    for (int node = 0; node < NODES; node++) {
        double t = (node + 0.5) * step / 6, u = 0.5 * sinh(t), weight = 0.5 * cosh(t) * step / 6;
        double complex b = reversion - rho * vol * (0.5 + I * u), d = csqrt(b * b + vol * vol * (u * u + 0.25));
        double complex g = (b - d) / (b + d), decay = cexp(-d * years);
        double complex drift = reversion * mean * ((b - d) * years - 2 * clog((1 - g * decay) / (1 - g)));
        double complex start = variance * (b - d) * (1 - decay) / (1 - g * decay);
        sum += weight * creal(cexp((drift + start) / (vol * vol) - I * u * log(strike))) / (u * u + 0.25);
    }
    return 1 - sqrt(strike) / M_PI * sum;
}
