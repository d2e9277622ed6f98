% The paper's form.
fun (x[1], v[2]) { y[2]; y := mul(v, x[0]); if (x > 0) { y := add(neg(y), div(1, inv(log(x)))) } else { skip } } return y;
