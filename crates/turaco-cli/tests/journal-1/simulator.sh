touch ran
awk -F, 'NR == 1 { print "y"; next }
  $1 > 0.8 && $2 < -0.5 { print "nan"; next }
  { printf "%.17g\n", ($1 > 0 ? sin(3 * $1) * $2 : $1 + $2 * $2) }'
