// Battery power (kW) and cell heating of an electric car, which recovers part of its braking.
fun (
  speed in [3, 38], push in [-1.5, 1.5], slope in [-0.06, 0.06], mass in [1300, 2400], drag in [0.5, 0.9],
  rolling in [0.007, 0.014], headwind in [-3, 8], celsius in [-10, 38], charge in [0.15, 0.95],
  resistance in [0.05, 0.12], cabin in [18, 24], gear in [0.92, 0.98]
) {
  air = 353 / (celsius + 273.15);
  force = mass * (1.05 * push + 9.81 * (sin(slope) + rolling * cos(slope))) + air * drag * (speed + headwind) ^ 2 / 2;
  if (push + 9.81 * slope > -0.3) {
    motor = force * speed / (gear * (0.94 - 0.15 * exp(-speed / 8)));
  } else {
    motor = force * speed * gear * 0.7 * tanh(speed / 6);
  }
  if (celsius < cabin) { climate = 110 * (cabin - celsius); } else { climate = 70 * (celsius - cabin); }
  volts = 330 + 70 * charge;
  amperes = (motor + climate + 300) / volts;
  heating = amperes * amperes * resistance * exp(-0.02 * (celsius - 20)) / 1000;
  power = amperes * volts / 1000 + heating;
  return power, heating;
}
