// The lighting function of `examples/lighting.t`, with the same inputs and outputs.

void lighting(
    vec4 rim, vec2 cel, vec2 sun_angle, vec2 gamma, vec3 normal, vec3 occlusion, vec4 albedo, vec4 diffuse,
    vec4 specular, vec3 emission, vec2 water, vec2 smoke,
    out vec3 color, out float alpha, out vec3 shine, out float shine_alpha
) {
    float height = sin(radians(sun_angle.x));
    float night = (1.0 - height) / 2.0;
    float level = night < 0.5 ? 0.5 : night;
    vec3 cool = level * pow(vec3(0.302, 0.451, 0.471), gamma.xxx);
    vec3 warm = level * pow(vec3(0.765, 0.573, 0.400), gamma.xxx);
    vec3 bounce = mix(mix(warm, cool, night), mix(cool, warm, night), (1.0 + normal.z) / 2.0);
    float glow = height < 0.00316228 ? 0.1 : pow(height, 0.4);
    color = bounce * albedo.rgb * occlusion + glow * emission + diffuse.rgb + rim.rgb;
    alpha = water.x > 0.0 ? 0.0 : albedo.a;
    shine = smoke.x > 0.0 ? vec3(0.0) : specular.rgb;
    shine_alpha = albedo.a;
}
