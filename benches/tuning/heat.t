// Effectiveness of a counterflow heat exchanger.
fun (re ~ loguniform(300, 1e5), pr ~ loguniform(0.7, 50), ld in [10, 200], k in [0.1, 0.7], foul in [0, 0.001], area in [1, 10], cr in [0.1, 0.9]) {
  if (re < 2300) { gz = re * pr / ld; nu = 3.66 + 0.0668 * gz / (1 + 0.04 * gz ^ 0.667); } else { nu = 0.023 * re ^ 0.8 * pr ^ 0.4; }
  u = 1 / (0.02 / (nu * k) + foul + 0.0005);
  ntu = u * area / 2000;
  e = exp(-ntu * (1 - cr));
  return (1 - e) / (1 - cr * e);
}
