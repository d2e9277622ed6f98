// Conversion in a stirred reactor whose catalyst depends on acidity.
fun (t in [300, 420], ca in [0.1, 2], cb in [0.1, 3], tau ~ loguniform(1, 100), ph in [3, 10]) {
  k1 = 2e5 * exp(-5000 / t);
  if (ph < 6) { act = 1 / (1 + 10 ^ (5 - ph)); } else { act = 0.909 * exp(-0.2 * (ph - 6) ^ 2); }
  r = k1 * act * ca * cb ^ 0.7 / (1 + 0.8 * ca);
  x = r * tau / (1 + r * tau);
  if (t > 390) { loss = 0.002 * (t - 390) * sqrt(tau); } else { loss = 0; }
  return x - loss * x;
}
