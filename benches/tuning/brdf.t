// A microfacet reflection model.
fun (nl in [-0.3, 1], nv in [0.05, 1], nh in [0, 1], rough in [0.3, 1], f0 in [0.02, 0.9], vh in [0, 1]) {
  a2 = rough ^ 4;
  t = nh * nh * (a2 - 1) + 1;
  d = a2 / (pi * t * t);
  k = (rough + 1) ^ 2 / 8;
  f = f0 + (1 - f0) * (1 - vh) ^ 5;
  if (nl > 0) { y = d * f * nl / (4 * (nl * (1 - k) + k) * (nv * (1 - k) + k)) + (1 - f) * nl / pi; } else { y = 0; }
  return y;
}
