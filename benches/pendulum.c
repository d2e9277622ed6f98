// Times examples/pendulum.t, written in C, beside its exported surrogate, which is compiled apart. Prints JSON.

#define _POSIX_C_SOURCE 199309L
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ROWS = 4000, REPEATS = 7 };

typedef int Function(const double *in, double *out);
Function surrogate;

static int program(const double *in, double *out) {
    const double h = 0.0015, damping = in[2], torque = in[3] > 0 ? 0.8 * in[3] : 0;
    double angle = in[0], speed = in[1];
    for (int step = 0; step < 1000; step++) {
        const double mid_angle = angle + h / 2 * speed;
        const double mid_speed = speed + h / 2 * (torque - damping * speed - 2 * sin(angle));
        angle += h * mid_speed;
        speed += h * (torque - damping * mid_speed - 2 * sin(mid_angle));
    }
    out[0] = angle;
    return 0;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

static double least_seconds(Function *function, double (*rows)[4], double *outputs) {
    double least = INFINITY;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        const double start = now();
        for (int row = 0; row < ROWS; row++) {
            if (function(rows[row], &outputs[row]) != 0) exit(1);
        }
        least = fmin(least, now() - start);
    }
    return least / ROWS;
}

int main(void) {
    static const double low[4] = {-1.5, -1, 0.05, -1}, high[4] = {1.5, 1, 0.6, 1};
    static double rows[ROWS][4], exact[ROWS], guessed[ROWS];
    for (int row = 0; row < ROWS; row++) {
        for (int k = 0; k < 4; k++) rows[row][k] = low[k] + (high[k] - low[k]) * (rand() / (RAND_MAX + 1.0));
    }
    const double slow = least_seconds(program, rows, exact), fast = least_seconds(surrogate, rows, guessed);
    double mean = 0, square = 0, missed = 0;
    for (int row = 0; row < ROWS; row++) {
        mean += exact[row] / ROWS;
        square += exact[row] * exact[row] / ROWS;
        missed += fabs(guessed[row] - exact[row]) / ROWS;
    }
    printf("{\"program\": %g, \"surrogate\": %g, \"error\": %g}\n", slow, fast, missed / sqrt(square - mean * mean));
    return 0;
}
