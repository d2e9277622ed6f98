// The source of the fixtures. Its parts call for a constant, a polynomial, a logarithm, a warp and a pool of paths.
fun (x in [-1, 1], r ~ loguniform(1, 1000), t ~ normal(3, 0.2), k in {0, 1}) {
  if (x < -0.5) {
    y = 5;
    z = x * x * t + x;
  } else if (k == 0) {
    y = atan(40 * x);
    z = exp(2 * sin(t)) * r ^ 0.8;
  } else {
    y = x;
    repeat (6) { y = abs(2 * y - 0.9); }
    z = t;
  }
  return y, z;
}
