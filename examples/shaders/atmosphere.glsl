// Sunlight scattered once by air and haze, and dimmed by ozone, as seen from the ground. Lengths are in kilometres.
#define VIEW_STEPS 32
#define SUN_STEPS 8

const float GROUND = 6360., TOP = 80.;
const vec3 RAYLEIGH = vec3(5.802e-3, 13.558e-3, 33.1e-3), OZONE = vec3(.65e-3, 1.881e-3, .085e-3);
const float MIE = 3.996e-3, MIE_EXTINCTION = 4.44e-3, G = .76;

// `rise` is the sine of a ray's elevation. Both are written so that the planet's radius does not cancel in f32.
float height_at(float height, float rise, float along) {
    float excess = height * (2. * GROUND + height) + along * (2. * (GROUND + height) * rise + along);
    return excess / (GROUND + sqrt(GROUND * GROUND + excess));
}

float to_top(float height, float rise) {
    float b = (GROUND + height) * rise, c = (TOP - height) * (2. * GROUND + TOP + height);
    return c / (b + sqrt(b * b + c));
}

// Of air, haze and ozone.
vec3 density(float height) {
    float layer = (height - 25.) / 10.;
    return exp(-vec3(height / 8., height / 1.2, layer * layer));
}

// Angles are in radians: the elevations of the view and of the sun, and the azimuth between them.
vec3 atmosphere(float view, float sun, float azimuth) {
    float mu = sin(view) * sin(sun) + cos(view) * cos(sun) * cos(azimuth), reach = to_top(0., sin(view));
    vec2 phase = vec2(.0597 * (1. + mu * mu), .0796 * (1. - G * G) / pow(1. + G * G - 2. * G * mu, 1.5));
    vec3 depth = vec3(0.), light = vec3(0.);
    for (int i = 0; i < VIEW_STEPS; ++i) {
        // Steps grow with distance, since the air is densest near the eye.
        float t = (float(i) + .5) / float(VIEW_STEPS), along = reach * t * t, height = height_at(0., sin(view), along);
        vec3 here = density(height) * 2. * reach * t / float(VIEW_STEPS), path = depth + .5 * here;
        float rise = (GROUND * sin(sun) + along * mu) / (GROUND + height), span = to_top(height, rise);
        for (int j = 0; j < SUN_STEPS; ++j) {
            float s = (float(j) + .5) / float(SUN_STEPS);
            path += density(height_at(height, rise, span * s * s)) * 2. * span * s / float(SUN_STEPS);
        }
        vec3 dimming = exp(-RAYLEIGH * path.x - MIE_EXTINCTION * path.y - OZONE * path.z);
        light += dimming * (RAYLEIGH * here.x * phase.x + MIE * here.y * phase.y);
        depth += here;
    }
    return 20. * light;
}
