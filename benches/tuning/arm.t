// Reach of a planar arm with three links.
fun (a in [0, 3], b in [-2, 2], c in [-2, 2], l1 in [0.5, 1], l2 in [0.3, 0.8], l3 in [0.1, 0.5]) {
  x = l1 * cos(a) + l2 * cos(a + b) + l3 * cos(a + b + c);
  y = l1 * sin(a) + l2 * sin(a + b) + l3 * sin(a + b + c);
  if (b > 0) { r = sqrt(x * x + y * y); } else { r = 0.9 * sqrt(x * x + y * y) + 0.1 * y; }
  return r;
}
