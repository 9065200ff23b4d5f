#include "ibwarden/report/render.hpp"
#include "ibwarden/text/json_writer.hpp"
#include "order.hpp"
#include "outcome.hpp"

namespace ibwarden::report {
namespace {

using text::Json;

Json to_json(const FilePlace& place) {
  Json::Object object = {{"file", place.file}};
  if (place.line != 0) object.emplace_back("line", place.line);
  if (place.column != 0) object.emplace_back("column", place.column);
  return object;
}

Json to_json(const PortPlace& place) {
  Json::Object object = {{"node", place.node}, {"guid", to_string(place.guid)}};
  if (place.port) object.emplace_back("port", number(*place.port));
  if (!place.label.empty()) object.emplace_back("label", place.label);
  if (!place.host.empty()) object.emplace_back("host", place.host);
  if (place.far_end) object.emplace_back("far_end", true);
  if (!place.note.empty()) object.emplace_back("note", place.note);
  if (place.is_new) object.emplace_back("new", *place.is_new);
  return object;
}

Json to_json(const Timeline& timeline) {
  const auto seconds = [](auto time) { return time ? Json(time->count()) : Json(); };
  Json::Array moments;
  for (const Moment& moment : timeline.moments) {
    Json::Object object = {{"name", moment.name}, {"seconds", seconds(moment.at)}};
    if (!moment.note.empty()) object.emplace_back("note", moment.note);
    if (timeline.budget && moment.budgeted) object.emplace_back("late", timeline.is_late(moment));
    moments.emplace_back(std::move(object));
  }
  return Json::Object{{"budget_seconds", seconds(timeline.budget)}, {"moments", moments}};
}

Json to_json(const CommandRun& run) {
  return Json::Object{{"command", without_keys(run.command)},
                      {"host", run.host.empty() ? Json() : Json(run.host)},
                      {"started_at", run.started_at},
                      {"status", run.status ? Json(*run.status) : Json()}};
}

void write_json_provenance(text::JsonWriter& json, const Provenance& provenance) {
  if (!provenance.generated_at.empty()) json.key("generated_at").value(provenance.generated_at);
  if (!provenance.version.empty()) json.key("version").value(provenance.version);
  if (!provenance.command.empty()) json.key("command").value(provenance.command);
}

void write_json_evidence(text::JsonWriter& json, const Report& report) {
  if (report.policy) {
    json.key("policy").value(
        Json::Object{{"file", report.policy->name}, {"text", report.policy->text}});
  }
  if (!report.policy && report.commands.empty()) return;
  json.key("commands").begin_array();
  for (const CommandRun& run : report.commands) json.value(to_json(run));
  json.end_array();
}

void write_json_finding(text::JsonWriter& json, const Finding& finding) {
  json.begin_object();
  json.members({{"rule", finding.rule},
                {"severity", to_string(finding.severity)},
                {"message", finding.message},
                {"fix", finding.fix}});
  if (finding.is_new) json.members({{"new", *finding.is_new}});
  if (!finding.hurts.empty()) {
    json.members(
        {{"hurts", finding.hurts}, {"bits_per_second_left", finding.bits_per_second_left}});
  }
  json.key("where").begin_array();
  for (const Place& place : finding.where) {
    json.value(std::visit([](const auto& held) { return to_json(held); }, place));
  }
  json.end_array();
  json.end_object();
}

}  // namespace

void write_json(os::Output& out, const Report& report, const Provenance& provenance) {
  text::JsonWriter json(out, 4);
  json.begin_object();
  json.members({{"schema", "ibwarden.report/1"}, {"complete", report.complete}});
  if (const auto verdict = verdict_shown(report)) json.key("verdict").value(to_string(*verdict));
  write_json_provenance(json, provenance);
  json.key("summary").value(report.summary);
  json.key("findings").begin_array();
  for (const Finding* finding : worst_first(report)) write_json_finding(json, *finding);
  json.end_array();
  if (report.fixed) {
    json.key("fixed").begin_array();
    for (const Finding& finding : *report.fixed) write_json_finding(json, finding);
    json.end_array();
  }
  json.key("not_checked").begin_array();
  for (const auto& [what, why] : report.not_checked) {
    json.value(Json::Object{{"what", what}, {"why", why}});
  }
  json.end_array();
  if (report.timeline) json.key("timeline").value(to_json(*report.timeline));
  json.members(report.details);
  write_json_evidence(json, report);
  json.end_object();
  out.write("\n");
}

}  // namespace ibwarden::report
