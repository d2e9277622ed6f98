// Luma after exposure, a filmic curve and gamma.
fun (c[3] in [0, 4], ev in [-2, 1]) {
  o = [0, 0, 0];
  iterate i from 0 to 3 {
    x = c[i] * 2 ^ ev;
    m = x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14);
    if (x < 0.02) { o[i] = 12.92 * m; } else { o[i] = 1.055 * m ^ 0.41667 - 0.055; }
  }
  return 0.2126 * o[0] + 0.7152 * o[1] + 0.0722 * o[2];
}
