// The shader of the paper's Figure 18, with its arithmetic grouped as there and no constant folded, because the
// published rules depend on the form. `analyze --beta 1 --published` gives Table 1's complexities.
fun (
  rim[4] in [0, 0.3], cel[2] in [0, 1], sun_angle[2] in [0, 360], gamma[2] in [1.8, 2.4],
  normal[3] in [-1, 1], occlusion[3] in [0, 1], albedo[4] in [0, 1], diffuse[4] in [0, 1],
  specular[4] in [0, 1], emission[3] in [0, 1], water[2] in [-9, 1], smoke[2] in [-9, 1]
) {
  height = sin(sun_angle[0] * (pi * 0.005555555556));
  night = 0.5 - height * 0.5;

  // The paper's language has no power, so b ^ g is exp(log1p(b - 1) * g).
  cool = exp(log1p([0.302, 0.451, 0.471] - 1) * gamma[0]);
  warm = exp(log1p([0.765, 0.573, 0.400] - 1) * gamma[0]);
  if (night < 0.5) { level = 0.5; } else { level = night; }
  cool *= level;
  warm *= level;

  if (night < 0) {
    sky, ground = cool, warm;
  } else if (night > 1) {
    sky, ground = warm, cool;
  } else {
    sky = cool * (1 - night) + warm * night;
    ground = warm * (1 - night) + cool * night;
  }
  up = 0.5 * (1 + normal[2]);
  ambient = (ground * (1 - up) + sky * up) * ([albedo[0], albedo[1], albedo[2]] * occlusion);

  if (height < 0.00316228) { glow = 0.1; } else { glow = exp(log1p(height - 1) * 0.4); }
  color = (ambient + [diffuse[0], diffuse[1], diffuse[2]]) + ([rim[0], rim[1], rim[2]] + emission * glow);

  if (water[0] > 0) { alpha = 0; } else { alpha = albedo[3]; }
  if (smoke[0] > 0) { shine = [0, 0, 0]; } else { shine = [specular[0], specular[1], specular[2]]; }
  shine_alpha = albedo[3];
  return color, alpha, shine, shine_alpha;
}
