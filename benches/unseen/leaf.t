// Net photosynthesis of a leaf (µmol/m²/s): the lesser of the enzyme's and the light's rates, less respiration.
fun (light in [20, 2000], co2 in [100, 900], celsius in [5, 38], capacity in [30, 120]) {
  warmth = (celsius - 25) / (celsius + 273.15) / 2479;
  compensation = 42.75 * exp(37830 * warmth);
  saturation = 404.9 * exp(79430 * warmth) * (1 + 210 / (278.4 * exp(36380 * warmth)));
  enzyme = capacity * exp(65330 * warmth) * (co2 - compensation) / (co2 + saturation);
  most = 1.7 * capacity * exp(43540 * warmth);
  absorbed = 0.3 * light;
  transport = (absorbed + most - sqrt((absorbed + most) ^ 2 - 2.8 * absorbed * most)) / 1.4;
  if (light < 300 + 6 * capacity) {
    gross = transport * (co2 - compensation) / (4 * co2 + 8 * compensation);
  } else {
    gross = enzyme;
  }
  net = gross - 0.015 * capacity * exp(46390 * warmth);
  return net;
}
