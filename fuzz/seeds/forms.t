/* Each form of the language, once. */
fun soften(z, w[2]) { if (z < 0) { return -z ^ 2; } return z / (1 + dot(w, w)); }
fun (x in [-1, 2 * pi], v[3] in [0, 1], m[2][2], re ~ loguniform(5, 1e8), t ~ normal(3, 2), k in {0, 1, 2}) {
  assume(x < t || !(re >= 7));
  y = soften(x, m[0]); u[3]; a, b = m[1]; a, b = b, a; c = x != 0 && true;
  if (k == 1 && abs(x) <= 1) { y *= 64 / re; } else if (c) { y += sin(t); } else { skip; print(y); }
  iterate i from 0 to 3 { if (v[i] > 0.5) { continue; } u[i] -= v[i] ^ 2 * i; }
  repeat (4) { y = cos(y); if (y > 0.7) { break; } y ^= 2; }
  w = normalize(cross(u, v)) * length((a, b)) + mix(u, v, clamp(x, 0, 1));
  z = c ? step(0, x) : select(x > 1, smoothstep(0, 1, x), floor(atan2(a, b)));
  return y, [w, min(v, z)], max(tanh(pow(2, recip(ln(re)))), log1p(sqrt{>=4}(re))), c;
}
