// Air density (kg/m³) of the standard atmosphere, through three layers.
fun (km in [0, 32]) {
  if (km < 11) {
    kelvin = 288.15 - 6.5 * km;
    pascal = 101325 * (kelvin / 288.15) ^ 5.25588;
  } else if (km < 20) {
    kelvin = 216.65;
    pascal = 22632.1 * exp(-0.157688 * (km - 11));
  } else {
    kelvin = 196.65 + km;
    pascal = 5474.89 * (216.65 / kelvin) ^ 34.1632;
  }
  density = pascal / (287.053 * kelvin);
  return density;
}
