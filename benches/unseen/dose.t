// Drug level (mg/L) in blood 12 h after a tablet, with two compartments and a liver that saturates.
fun (mg in [50, 600], kg in [45, 120], uptake in [0.3, 2], kidney in [15, 130], exchange in [0.05, 0.5], meal in [-1, 1]) {
  if (meal > 0) { gut = 0.75 * mg; rate = uptake * (1 - 0.5 * meal); } else { gut = 0.9 * mg; rate = uptake; }
  if (kidney < 60) { renal = 0.0008 * kidney; } else { renal = 0.048 + 0.0003 * (kidney - 60); }
  litres = 0.5 * kg;
  blood = 0;
  tissue = 0;
  repeat (240) {
    absorbed = 0.05 * rate * gut;
    moved = 0.05 * exchange * (blood - 0.6 * tissue);
    cleared = 0.05 * (renal * blood + 18 * blood / (4 * litres + blood));
    gut -= absorbed;
    tissue += moved;
    blood += absorbed - moved - cleared;
  }
  level = blood / litres;
  return level;
}
