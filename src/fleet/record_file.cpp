#include "ibwarden/fleet/record_file.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "ibwarden/text/json_stream.hpp"
#include "wording.hpp"

namespace ibwarden::fleet {
namespace {

using text::Fields;
using text::Json;
using text::List;
using text::Names;
using text::Range;

// By purpose.
constexpr std::array<std::string_view, 2> kSchemas = {"ibwarden.verify-hosts/1",
                                                      "ibwarden.perf-scan/1"};
constexpr std::array<std::string_view, 6> kStandings = {"outside",  "unchanged",    "planned",
                                                        "isolated", "beyond-reach", "unsteerable"};
constexpr std::array<std::string_view, 3> kRunKinds = {"contention", "transfer", "loopback"};
constexpr std::size_t kMostHopsOfAWay = 64;
constexpr text::Amount kBitRate = {0, 1e18};

void declare_setting(Fields& fields, Setting& setting) {
  fields.required("started", setting.started);
  fields.required("version", setting.version);
  fields.unless_default("policy_file", setting.policy_file);
  fields.unless_default("policy_text", setting.policy_text);
  fields.required("medium", setting.medium);
  fields.required("hosts", setting.hosts);
  fields.required("adapters", setting.adapters);
  fields.required("planned_rounds", setting.planned_rounds);
  fields.required("has_line_rates", setting.has_line_rates);
  fields.required("told_to_adapt", setting.is_told_to_adapt);
  fields.unless_default("adaptive_sl_mask", setting.adaptive_levels);
  fields.required("notes", setting.notes);
}

using ListedPort = std::pair<rounds::Outlet, Entry>;

void declare_port(Fields& fields, ListedPort& port) {
  auto& [outlet, entry] = port;
  fields.required("node", outlet.node);
  fields.required("guid", outlet.guid);
  fields.required("port", outlet.port);
  fields.required("on_switch", outlet.on_switch);
  fields.required("bits_per_second", outlet.bits_per_second, kBitRate);
  fields.required("trained_bits_per_second", outlet.trained_bits_per_second, kBitRate);
  fields.required("usual_bits_per_second", outlet.usual_bits_per_second, kBitRate);
  fields.required("standing", entry.standing, Names(kStandings));
  fields.required("tables", entry.tables, Names(kTableWords));
  fields.unless_default("flaw", entry.flaw);
  fields.check(entry.standing != Standing::planned || outlet.bits_per_second > 0,
               "a port has no rate");
}

void declare_run(Fields& fields, Run& run, std::size_t ports) {
  fields.check(ports != 0 && ports % 2 == 0, "the ports must come first, two for each cable");
  const Range a_port = {0, ports - 1};
  const auto way = [&](Fields& inner, Way& one) {
    inner.required("there", one.there, List{1, kMostHopsOfAWay, a_port});
    inner.required("back", one.back, List{0, kMostHopsOfAWay, a_port});
    inner.unless_default("maybe_there", one.maybe_there, List{0, text::kAnyNumber, a_port});
    inner.unless_default("maybe_back", one.maybe_back, List{0, text::kAnyNumber, a_port});
    inner.check(std::ranges::count(one.there, run.target) == 1,
                "a route does not pass its target port exactly once");
  };
  fields.required("kind", run.kind, Names(kRunKinds));
  fields.required("round", run.round, Range{1, UINT32_MAX});
  fields.required("target", run.target, a_port);
  fields.required("ways", run.ways, List{1, verify::kMostSenders, way});
  fields.unless_default("retest", run.is_retest);
  fields.required("steered", run.is_steered);
  fields.unless_default("failure", run.failure);
  if (run.kind == Run::Kind::contention) return;
  fields.required("bits_per_second", run.rates, List{run.ways.size(), run.ways.size(), kBitRate});
  fields.unless_default("disturbance", run.disturbance);
}

void declare_ending(Fields& fields, Ending& ending) {
  const auto absentee = [](Fields& inner, verify::Absentee& one) {
    inner.required("name", one.name);
    inner.required("why", one.why);
  };
  const auto unchecked = [](Fields& inner, NotChecked& one) {
    inner.required("what", one.what);
    inner.required("why", one.why);
  };
  fields.required("rounds", ending.rounds);
  fields.required("seconds", ending.seconds, text::Amount{0, 1e9});
  fields.required("routes_adapt", ending.routes_adapt);
  fields.required("absentees", ending.absentees, List{0, text::kAnyNumber, absentee});
  fields.required("blind_spots", ending.blind_spots, List{0, text::kAnyNumber, unchecked});
  fields.required("not_checked", ending.not_checked, List{0, text::kAnyNumber, unchecked});
  fields.unless_default("model", ending.model);
}

Run run_from(const Json& piece, const Record& record, std::optional<double> tolerance) {
  auto run = text::decode<Run>(
      piece, [&](Fields& fields, Run& one) { declare_run(fields, one, record.outlets.size()); });
  if (run.kind != Run::Kind::contention ||
      (!run.failure.empty() && piece.find("experiment") == nullptr))
    return run;
  verify::Record experiment = verify::record_from(piece.at("experiment"));
  if (experiment.senders.size() != run.ways.size())
    throw Error("the number of an experiment's senders differs from the number of its routes", "");
  experiment.tolerance = tolerance.value_or(experiment.tolerance);
  std::vector<NotChecked> in_the_ending;
  run.ruling = rule_on(experiment, in_the_ending);
  return run;
}

}  // namespace

void RecordWriter::begin(const Record& record) {
  json_.begin_object();
  json_.members({{"schema", kSchemas.at(number(record.setting.purpose))},
                 {"simulated", record.setting.is_simulated},
                 {"setting", text::encode(record.setting, declare_setting)}});
  json_.key("ports").begin_array();
  for (PortId port = 0; port < record.outlets.size(); ++port) {
    json_.value(text::encode(ListedPort(record.outlets[port], record.entries[port]), declare_port));
  }
  json_.end_array();
  json_.key("runs").begin_array();
}

void RecordWriter::add(const Run& run, const verify::Record* experiment) {
  Json::Object object;
  text::add_fields(object, run, [](Fields& fields, Run& one) { declare_run(fields, one, 2); });
  if (experiment != nullptr) object.emplace_back("experiment", to_json(*experiment));
  json_.value(object);
}

void RecordWriter::end(const Record& record) {
  json_.end_array();
  json_.key("counts").value(
      Json::Object{{"ports", record.outlets.size()}, {"runs", record.runs.size()}});
  json_.key("ending").value(text::encode(record.ending, declare_ending));
  json_.end_object();
  out_.write("\n");
}

std::optional<Purpose> purpose_of_record(os::TextInput& input) {
  const std::string_view start = input.peek(os::kKiB).substr(0, os::kKiB);
  for (const Purpose purpose : {Purpose::proof, Purpose::scan}) {
    const std::string_view schema = kSchemas.at(number(purpose));
    if (start.find(schema.substr(0, schema.find('/') + 1)) != std::string_view::npos)
      return purpose;
  }
  return std::nullopt;
}

Record read_record(os::TextInput& input, std::optional<double> tolerance) {
  Record record;
  std::map<std::string, unsigned> seen;
  std::pair<std::size_t, std::size_t> counts;
  text::stream_json_object(input, [&](const std::string& key, const Json& piece) {
    if (key == "schema") text::decode_into(piece, record.setting.purpose, Names(kSchemas));
    if (key == "simulated") record.setting.is_simulated = piece.as_bool();
    if (key == "setting") text::decode_into(piece, record.setting, declare_setting);
    if (key == "ending") text::decode_into(piece, record.ending, declare_ending);
    if (key == "counts") counts = {piece.at("ports").as_unsigned(), piece.at("runs").as_unsigned()};
    if (key == "runs") record.runs.push_back(run_from(piece, record, tolerance));
    if (key == "ports") {
      auto [outlet, entry] = text::decode<ListedPort>(piece, declare_port);
      record.outlets.push_back(std::move(outlet));
      record.entries.push_back(std::move(entry));
    }
    ++seen[key];
  });
  const auto is_there = [&](const char* key) { return seen[key] == 1; };
  const bool is_whole =
      std::ranges::all_of(std::array{"schema", "setting", "counts", "ending"}, is_there) &&
      counts == std::pair(record.outlets.size(), record.runs.size()) && counts.first % 2 == 0 &&
      record.setting.is_simulated == record.ending.model.has_value();
  if (!is_whole)
    throw Error(
        {input.name()}, "the record is not whole",
        "give the complete file that 'ibwarden verify -o' or 'ibwarden perf scan -o' wrote");
  return record;
}

}  // namespace ibwarden::fleet
