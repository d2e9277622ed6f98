#version 330 core
// The last lighting pass of the renderer study: the function of examples/shader.t, as a GLSL programmer writes it.

uniform vec2 sun_angle; // x in degrees: the sun sets at 0 and rises at 180
uniform vec2 gamma;     // the display's gamma, and its inverse
uniform vec2 water;     // x > 0 while the river is drawn
uniform vec2 smoke;     // x > 0 while particles are drawn

const vec3 COOL = vec3(0.302, 0.451, 0.471);
const vec3 WARM = vec3(0.765, 0.573, 0.400);

// Light from the sky above and the ground below, which swap tints between midnight and noon.
vec3 hemisphere(vec3 normal, float daylight) {
    float level = max(daylight, 0.5);
    vec3 cool = pow(COOL, vec3(gamma.x)) * level;
    vec3 warm = pow(WARM, vec3(gamma.x)) * level;
    return mix(mix(warm, cool, daylight), mix(cool, warm, daylight), 0.5 + 0.5 * normal.z);
}

vec4 lighting(vec4 rim, vec3 normal, vec3 occlusion, vec4 albedo, vec4 diffuse, vec4 specular, vec3 emission,
              out vec4 shine) {
    float moon = sin(radians(sun_angle.x));
    vec3 ambient = hemisphere(normal, 0.5 - 0.5 * moon) * albedo.rgb * occlusion;
    // Windows glow at a tenth by day, and in full at midnight.
    float glow = pow(max(moon, 0.00316228), 0.4);

    shine = vec4(smoke.x > 0.0 ? vec3(0.0) : specular.rgb, albedo.a);
    return vec4(ambient + diffuse.rgb + rim.rgb + emission * glow, water.x > 0.0 ? 0.0 : albedo.a);
}
