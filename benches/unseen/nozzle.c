#include <math.h>

/* The area of a section over that of the throat, in isentropic flow. */
static double area(double mach, double gamma) {
    return pow((2 + (gamma - 1) * mach * mach) / (gamma + 1), (gamma + 1) / (2 * (gamma - 1))) / mach;
}

/* The Mach number and the thrust coefficient in vacuum at the exit of a supersonic nozzle. */
void nozzle(double expansion, double gamma, double *mach, double *thrust) {
    double low = 1, high = 32;
    while (high - low > 1e-12) {
        double middle = (low + high) / 2;
        if (area(middle, gamma) > expansion) high = middle; else low = middle;
    }
    *mach = (low + high) / 2;
    double pressure = pow(1 + (gamma - 1) / 2 * *mach * *mach, -gamma / (gamma - 1));
    *thrust = expansion * pressure * (1 + gamma * *mach * *mach);
}
