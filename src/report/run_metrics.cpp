#include <map>

#include "ibwarden/report/metrics.hpp"
#include "ibwarden/report/run.hpp"
#include "outcome.hpp"

namespace ibwarden::report {
namespace {

using text::Json;

// A map, because one repeated series would make the collector's whole scrape fail.
using Samples = std::map<Labels, double>;

// A number that each item of one of the report's JSON arrays has.
struct Figure {
  std::string_view metric;
  std::string_view help;
  std::string_view array;
  std::string_view member;
  std::string_view inner;  // if the member is an object
  double scale = 1;
};

constexpr std::array<Figure, 8> kFigures = {{
    {"ibwarden_class_expected_share_ratio", "A class's share of the link, by the policy.",
     "classes", "expected_share"},
    {"ibwarden_class_measured_share_ratio", "A class's share with all classes sending.", "classes",
     "measured_share"},
    {"ibwarden_class_guaranteed_share_ratio", "The least share that the tables give a class.",
     "classes", "guaranteed_share", "min"},
    {"ibwarden_class_median_round_trip_seconds", "A class's median round trip under load.",
     "classes", "loaded_latency_seconds", "p50"},
    {"ibwarden_class_p99_round_trip_seconds", "A class's 99th percentile round trip under load.",
     "classes", "loaded_latency_seconds", "p99"},
    {"ibwarden_perf_bandwidth_bytes_per_second", "A test's average bandwidth.", "results",
     "gbit_per_second", "", 1e9 / 8},
    {"ibwarden_perf_median_latency_seconds", "A test's median latency.", "results", "latency_usec",
     "typical", 1e-6},
    {"ibwarden_perf_p99_latency_seconds", "A test's 99th percentile latency.", "results",
     "latency_usec", "p99", 1e-6},
}};

std::optional<double> as_number(const Json* json) {
  const auto convert = []<typename Held>(const Held& held) -> std::optional<double> {
    if constexpr (std::is_arithmetic_v<Held>) return static_cast<double>(held);
    return std::nullopt;
  };
  return json != nullptr ? std::visit(convert, json->value()) : std::nullopt;
}

const Json* member_of(const Json* json, std::string_view key) {
  const bool is_object = json != nullptr && std::holds_alternative<Json::Object>(json->value());
  return is_object ? json->find(key) : nullptr;
}

Labels item_labels(const Json& item) {
  Labels labels;
  for (const auto& [key, label] :
       {std::pair("name", "class"), {"sl", "sl"}, {"test", "test"}, {"bytes", "size"}}) {
    const Json* value = member_of(&item, key);
    if (value == nullptr) continue;
    labels.add(label, std::holds_alternative<std::string>(value->value()) ? value->as_string()
                                                                          : to_string(*value));
  }
  return labels;
}

Samples samples_of(const Figure& figure, const Report& report) {
  Samples samples;
  for (const auto& [key, json] : report.details) {
    if (key != figure.array || !std::holds_alternative<Json::Array>(json.value())) continue;
    for (const Json& item : json.as_array()) {
      const Json* member = member_of(&item, figure.member);
      const auto value = as_number(figure.inner.empty() ? member : member_of(member, figure.inner));
      if (value) samples.emplace(item_labels(item), *value * figure.scale);
    }
  }
  return samples;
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

void write_timeline_metrics(Exposition& metrics, const Timeline& timeline) {
  Samples moments;
  for (const Moment& moment : timeline.moments) {
    if (moment.at) moments.emplace(Labels{{"moment", moment.name}}, moment.at->count());
  }
  write_family(metrics, "ibwarden_timeline_moment_seconds", "From the start to each moment.",
               moments);
  if (timeline.budget) {
    metrics.gauge("ibwarden_timeline_budget_seconds", "The time that was allowed.",
                  timeline.budget->count());
  }
}

}  // namespace

void write_metrics(os::Output& out, const Run& run) {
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
  write_family(metrics, "ibwarden_report_figure", "The numbers of the JSON report's summary.",
               summary_samples(*run.report));
  for (const Figure& figure : kFigures) {
    write_family(metrics, figure.metric, figure.help, samples_of(figure, *run.report));
  }
  if (run.report->timeline) write_timeline_metrics(metrics, *run.report->timeline);
}

}  // namespace ibwarden::report
