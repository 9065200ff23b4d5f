#pragma once

#include <string>
#include <vector>

#include "ibwarden/fabric/charts.hpp"

namespace ibwarden::report {

// "64 KiB", "2.5 us", "100 Gb/s".
std::string in_unit(double value, AxisUnit unit);

// An axis that holds the values given, with round numbers for its ticks. A linear one includes 0.
class Scale {
 public:
  Scale(const ChartAxis& axis, std::vector<double> values);

  // Whether the axis has a place for it at all.
  bool can_show(double value) const;
  // From 0 to 100.
  double percent(double value) const;
  const std::vector<double>& ticks() const { return ticks_; }

 private:
  void fit_linear(double per_shown_unit);
  void fit_powers_of_ten();
  void fit_powers_of_two();

  bool logarithmic_;
  double least_ = 1;
  double most_ = 1;
  std::vector<double> ticks_;
};

}  // namespace ibwarden::report
