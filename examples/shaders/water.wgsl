// The surface of water: its height and normal, and the light that it sends to the eye.

struct Sea {
    view: mat4x4f,
    time: f32,
    murk: f32,
    deep: vec3f,
}

struct Surface {
    height: f32,
    normal: vec3f,
}

@group(0) @binding(0) var<uniform> sea: Sea;

const WAVES = array(vec3f(1.0, 0.2, 0.2), vec3f(-0.6, 1.9, 0.08), vec3f(3.1, -2.3, 0.03));

fn surface(p: vec2f) -> Surface {
    var height = 0.0;
    var slope = vec2f();
    for (var i = 0; i < 3; i++) {
        let wave = WAVES[i];
        let phase = dot(wave.xy, p) - sqrt(9.81 * length(wave.xy)) * sea.time;
        height += wave.z * sin(phase);
        slope += wave.z * cos(phase) * wave.xy;
    }
    return Surface(height, normalize(vec3f(-slope.x, 1.0, -slope.y)));
}

fn shade(p: vec2f, eye: vec3f, reflectance: ptr<function, f32>) -> vec3f {
    let ray = normalize(eye);
    let up = surface(p).normal;
    let normal = faceForward(up, ray, up);
    let from_above = dot(ray, up) < 0.0;
    let bent = refract(ray, normal, select(1.33, 1.0 / 1.33, from_above));
    *reflectance = 1.0;
    if from_above || any(bent != vec3f()) {
        *reflectance = 0.02 + 0.98 * pow(saturate(1.0 + dot(ray, normal)), 5.0);
    }
    let sky = mix(vec3f(0.7, 0.8, 0.9), vec3f(0.2, 0.4, 0.9), saturate(reflect(ray, normal).y));
    let color = mix(sea.deep * exp(-sea.murk * abs(bent.y)), sky, *reflectance);
    return color;
}
