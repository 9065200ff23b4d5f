#include <map>

#include "ibwarden/report/metrics.hpp"
#include "ibwarden/report/run.hpp"
#include "outcome.hpp"

namespace ibwarden::report {
namespace {

using text::Json;

// A map, because one repeated series would make the collector's whole scrape fail.
using Samples = std::map<Labels, double>;

std::optional<double> as_number(const Json* json) {
  const auto convert = []<typename Held>(const Held& held) -> std::optional<double> {
    if constexpr (std::is_arithmetic_v<Held>) return static_cast<double>(held);
    return std::nullopt;
  };
  return json != nullptr ? std::visit(convert, json->value()) : std::nullopt;
}

// The summary's numbers, those one level down in it, and the report's own, by their JSON keys.
Samples summary_samples(const Report& report) {
  Samples samples;
  const auto add = [&](const std::string& key, const Json& json) {
    if (const auto value = as_number(&json)) samples.emplace(Labels{{"item", key}}, *value);
  };
  for (const auto& [key, json] : report.summary) {
    add(key, json);
    if (const auto* inner = std::get_if<Json::Object>(&json.value())) {
      for (const auto& [part, value] : *inner) add(fmt::format("{}.{}", key, part), value);
    }
  }
  for (const auto& [key, json] : report.details) add(key, json);
  return samples;
}

void write_family(Exposition& metrics, std::string_view name, std::string_view help,
                  const Samples& samples) {
  metrics.family(name, MetricType::gauge, help);
  for (const auto& [labels, value] : samples) metrics.sample(labels, value);
}

Labels series_of(const ClassFigures& one) {
  return {{"class", one.name}, {"sl", std::to_string(one.sl)}};
}
Labels series_of(const TestFigures& one) {
  return {{"test", one.test}, {"size", std::to_string(one.message_bytes)}};
}

double in_base_unit(double amount) { return amount; }
double in_base_unit(FractionalSeconds time) { return time.count(); }

template <typename Figures, typename Value>
Samples samples_of(const std::vector<Figures>& all, std::optional<Value> Figures::* figure) {
  Samples samples;
  for (const Figures& one : all) {
    if (const auto& value = one.*figure) samples.emplace(series_of(one), in_base_unit(*value));
  }
  return samples;
}

void write_class_metrics(Exposition& metrics, const std::vector<ClassFigures>& classes) {
  write_family(metrics, "ibwarden_class_expected_share_ratio",
               "A class's share of the link, by the policy.",
               samples_of(classes, &ClassFigures::expected_share));
  write_family(metrics, "ibwarden_class_measured_share_ratio",
               "A class's share with all classes sending.",
               samples_of(classes, &ClassFigures::measured_share));
  write_family(metrics, "ibwarden_class_guaranteed_share_ratio",
               "The smallest share of the link that the arbitration tables guarantee a class.",
               samples_of(classes, &ClassFigures::guaranteed_share));
  write_family(metrics, "ibwarden_class_median_round_trip_seconds",
               "A class's median round trip under load.",
               samples_of(classes, &ClassFigures::median_round_trip));
  write_family(metrics, "ibwarden_class_p99_round_trip_seconds",
               "A class's 99th percentile round trip under load.",
               samples_of(classes, &ClassFigures::p99_round_trip));
}

void write_test_metrics(Exposition& metrics, const std::vector<TestFigures>& tests) {
  write_family(metrics, "ibwarden_perf_bandwidth_bytes_per_second", "A test's average bandwidth.",
               samples_of(tests, &TestFigures::bytes_per_second));
  write_family(metrics, "ibwarden_perf_median_latency_seconds", "A test's median latency.",
               samples_of(tests, &TestFigures::median_latency));
  write_family(metrics, "ibwarden_perf_p99_latency_seconds", "A test's 99th percentile latency.",
               samples_of(tests, &TestFigures::p99_latency));
}

void write_timeline_metrics(Exposition& metrics, const Timeline& timeline) {
  Samples moments;
  for (const Moment& moment : timeline.moments) {
    if (moment.at) moments.emplace(Labels{{"moment", moment.name}}, moment.at->count());
  }
  write_family(metrics, "ibwarden_timeline_moment_seconds",
               "The time from the start to each event of the timeline.", moments);
  if (timeline.budget) {
    metrics.gauge("ibwarden_timeline_budget_seconds", "The time that was allowed.",
                  timeline.budget->count());
  }
}

}  // namespace

void write_metrics(os::Output& out, const Run& run) {
  if (failed_after_passing(run)) return write_metrics(out, with_incomplete_report(run));
  Labels common = {{"command", run.command}};
  if (!run.name.empty()) common.add("report", run.name);
  Exposition metrics(out, common);
  write_exit_status(metrics, run.exit_status);
  // The collector refuses samples that have timestamps of their own.
  metrics.gauge("ibwarden_report_timestamp_seconds", "When the command started.",
                std::chrono::system_clock::to_time_t(run.started));
  metrics.gauge("ibwarden_report_duration_seconds", "How long the command took.", run.took.count());
  if (!run.report) return;
  write_finding_gauges(metrics, *run.report);
  write_change_gauges(metrics, *run.report);
  write_family(metrics, "ibwarden_report_figure", "The numbers of the JSON report's summary.",
               summary_samples(*run.report));
  write_class_metrics(metrics, run.report->class_figures);
  write_test_metrics(metrics, run.report->test_figures);
  if (run.report->timeline) write_timeline_metrics(metrics, *run.report->timeline);
}

}  // namespace ibwarden::report
