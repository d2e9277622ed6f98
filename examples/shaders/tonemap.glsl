// Tone mapping curves, as an include file: no version and no main.

// Columns take linear sRGB to the ACES working space and back (Stephen Hill's fit).
const mat3 TO_ACES = mat3(0.59719, 0.07600, 0.02840, 0.35458, 0.90834, 0.13383, 0.04823, 0.01566, 0.83777);
const mat3 FROM_ACES = mat3(1.60475, -0.10208, -0.00327, -0.53108, 1.10813, -0.07276, -0.07367, -0.00605, 1.07602);

#define saturate(x) clamp(x, 0., 1.)
#define WHITE 11.2

vec3 aces(vec3 color, float exposure) {
    vec3 v = TO_ACES * (color * exp2(exposure));
    v = (v * (v + 0.0245786) - 0.000090537) / (v * (0.983729 * v + 0.4329510) + 0.238081);
    return saturate(FROM_ACES * v);
}

// John Hable's filmic curve.
vec3 shoulder(const in vec3 x) {
    const float A = 0.15, B = 0.50, C = 0.10, D = 0.20, E = 0.02, F = 0.30;
    return (x * (A * x + C * B) + D * E) / (x * (A * x + B) + D * F) - E / F;
}

vec3 filmic(vec3 color) {
    return shoulder(2 * color) / shoulder(vec3(WHITE));
}
