#include "scale.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ibwarden/text/units.hpp"

namespace ibwarden::report {
namespace {

constexpr int kMostSteps = 5;

}  // namespace

std::string in_unit(double value, AxisUnit unit) {
  if (value == 0) return "0";
  if (unit == AxisUnit::seconds) return text::format_duration(FractionalSeconds(value));
  if (unit == AxisUnit::bytes_per_second) return text::format_bit_rate(8 * value);
  if (unit == AxisUnit::count) return fmt::format("{:g}", value);
  for (const auto& [size, name] : {std::pair(0x1p30, "GiB"), {0x1p20, "MiB"}, {0x1p10, "KiB"}}) {
    if (value >= size) return fmt::format("{:.4g} {}", value / size, name);
  }
  return fmt::format("{:g} B", value);
}

Scale::Scale(const ChartAxis& axis, std::vector<double> values) : logarithmic_(axis.logarithmic) {
  std::erase_if(values, [&](double value) { return !can_show(value); });
  if (!values.empty()) {
    least_ = std::ranges::min(values);
    most_ = std::ranges::max(values);
  }
  if (!logarithmic_) {
    fit_linear(axis.unit == AxisUnit::bytes_per_second ? 1.0 / 8 : 1);
  } else if (axis.unit == AxisUnit::bytes) {
    fit_powers_of_two();
  } else {
    fit_powers_of_ten();
  }
}

bool Scale::can_show(double value) const {
  // Far above any real figure, but small enough that rounding cannot overflow.
  constexpr double kLargest = 1e30;
  return std::abs(value) < kLargest && (!logarithmic_ || value > 1 / kLargest);
}

double Scale::percent(double value) const {
  if (!can_show(value)) return value > 1 ? 100 : 0;
  const double part = logarithmic_ ? std::log(value / least_) / std::log(most_ / least_)
                                   : (value - least_) / (most_ - least_);
  return 100 * std::clamp(part, 0.0, 1.0);
}

void Scale::fit_linear(double per_shown_unit) {
  least_ = std::min(least_, 0.0);
  most_ = std::max(most_, 0.0);
  if (most_ - least_ < 1e-30) most_ = 1;
  const double rough = (most_ - least_) / kMostSteps;
  const double power =
      per_shown_unit * std::pow(10, std::floor(std::log10(rough / per_shown_unit)));
  const double step = power * (rough <= power       ? 1
                               : rough <= 2 * power ? 2
                               : rough <= 5 * power ? 5
                                                    : 10);
  const auto last = static_cast<int>(std::ceil(most_ / step));
  for (auto i = static_cast<int>(std::floor(least_ / step)); i <= last; ++i) {
    ticks_.push_back(i * step);
  }
  least_ = ticks_.front();
  most_ = ticks_.back();
}

void Scale::fit_powers_of_ten() {
  const auto first = static_cast<int>(std::floor(std::log10(least_)));
  const int last = std::max(first + 1, static_cast<int>(std::ceil(std::log10(most_))));
  const int stride = (last - first + kMostSteps - 1) / kMostSteps;
  for (int power = first; power < last + stride; power += stride) {
    ticks_.push_back(std::pow(10, power));
    if (last - first > 2 || power >= last) continue;
    if (last - first == 1) ticks_.push_back(2 * std::pow(10, power));
    ticks_.push_back((last - first == 1 ? 5 : 3) * std::pow(10, power));
  }
  least_ = ticks_.front();
  most_ = ticks_.back();
}

// Message sizes double, so the axis ends where they do.
void Scale::fit_powers_of_two() {
  const auto first = static_cast<int>(std::floor(std::log2(least_)));
  const int last = std::max(first + 1, static_cast<int>(std::ceil(std::log2(most_))));
  const int stride = (last - first + kMostSteps - 1) / kMostSteps;
  for (int power = last; power >= first; power -= stride) {
    ticks_.insert(ticks_.begin(), std::exp2(power));
  }
  least_ = std::exp2(first);
  most_ = std::exp2(last);
}

}  // namespace ibwarden::report
