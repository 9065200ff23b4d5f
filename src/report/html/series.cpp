#include <utility>

#include "figure.hpp"
#include "markup.hpp"
#include "scale.hpp"
#include "sections.hpp"

namespace ibwarden::report {
namespace {

Scale scale_of(const SeriesChart& chart, const ChartAxis& axis, double SeriesPoint::* member) {
  std::vector<double> values;
  for (const Series& series : chart.series) {
    for (const SeriesPoint& point : series.points) values.push_back(point.*member);
  }
  return {axis, values};
}

class Plot {
 public:
  Plot(os::Output& out, const SeriesChart& chart)
      : out_(out),
        chart_(chart),
        x_(scale_of(chart, chart.x, &SeriesPoint::x)),
        y_(scale_of(chart, chart.y, &SeriesPoint::y)) {}

  void write_axes() {
    for (const double tick : y_.ticks()) {
      const double y = 100 - y_.percent(tick);
      write_line("grid", 0, y, 100, y);
      out_.print("<text x=\"-8\" y=\"{:.2f}%\" dy=\"4\" text-anchor=\"end\">{}</text>\n", y,
                 in_unit(tick, chart_.y.unit));
    }
    for (const double tick : x_.ticks()) {
      const double x = x_.percent(tick);
      write_line("grid", x, 0, x, 100);
      out_.print("<text x=\"{:.2f}%\" y=\"100%\" dy=\"17\" text-anchor=\"middle\">{}</text>\n", x,
                 in_unit(tick, chart_.x.unit));
    }
    out_.print("<text x=\"50%\" y=\"100%\" dy=\"33\" text-anchor=\"middle\">{}</text>\n",
               markup_escaped(chart_.x.name));
  }

  void write_series(const Series& series, std::string_view kind) {
    std::vector<SeriesPoint> points = series.points;
    std::erase_if(points, [&](const SeriesPoint& point) {
      return !x_.can_show(point.x) || !y_.can_show(point.y);
    });
    out_.print("<g class=\"{}\">\n", kind);
    for (std::size_t i = 1; i < points.size(); ++i) {
      write_line("curve", x_.percent(points[i - 1].x), 100 - y_.percent(points[i - 1].y),
                 x_.percent(points[i].x), 100 - y_.percent(points[i].y));
    }
    for (const SeriesPoint& point : points) write_point(point, series.name);
    out_.write("</g>\n");
  }

 private:
  void write_line(std::string_view kind, double x1, double y1, double x2, double y2) {
    out_.print("<line class=\"{}\" x1=\"{:.2f}%\" y1=\"{:.2f}%\" x2=\"{:.2f}%\" y2=\"{:.2f}%\"/>\n",
               kind, x1, y1, x2, y2);
  }

  void write_point(const SeriesPoint& point, const std::string& name) {
    const double x = x_.percent(point.x);
    const double y = 100 - y_.percent(point.y);
    const std::string tooltip =
        fmt::format("<title>{}: {} at {}</title>", markup_escaped(name),
                    in_unit(point.y, chart_.y.unit), in_unit(point.x, chart_.x.unit));
    if (point.missed) {
      out_.print("<text class=\"miss\" x=\"{:.2f}%\" y=\"{:.2f}%\">{}{}</text>\n", x, y, tooltip,
                 sign_of(Severity::error));
    } else {
      out_.print("<circle cx=\"{:.2f}%\" cy=\"{:.2f}%\" r=\"2.5\">{}</circle>\n", x, y, tooltip);
    }
  }

  os::Output& out_;
  const SeriesChart& chart_;
  Scale x_;
  Scale y_;
};

}  // namespace

void write_chart(os::Output& out, const SeriesChart& chart) {
  begin_figure(out, "series", chart.title, chart.caption);
  out.print("<div><svg width=\"100%\" height=\"170\" role=\"img\" aria-label=\"{} by {}\">\n",
            markup_escaped(chart.y.name), markup_escaped(chart.x.name));
  Plot plot(out, chart);
  plot.write_axes();
  std::vector<LegendEntry> legend;
  bool missed = false;
  bool first = true;
  for (const Series& series : chart.series) {
    const std::string_view kind = series.baseline               ? "baseline"
                                  : std::exchange(first, false) ? "line"
                                                                : "second";
    plot.write_series(series, kind);
    legend.push_back({kind, series.name});
    for (const SeriesPoint& point : series.points) missed = missed || point.missed;
  }
  if (missed) legend.push_back({"miss", "worse than the baseline allows"});
  out.write("</svg></div>\n");
  end_figure(out, legend);
}

}  // namespace ibwarden::report
