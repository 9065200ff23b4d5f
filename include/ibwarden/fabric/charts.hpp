#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

// What a report has to draw. These hold figures, not positions or colours.
namespace ibwarden {

using FractionalSeconds = std::chrono::duration<double>;

// One class's part of a link, from 0 to 1. A measurement has one value, and a forecast a range.
struct ShareBar {
  std::string name;
  double least = 0;
  double most = 0;
  std::optional<double> expected;
  bool missed = false;  // as the check judged it; the chart does not judge
  std::string note;
};

struct ShareChart {
  std::string title;
  std::string caption;
  std::string shown;    // what the bars are, such as "measured"
  std::string against;  // what `expected` is, such as "asked"
  std::vector<ShareBar> bars;
};

// The time that this part of the samples, from 0 to 1, does not exceed.
struct Quantile {
  double part = 0;
  FractionalSeconds time{};
};

struct Distribution {
  std::string name;
  std::vector<Quantile> quantiles;  // ascending, from part 0 to part 1
  std::vector<Quantile> limits;     // what was promised
  bool missed = false;
  std::string note;
};

struct DistributionChart {
  std::string title;
  std::string caption;
  std::vector<Distribution> rows;
};

enum class AxisUnit : std::uint8_t { count, bytes, seconds, bytes_per_second };

struct ChartAxis {
  std::string name;
  AxisUnit unit = AxisUnit::count;
  bool logarithmic = false;
};

struct SeriesPoint {
  double x = 0;
  double y = 0;
  bool missed = false;
};

struct Series {
  std::string name;
  std::vector<SeriesPoint> points;  // by ascending x
  bool baseline = false;
};

struct SeriesChart {
  std::string title;
  std::string caption;
  ChartAxis x;
  ChartAxis y;
  std::vector<Series> series;
};

using Chart = std::variant<ShareChart, DistributionChart, SeriesChart>;

struct Moment {
  std::string name;                     // such as "a standby is master"
  std::optional<FractionalSeconds> at;  // since the start; absent if it was awaited and never came
  std::string note;
  bool budgeted = false;  // the timeline's budget applies to it
};

// What happened when. Text and JSON show it too.
struct Timeline {
  std::string title;
  std::vector<Moment> moments;  // shown in this order
  std::optional<FractionalSeconds> budget;

  bool is_late(const Moment& moment) const {
    return budget && moment.budgeted && (!moment.at || *moment.at > *budget);
  }
};

}  // namespace ibwarden
