// Single Rayleigh and Mie scattering along a ray from the ground. Lengths are in kilometres.
#define STEPS 12

const float PLANET = 6360., ATMOSPHERE = 6420.;
const vec3 RAYLEIGH = vec3(5.8e-3, 13.5e-3, 33.1e-3);
const float MIE = 21e-3;

bool leaves(vec3 origin, vec3 ray, float radius, out float far) {
    float b = dot(origin, ray);
    float d = b * b + (radius - origin.y) * (radius + origin.y);
    far = 0.;
    if (d < 0.) return false;
    far = sqrt(d) - b;
    return true;
}

vec3 sky(float elevation, float sun_elevation, out vec3 transmittance) {
    vec3 ray = vec3(cos(elevation), sin(elevation), 0.), sun = vec3(cos(sun_elevation), sin(sun_elevation), 0.);
    vec3 origin = vec3(0., PLANET, 0.);
    float far;
    transmittance = vec3(1.);
    if (ray.y < 0. || !leaves(origin, ray, ATMOSPHERE, far)) return vec3(0.);

    float mu = dot(ray, sun), g = .76;
    vec2 phase = vec2(.0597 * (1. + mu * mu), .0796 * (1. - g * g) / pow(1. + g * g - 2. * g * mu, 1.5));
    vec3 color = vec3(0.);
    float ds = far / float(STEPS);
    for (int i = 0; i < STEPS; ++i) {
        float height = length(origin + ray * ds * (float(i) + .5)) - PLANET;
        vec2 depth = exp(-height / vec2(8., 1.2)) * ds;
        transmittance *= exp(-RAYLEIGH * depth.x - MIE * depth.y);
        color += 20. * transmittance * (RAYLEIGH * depth.x * phase.x + MIE * depth.y * phase.y);
    }
    return color;
}
