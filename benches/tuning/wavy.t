// Three unrelated waves on three regions of a plane.
fun (x in [-2, 2], y in [-2, 2]) {
  r = x * x + y * y;
  if (r < 1.5) { z = sin(3 * x) * cos(2 * y) + 0.3 * x * y; } else if (x > y) { z = exp(-0.4 * r) * sin(2 * x + y); } else { z = atan(3 * (x + 0.5 * y)) / (1 + 0.2 * r); }
  return z;
}
