// Log of the drag on a sphere, in three regimes of flow.
fun (v ~ loguniform(0.01, 100), d ~ loguniform(0.001, 0.5), rho in [0.8, 1.3], mu in [1.5e-5, 2.2e-5]) {
  re = rho * v * d / mu;
  if (re < 1) { cd = 24 / re; } else if (re < 1000) { cd = 24 / re * (1 + 0.15 * re ^ 0.687); } else { cd = 0.44 + 0.1 * tanh(re / 200000); }
  return log(0.5 * rho * v * v * cd * pi * d * d / 4);
}
