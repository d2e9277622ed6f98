// Use of a rectangular steel column's strength under an off-centre load: Johnson's parabola, or Euler's when slender.
fun (
  width in [0.08, 0.2], depth in [0.1, 0.3], height in [1.5, 6], fixity in [0.7, 1.5], modulus in [190e9, 210e9],
  strength in [235e6, 460e6], load ~ loguniform(2e4, 2e5), offset in [0, 0.05], wind in [0, 2000]
) {
  area = width * depth;
  slenderness = fixity * height * sqrt(12) / width;
  if (slenderness < pi * sqrt(2 * modulus / strength)) {
    critical = strength - (strength * slenderness / (2 * pi)) ^ 2 / modulus;
  } else {
    critical = pi * pi * modulus / (slenderness * slenderness);
  }
  moment = load * offset + wind * height * height / 8;
  bending = 6 * moment / (width * depth * depth);
  use = load / (area * critical) + bending / (strength * (1 - 0.2 * load / (area * critical)));
  return use;
}
