// Water flow through a borehole, with a valve that throttles a high head.
fun (rw in [0.05, 0.15], r ~ loguniform(100, 50000), tu in [63070, 115600], hu in [990, 1110], tl in [63.1, 116], hl in [700, 820], l in [1120, 1680], kw in [9855, 12045]) {
  lr = log(r / rw);
  q = 2 * pi * tu * (hu - hl) / (lr * (1 + 2 * l * tu / (lr * rw * rw * kw) + tu / tl));
  if (hu - hl > 350) { q = q * 0.9; }
  return q;
}
