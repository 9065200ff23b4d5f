#include <algorithm>
#include <cmath>

#include "checks.hpp"
#include "ibwarden/packets/tables.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "ibwarden/verify/judge.hpp"
#include "record_json.hpp"

namespace ibwarden::verify {
namespace {

using text::Json;

Json seconds_in(std::optional<std::chrono::duration<double>> time) {
  return time ? Json(time->count()) : Json();
}

Json latency_json(const traffic::Histogram& samples) {
  if (samples.count() == 0) return {};
  return Json::Object{{"samples", samples.count()},
                      {"p50", seconds_in(samples.quantile(0.5))},
                      {"p99", seconds_in(samples.quantile(0.99))},
                      {"p99_9", seconds_in(samples.quantile(0.999))},
                      {"max", seconds_in(samples.max())}};
}

Json class_json(const Record& record, std::size_t index, const Readings* alone,
                const Phases& contended) {
  const Promise& promise = record.promises[index];
  Json measured;
  Json worst;
  if (promise.share && !contended.empty()) {
    const auto off = [&](const Readings* phase) {
      return std::abs(phase->share(index).value - *promise.share);
    };
    measured = contended.front()->share(index).value;
    worst = std::ranges::max(contended, {}, off)->share(index).value;
  }
  const auto in_phase = [&](const Readings* phase) {
    const Estimate share = phase->share(index);
    return Json::Object{{"phase", phase->name()},
                        {"bits_per_second", phase->bits_per_second(index)},
                        {"share", promise.share ? Json(share.value) : Json()},
                        {"margin", promise.share ? Json(share.margin) : Json()},
                        {"latency_seconds", latency_json(phase->round_trips(index))}};
  };
  return Json::Object{
      {"name", promise.name},
      {"sl", number(promise.sl)},
      {"dscp", promise.dscp},
      {"high_priority", promise.high_priority},
      {"expected_share", promise.share},
      {"measured_share", std::move(measured)},
      {"worst_share", std::move(worst)},
      {"alone_bits_per_second", alone != nullptr ? Json(alone->bits_per_second(index)) : Json()},
      {"max_latency_seconds", seconds_in(promise.max_latency)},
      {"alone_latency_seconds",
       alone != nullptr ? latency_json(alone->round_trips(index)) : Json()},
      {"loaded_latency_seconds", latency_json(under_load(contended, index))},
      {"phases", array_of(contended, in_phase)}};
}

ClassFigures class_figures(const Promise& promise, std::size_t index, const Phases& contended) {
  ClassFigures figures = {promise.name, number(promise.sl), promise.share};
  if (promise.share && !contended.empty()) {
    figures.measured_share = contended.front()->share(index).value;
  }
  if (const traffic::Histogram trips = under_load(contended, index); trips.count() != 0) {
    figures.median_round_trip = trips.quantile(0.5);
    figures.p99_round_trip = trips.quantile(0.99);
  }
  return figures;
}

Table share_table(const Record& record, const Phases& alone, const Phases& contended) {
  Table table = {"", {"share"}, {{"policy"}, {"alone"}}};
  for (const Readings* phase : contended) table.rows.push_back({phase->name()});
  for (std::size_t i = 0; i < record.promises.size(); ++i) {
    const Promise& promise = record.promises[i];
    if (!promise.share) continue;
    table.columns.push_back(fmt::format("{} ({})", promise.name, promise.sl));
    table.rows[0].push_back(percent(*promise.share));
    table.rows[1].push_back(
        alone[i] != nullptr ? text::format_bit_rate(alone[i]->bits_per_second(i)) : "-");
    for (std::size_t row = 0; row < contended.size(); ++row) {
      const Estimate share = contended[row]->share(i);
      table.rows[row + 2].push_back(
          fmt::format("{} +-{:.1f}", percent(share.value), 100 * share.margin));
    }
  }
  table.columns.emplace_back("link in use");
  for (std::size_t row = 0; row < contended.size(); ++row) {
    table.rows[row + 2].push_back(percent(contended[row]->utilisation()));
  }
  return table;
}

Table latency_table(const Record& record, const Phases& alone, const Phases& contended) {
  Table table = {"", {"64-byte read", "bound", "p50", "p99", "p99.9", "max"}};
  for (std::size_t i = 0; i < record.promises.size(); ++i) {
    const Promise& promise = record.promises[i];
    const auto add_row = [&](std::string_view when, const traffic::Histogram& samples) {
      if (samples.count() == 0) return;
      std::vector<std::string> bounds;
      if (promise.max_latency) bounds.push_back(text::format_duration(*promise.max_latency));
      if (promise.max_latency_p99)
        bounds.push_back("p99 " + text::format_duration(*promise.max_latency_p99));
      auto& row = table.rows.emplace_back();
      row = {fmt::format("{} ({}) {}", promise.name, promise.sl, when),
             bounds.empty() ? "-" : text::join(bounds, ", ")};
      for (const double part : {0.5, 0.99, 0.999, 1.0}) {
        row.push_back(text::format_duration(samples.quantile(part)));
      }
    };
    if (promise.high_priority && alone[i] != nullptr) add_row("idle", alone[i]->round_trips(i));
    if (promise.high_priority || promise.max_latency || promise.max_latency_p99) {
      add_row("under load", under_load(contended, i));
    }
  }
  return table;
}

}  // namespace

void describe_model(const std::optional<Model>& simulated, Report& report) {
  report.details.emplace_back("simulated", simulated.has_value());
  report.summary.emplace_back("simulated", simulated.has_value());
  if (!simulated) return;
  const Model& model = *simulated;
  report.title = (report.title.empty() ? "ibwarden verify" : report.title) + ", simulated";
  report.headlines.insert(report.headlines.begin(),
                          "SIMULATED: no traffic was sent. All figures come from a packet model "
                          "with this fabric's tables.");
  report.headlines.push_back(
      fmt::format("model hardware for seed {}: {}", model.seed, model.hardware));
  for (const std::string& fault : model.planted) report.headlines.push_back("planted: " + fault);
  for (Table& table : report.tables)
    table.title += table.title.empty() ? "simulated" : " (simulated)";
  for (Finding& finding : report.findings) finding.message.insert(0, "in the model, ");
  for (Chart& chart : report.charts) {
    std::visit([](auto& one) { one.title += " (simulated)"; }, chart);
  }
  report.not_checked.push_back(
      {"the real devices", "this is a model; run it with --yes to measure them"});
  for (const NotChecked& assumed : model.assumptions) packets::assume(report.not_checked, assumed);
}

void describe_run(const Evidence& evidence, Report& report) {
  const Record& record = evidence.record;
  const Phases& alone = evidence.alone;
  const Phases& contended = evidence.contended;
  std::vector<std::string> senders;
  senders.reserve(record.senders.size());
  for (const Party& sender : record.senders) senders.push_back(sender.label());
  const traffic::PortInfo& port = record.receiver.port;
  const std::string medium = record.model ? "packet model" : traffic::medium_of(port);
  report.headlines = {fmt::format("{} -> {} ({}), {}", text::join(senders, ", "),
                                  record.receiver.label(), medium, record.started),
                      fmt::format("contended: {}, at {}", record.bottleneck.name,
                                  text::format_bit_rate(record.bottleneck.bits_per_second))};
  for (const Promise& promise : record.promises) {
    if (!promise.turns) continue;
    const std::chrono::duration<double> wait(8.0 * promise.turns->wait_bytes /
                                             record.bottleneck.bits_per_second);
    report.headlines.push_back(
        fmt::format("{} gets its priority from the low table: the policy gives it {} of a busy "
                    "link, and a wait of at most {} at the contended port",
                    promise.name, percent(promise.turns->share), text::format_duration(wait)));
  }
  report.tables = {share_table(record, alone, contended)};
  if (Table latency = latency_table(record, alone, contended); !latency.rows.empty()) {
    report.tables.push_back(std::move(latency));
  }
  report.summary = {{"senders", Json::Array(senders.begin(), senders.end())},
                    {"receiver", record.receiver.label()},
                    {"medium", medium},
                    {"contended", record.bottleneck.name},
                    {"link_bits_per_second", record.bottleneck.bits_per_second},
                    {"tolerance", record.tolerance}};
  Json::Array classes;
  for (std::size_t i = 0; i < record.promises.size(); ++i) {
    classes.push_back(class_json(record, i, alone[i], contended));
    report.class_figures.push_back(class_figures(record.promises[i], i, contended));
  }
  const auto phase_json = [](const Readings* phase) {
    return Json::Object{{"name", phase->name()},
                        {"bits_per_second", phase->bits_per_second()},
                        {"utilisation", phase->utilisation()}};
  };
  report.details = {{"classes", std::move(classes)}, {"phases", array_of(contended, phase_json)}};
}

}  // namespace ibwarden::verify
