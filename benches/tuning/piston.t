// Cycle time of a piston.
fun (m in [30, 60], s in [0.005, 0.02], v0 in [0.002, 0.01], k in [1000, 5000], p0 in [90000, 110000], ta in [290, 296], t0 in [340, 360]) {
  a = p0 * s + 19.62 * m - k * v0 / s;
  v = s / (2 * k) * (sqrt(a * a + 4 * k * p0 * v0 / t0 * ta) - a);
  c = 2 * pi * sqrt(m / (k + s * s * p0 * v0 / t0 * ta / (v * v)));
  if (m > 50) { c = c * (1 + 0.002 * (m - 50)); }
  return c;
}
