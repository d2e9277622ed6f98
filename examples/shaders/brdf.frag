#version 150

struct Material {
    vec3 albedo;
    float roughness, metallic;
};

uniform vec3 lightDirection;
uniform vec3 lightColor;
uniform Material material;

in vec3 vNormal;
in vec3 vView;
out vec4 fragColor;

const float PI = 3.14159265359;

float ggx(float cosine, float alpha) {
    float d = cosine * cosine * (alpha * alpha - 1.0) + 1.0;
    return alpha * alpha / (PI * d * d);
}

float smith(float cosine, float k) {
    return cosine / mix(cosine, 1.0, k);
}

// Cook-Torrance reflection of one light.
vec3 shade(vec3 normal, vec3 view, Material m) {
    vec3 n = normalize(normal), v = normalize(view), l = normalize(lightDirection);
    float nl = dot(n, l), nv = dot(n, v);
    if (nl <= 0.0 || nv <= 0.0) return vec3(0.0);

    vec3 h = normalize(l + v);
    float alpha = max(m.roughness * m.roughness, 0.05);
    vec3 f0 = mix(vec3(0.04), m.albedo, m.metallic);
    vec3 fresnel = f0 + (1.0 - f0) * pow(max(1.0 - dot(h, v), 0.0), 5.0);
    vec3 specular = fresnel * ggx(dot(n, h), alpha) * smith(nl, alpha / 2.0) * smith(nv, alpha / 2.0) / (4.0 * nl * nv);
    vec3 diffuse = (1.0 - fresnel) * (1.0 - m.metallic) * m.albedo / PI;
    return (diffuse + specular) * lightColor * nl;
}

void main() {
    fragColor = vec4(shade(vNormal, vView, material), 1.0);
}
