#include <math.h>

enum { CELLS = 60 };

/* A solar panel by the single-diode model: its greatest power in watts, by a golden-section search over the voltage. */
double panel(double irradiance, double celsius, double series, double ideality) {
    double kelvin = celsius + 273.15, thermal = CELLS * ideality * 8.617333e-5 * kelvin;
    double light = irradiance / 1000 * (9.2 + 0.004 * (celsius - 25)), shunt = 400e3 / irradiance;
    double rated = 9.2 / expm1(38.5 / (CELLS * ideality * 8.617333e-5 * 298.15));
    double dark = rated * pow(kelvin / 298.15, 3) * exp(1.12 / (ideality * 8.617333e-5) * (1 / 298.15 - 1 / kelvin));
    double low = 0, high = thermal * log1p(light / dark), best = 0;
    for (int turn = 0; turn < 36; turn++) {
        double power[2], junction[2] = {high - 0.618034 * (high - low), low + 0.618034 * (high - low)};
        for (int side = 0; side < 2; side++) {
            double current = light - dark * expm1(junction[side] / thermal) - junction[side] / shunt;
            power[side] = current * (junction[side] - current * series);
        }
        if (power[0] > power[1]) high = junction[1]; else low = junction[0];
        best = fmax(power[0], power[1]);
    }
    return best;
}
