// Charts that are a table with a drawing in each row. The figures are in words beside it, so
// nothing is lost where a mail client drops the drawings.
#include <algorithm>

#include "figure.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "markup.hpp"
#include "scale.hpp"
#include "sections.hpp"

namespace ibwarden::report {
namespace {

constexpr int kStripHeight = 28;

struct Tick {
  double percent = 0;
  std::string label;
};

// Positions are from 0 to 100.
std::string band(std::string_view kind, double from, double to, int height) {
  return fmt::format(R"(<rect class="{}" x="{:.2f}%" width="{:.2f}%" y="{}" height="{}"/>)", kind,
                     from, std::max(to - from, 0.0), (kStripHeight - height) / 2, height);
}

std::string post(std::string_view kind, double at, int height) {
  return fmt::format(R"(<line class="{0}" x1="{1:.2f}%" x2="{1:.2f}%" y1="{2}" y2="{3}"/>)", kind,
                     at, (kStripHeight - height) / 2, (kStripHeight + height) / 2);
}

std::string dot(std::string_view kind, double at) {
  return fmt::format(R"(<circle class="{}" cx="{:.2f}%" cy="{}" r="4.5"/>)", kind, at,
                     kStripHeight / 2);
}

struct Strip {
  std::string name;
  std::string drawing;
  std::string figure;
  std::string note;
  bool missed = false;
};

void write_strips(os::Output& out, const std::vector<Strip>& strips,
                  const std::vector<Tick>& ticks) {
  std::string grid;
  for (const Tick& tick : ticks) grid += post("grid", tick.percent, kStripHeight);
  out.write("<table class=\"strips\">\n");
  for (const Strip& strip : strips) {
    out.print(
        "<tr{}><th scope=\"row\">{}</th>\n"
        "<td class=\"plot\"><svg width=\"100%\" height=\"{}\" "
        "aria-hidden=\"true\">{}{}</svg></td>\n"
        "<td class=\"said\"><b>{}{}</b> <span>{}</span></td></tr>\n",
        strip.missed ? " class=\"missed\"" : "", markup_escaped(strip.name), kStripHeight, grid,
        strip.drawing, strip.missed ? fmt::format("{} ", sign_of(Severity::error)) : "",
        markup_escaped(strip.figure), markup_escaped(strip.note));
  }
  out.write(R"(<tr aria-hidden="true"><th></th><td class="plot"><svg width="100%" height="18">)");
  for (const Tick& tick : ticks) {
    out.print("<text x=\"{:.2f}%\" y=\"13\" text-anchor=\"middle\">{}</text>\n", tick.percent,
              tick.label);
  }
  out.write("</svg></td><td></td></tr>\n</table>\n");
}

std::vector<Tick> time_ticks(const Scale& scale) {
  std::vector<Tick> ticks;
  for (const double value : scale.ticks()) {
    ticks.push_back({scale.percent(value), in_unit(value, AxisUnit::seconds)});
  }
  return ticks;
}

std::string joined_notes(std::vector<std::string> notes) {
  std::erase(notes, "");
  return text::join(notes, "; ");
}

std::string share_in_words(double part) {
  std::string digits = fmt::format("{:.1f}", 100 * part);
  if (digits.ends_with(".0")) digits.resize(digits.size() - 2);
  return digits + "%";
}

Strip share_strip(const ShareBar& bar, const std::string& against) {
  const auto at = [](double part) { return part >= 0 ? 100 * std::min(part, 1.0) : 0; };
  Strip strip{bar.name, band("bar", 0, at(bar.least), 16), share_in_words(bar.least), bar.note,
              bar.missed};
  if (share_in_words(bar.most) != strip.figure) {
    strip.drawing += band("range", at(bar.least), at(bar.most), 15);
    strip.figure += " to " + share_in_words(bar.most);
  }
  if (bar.expected) {
    strip.drawing += post("target", at(*bar.expected), 26);
    strip.note = joined_notes({against + " " + share_in_words(*bar.expected), bar.note});
  }
  return strip;
}

std::string quantile_name(double part) {
  return part == 0.5 ? "median" : part == 1 ? "max" : fmt::format("p{:g}", 100 * part);
}

Strip distribution_strip(const Distribution& row, const Scale& scale) {
  const auto time_at = [&](double part) -> std::optional<double> {
    const auto found = std::ranges::find(row.quantiles, part, &Quantile::part);
    return found != row.quantiles.end() ? std::optional(found->time.count()) : std::nullopt;
  };
  const auto stretch = [&](std::string_view kind, double from, double to, int height) {
    if (!time_at(from) || !time_at(to)) return std::string();
    return band(kind, scale.percent(*time_at(from)), scale.percent(*time_at(to)), height);
  };
  const auto said = [&](double part) {
    if (!time_at(part)) return std::string();
    return quantile_name(part) + " " + in_unit(*time_at(part), AxisUnit::seconds);
  };
  Strip strip{row.name,
              stretch("bar", 0, 1, 2) + stretch("bar", 0, 0.99, 8) + stretch("bar", 0.25, 0.75, 18),
              said(0.5), "", row.missed};
  std::vector<std::string> notes = {said(0.99), said(1)};
  for (const Quantile& limit : row.limits) {
    strip.drawing +=
        post(limit.part == 0.5 ? "target" : "limit", scale.percent(limit.time.count()), 26);
    notes.push_back(
        fmt::format("{} bound {}", quantile_name(limit.part), text::format_duration(limit.time)));
  }
  if (const auto median = time_at(0.5)) strip.drawing += dot("median", scale.percent(*median));
  notes.push_back(row.note);
  strip.note = joined_notes(notes);
  return strip;
}

Strip moment_strip(const Timeline& timeline, const Moment& moment, const Scale& scale) {
  const bool late = timeline.is_late(moment);
  Strip strip{moment.name, "", moment.at ? in_unit(moment.at->count(), AxisUnit::seconds) : "never",
              joined_notes({late ? "over the budget" : "", moment.note}), late};
  const double start = scale.percent(0);
  if (moment.at) {
    const double at = scale.percent(moment.at->count());
    strip.drawing = band("bar", std::min(start, at), std::max(start, at), moment.budgeted ? 8 : 2) +
                    dot("bar", at);
  } else {
    strip.drawing = band("range", start, 100, 7);
  }
  if (timeline.budget) {
    strip.drawing += post("limit", scale.percent(timeline.budget->count()), kStripHeight);
  }
  return strip;
}

}  // namespace

void write_chart(os::Output& out, const ShareChart& chart) {
  std::vector<Strip> strips;
  bool ranges = false;
  bool targets = false;
  for (const ShareBar& bar : chart.bars) {
    strips.push_back(share_strip(bar, chart.against));
    ranges = ranges || share_in_words(bar.most) != share_in_words(bar.least);
    targets = targets || bar.expected;
  }
  std::vector<LegendEntry> legend = {{"bar", chart.shown}};
  if (ranges) legend.push_back({"range", "possible range"});
  if (targets) legend.push_back({"target", chart.against});
  begin_figure(out, "shares", chart.title, chart.caption);
  write_strips(out, strips, {{0, "0"}, {25, "25%"}, {50, "50%"}, {75, "75%"}, {100, "100%"}});
  end_figure(out, legend);
}

void write_chart(os::Output& out, const DistributionChart& chart) {
  std::vector<double> times;
  bool has_middle = false;
  bool median_bound = false;
  bool tail_bound = false;
  for (const Distribution& row : chart.rows) {
    for (const Quantile& quantile : row.quantiles) {
      times.push_back(quantile.time.count());
      has_middle = has_middle || quantile.part == 0.25;
    }
    for (const Quantile& limit : row.limits) {
      times.push_back(limit.time.count());
      (limit.part == 0.5 ? median_bound : tail_bound) = true;
    }
  }
  const Scale scale({.unit = AxisUnit::seconds, .logarithmic = true}, times);
  std::vector<Strip> strips;
  strips.reserve(chart.rows.size());
  for (const Distribution& row : chart.rows) strips.push_back(distribution_strip(row, scale));
  std::vector<LegendEntry> legend = {{"median", "median"}};
  if (has_middle) legend.push_back({"bar", "the middle half"});
  legend.insert(legend.end(), {{"most", "the fastest 99%"}, {"line", "the rest"}});
  if (median_bound) legend.push_back({"target", "the median's bound"});
  if (tail_bound) legend.push_back({"limit", "the tail's bound"});
  begin_figure(out, "distributions", chart.title, chart.caption);
  write_strips(out, strips, time_ticks(scale));
  end_figure(out, legend);
}

void write_chart(os::Output& out, const Timeline& timeline) {
  std::vector<double> times;
  std::vector<LegendEntry> legend;
  for (const Moment& moment : timeline.moments) {
    if (moment.at) times.push_back(moment.at->count());
  }
  if (timeline.budget) {
    times.push_back(timeline.budget->count());
    legend = {{"limit", "the budget, " + text::format_duration(*timeline.budget)},
              {"most", "steps that must finish within the budget"}};
  }
  const Scale scale({.unit = AxisUnit::seconds}, times);
  std::vector<Strip> strips;
  strips.reserve(timeline.moments.size());
  for (const Moment& moment : timeline.moments) {
    strips.push_back(moment_strip(timeline, moment, scale));
  }
  begin_figure(out, "timeline", timeline.title.empty() ? "Timeline" : timeline.title, "");
  write_strips(out, strips, time_ticks(scale));
  end_figure(out, legend);
}

}  // namespace ibwarden::report
