fun (x, w) {
  if (x > 0) { y = sin(x) * w; } else { y = x + w * w; }
  return y;
}
