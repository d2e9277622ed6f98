// An epidemic after thirty days, with or without a lockdown.
fun (beta in [0.1, 0.6], gamma in [0.05, 0.25], start in [0.001, 0.05], lock in [-1, 1]) {
  s = 1 - start; i = start;
  if (lock > 0) { b = beta * (1 - 0.5 * lock); } else { b = beta; }
  repeat (100) { n = 0.3 * b * s * i; s -= n; i += n - 0.3 * gamma * i; }
  return s, i;
}
