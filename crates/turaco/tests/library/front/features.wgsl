// Corners of WGSL that the examples do not reach.

override SCALE: f32 = 1.5;
var<private> offset = vec2f(0.25, 2.0);

fn bump(total: ptr<function, vec3f>, by: f32) {
    (*total).y += by;
}

fn control(x: f32, mode: u32, on: bool, state: ptr<function, vec3f>) -> mat2x2f {
    var i = 0u;
    loop {
        if x > 0.0 && abs(log(x)) < f32(i) { continue; }
        bump(state, SCALE * (3.0 * x % 0.7));
        continuing {
            i += 1u;
            break if i >= 4u || (*state).y > 1.0;
        }
    }
    switch mode {
        case 1u, 5u: { (*state)[mode] *= 2.0; }
        default: { *state = select(*state, -*state, *state > vec3f()); }
    }
    let parts = modf(4.0 * x);
    return mat2x2f(offset, vec2f(parts.fract, parts.whole + f32(i))) * mat2x2f(1, round(3 * x), f32(on & (x < 0)), 2);
}
