// Corners of GLSL that the examples do not reach.

layout(std140) uniform Frame { mat3 basis; float unused; };
uniform Lights { vec2 places[2]; } lights;
float gain = 2.0;
vec2 tilt = normalize(vec2(gain, 1.0));

struct Hit { bool found; ivec2 cell; float depths[2]; };

const float COUNT = 3.0;
const int LENGTH = int(COUNT);
const float WEIGHTS[LENGTH] = float[LENGTH](0.5, 0.3, 0.2), TOTAL = WEIGHTS[0] + WEIGHTS[2];
const vec2 CORNERS[] = vec2[](vec2(0, 1), reflect(vec2(1, 2), vec2(0, 1)));
const mat2 SKEW = {{1.0, smoothstep(0.0, 1.0, 0.3)}, {0.0, 2.0}};
const Hit MISS = Hit(false, ivec2(3), float[2](1.0, 2.0));

float later(float);

float lengths(const in int n, const float x) {
    const int SIZE = LENGTH + 1;
    float sums[SIZE];
    for (int i = 0, j = SIZE - 1; i < sums.length(); i++, j--) sums[j] = x * WEIGHTS[i % LENGTH];
    vec2 v = SKEW * CORNERS[1] * inverse(SKEW);
    v.x++;
    return sums[n + 1] + TOTAL + v.x * v.y + MISS.depths[1] + float(CORNERS.length());
}

vec4 matrices(mat2 a, mat2x3 b, vec4 v) {
    mat4 m = outerProduct(v, v.wzyx) + mat4(5.0);
    mat3 n = b * transpose(b) + matrixCompMult(basis, basis) + mat3(4.0);
    mat2 c = -a * inverse(a + mat2(3.0)) / 2.0;
    c[1].x += determinant(n) / determinant(m);
    return inverse(m) * v + vec4(v.xyz * inverse(n), mat3(m)[2][1]) + vec4(c);
}

vec4 builtins(vec3 p, inout vec2 q) {
    float whole, fraction = modf(3.0 * p.x, whole);
    vec4 r = vec4(fraction + 2.0 * whole, sign(p.y) + ceil(2.0 * p.z), fract(3.0 * p.x), trunc(4.0 * p.y));
    r.wx += vec2(atan(p.y, p.x) + atan(p.z), asin(0.9 * p.x) + acos(0.9 * p.y) + roundEven(5.0 * q.x));
    r.y *= distance(p.xy, q) + distance(p.z, q.y) + inversesqrt(2.0 + p.x) + log2(2.0 + p.y) + log(2.0 + p.z);
    r.z -= step(q.x, p.x) + degrees(tan(p.y)) / 90.0 + sinh(p.z) * cosh(p.x) + tanh(q.y) + fma(p.x, p.y, p.z);
    q.yx = cross(p, p.zxy).xy + vec2(asinh(p.x), atanh(0.5 * p.y)) + acosh(2.0 + p.z) + ldexp(p.x, 2) + tilt;
    return r + later(+p.x);
}

float later(float x) { return x * gain; }

bool count(inout int calls, bool result) { calls++; return result; }

Hit control(vec3 p, int mode, bool flip) {
    int calls = 0;
    Hit hit = Hit(count(calls, p.x > 0.0) && count(calls, p.y > 0.0) || count(calls, flip), ivec2(4.0 * p.xy), float[2](0., 0.));
    switch (mode) {
        case -1: hit.depths[0] += 1.0;
        default: hit.depths[0] += 2.0; break;
        case 1: case 2: if (flip ^^ p.z > 0.0) break; hit.depths[0] = 7.0;
    }
    for (float t = 0.0; t < 1.0; t += 0.1) { if (t < p.z) continue; hit.depths[1] += 1.0; }
    int i = 0;
    do { hit.depths[i] += lights.places[i].y; } while (++i < 2 && hit.depths[i] > 4.5);
    int side = p.x > 0.0 && abs(sqrt(p.x)) > 0.5 ? 1 : 0;
    hit.depths[side] += lights.places[1 - side][side];
    hit.cell += ivec2(calls + hit.cell.y / 2 + (7 >> 1 | 8), abs(hit.cell.x) % 3 + int(flip == hit.found));
    return hit;
}
