// Thirty inputs that act through one weighted sum.
fun (v[30] in [0, 1]) {
  s = 0;
  iterate i from 0 to 30 { s += v[i] / (1 + i); }
  return tanh(s - 2);
}
