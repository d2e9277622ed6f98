// A narrow peak on a cone.
fun (x in [0, 1], y in [0, 1]) {
  return sqrt(x * x + y * y) + exp(-200 * ((x - 0.7) ^ 2 + (y - 0.3) ^ 2));
}
