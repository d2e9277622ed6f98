// Temperature of a room after 80 minutes under an on-off heater. Each minute is a branch, so there are 2^80 paths.
fun (start in [10, 25], outside in [-10, 15], target in [18, 22]) {
  room = start;
  repeat (80) {
    if (room < target) { room += 0.25; }
    room += 0.01 * (outside - room);
  }
  return room;
}
