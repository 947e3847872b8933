define double @size(double %x) {
  %negative = fcmp olt double %x, 0.0
  %minus = fneg double %x
  %size = select nnan nsz i1 %negative, double %minus, double %x
  ret double %size
}
