// A signed distance field, and soft shadows marched through it.

float box(vec3 p, vec3 size) {
    vec3 q = abs(p) - size;
    return length(max(q, 0.0)) + min(max(q.x, max(q.y, q.z)), 0.0);
}

float torus(vec3 p, vec2 radii) {
    return length(vec2(length(p.xz) - radii.x, p.y)) - radii.y;
}

float blend(float a, float b, float k) {
    float h = clamp(0.5 + 0.5 * (b - a) / k, 0.0, 1.0);
    return mix(b, a, h) - k * h * (1.0 - h);
}

mat2 turn(float angle) {
    float c = cos(angle), s = sin(angle);
    return mat2(c, -s, s, c);
}

float scene(vec3 p) {
    p.xy *= turn(0.4);
    return blend(box(p, vec3(0.3, 0.2, 0.4)), torus(p, vec2(0.6, 0.1)), 0.15);
}

float shadow(vec3 p) {
    const vec3 toLight = normalize(vec3(0.5, 1.0, 0.2));
    float light = 1.0, t = 0.05;
    for (int i = 0; i < 16; i++) {
        float d = scene(p + t * toLight);
        if (d < 0.001) return 0.0;
        light = min(light, 8.0 * d / t);
        t += d;
        if (t > 3.0) break;
    }
    return smoothstep(0.0, 1.0, light);
}
