#version 300 es
precision highp float;

// Linear light to sRGB.
vec3 encode(highp vec3 linear) {
    bvec3 dark = lessThanEqual(linear, vec3(0.0031308));
    return mix(1.055 * pow(linear, vec3(1.0 / 2.4)) - 0.055, 12.92 * linear, dark);
}

float decode(float c) {
    return c <= 0.04045 ? c / 12.92 : pow((c + 0.055) / 1.055, 2.4);
}

vec4 decode(vec4 c) {
    c.rgb = vec3(decode(c.r), decode(c.g), decode(c.b));
    return c;
}

vec3 from_hsv(vec3 hsv) {
    vec3 ramps = abs(mod(hsv.x * 6.0 + vec3(0.0, 4.0, 2.0), 6.0) - 3.0);
    return hsv.z * mix(vec3(1.0), clamp(ramps - 1.0, 0.0, 1.0), hsv.y);
}
