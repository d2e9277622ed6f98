#include <math.h>

enum { PANELS = 128 };

static double integrand(double x) {
    if (x == 0) return 0;
    double half = x / (2 * sinh(x / 2));
    return x * x * half * half;
}

/* Debye's heat capacity of a solid over its classical limit, at a temperature in units of the Debye temperature. */
double debye(double temperature) {
    double top = 1 / temperature, step = top / PANELS, sum = integrand(top);
    for (int i = 1; i < PANELS; i++) sum += (i % 2 ? 4 : 2) * integrand(i * step);
    return sum * step / (top * top * top);
}
