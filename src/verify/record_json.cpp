#include "record_json.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "ibwarden/os/input.hpp"
#include "ibwarden/text/units.hpp"
#include "ibwarden/traffic/codec.hpp"

namespace ibwarden::verify {
namespace {

using text::Json;
using traffic::amount_at;
using traffic::number_at;

constexpr std::string_view kRecordSchema = "ibwarden.verify/1";
constexpr std::array<std::string_view, 5> kPhaseKinds = {"pilot", "alone", "together", "aggressor",
                                                         "sl-sweep"};
constexpr std::array<std::string_view, 3> kBottleneckKinds = {"sender", "switch-port", "none"};

template <typename Kind>
Kind kind_in(const Json& object, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, object.at("kind").as_string());
  if (found == names.end()) {
    throw Error(fmt::format("unknown kind {:.40}", to_string(object.at("kind"))), "");
  }
  return static_cast<Kind>(found - names.begin());
}

template <typename Read>
auto optional_at(const Json& object, std::string_view key, Read read) {
  return object.at(key).is_null() ? std::nullopt : std::optional(read(object, key));
}

Json nanoseconds_in(std::optional<std::chrono::nanoseconds> time) {
  return time ? Json(time->count()) : Json();
}

Json promise_json(const Promise& promise) {
  return Json::Object{{"name", promise.name},
                      {"sl", number(promise.sl)},
                      {"dscp", promise.dscp},
                      {"high_priority", promise.high_priority},
                      {"share", promise.share},
                      {"max_latency_ns", nanoseconds_in(promise.max_latency)},
                      {"max_latency_p99_ns", nanoseconds_in(promise.max_latency_p99)}};
}

Promise promise_from(const Json& json) {
  const auto dscp_at = [](const Json& object, std::string_view key) {
    return number_at<std::uint8_t>(object, key, 0, 63);
  };
  return {json.at("name").as_string(),
          ServiceLevel{number_at<std::uint8_t>(json, "sl", 0, kServiceLevels - 1)},
          optional_at(json, "dscp", dscp_at),
          json.at("high_priority").as_bool(),
          optional_at(json, "share", amount_at),
          optional_at(json, "max_latency_ns", time_at),
          optional_at(json, "max_latency_p99_ns", time_at)};
}

Json bottleneck_json(const Bottleneck& bottleneck) {
  Json place;
  if (const auto& port = bottleneck.place) {
    place = Json::Object{{"node", port->node},
                         {"guid", to_string(port->guid)},
                         {"port", number(port->port.value())}};
  }
  return Json::Object{{"kind", kBottleneckKinds.at(number(bottleneck.kind))},
                      {"name", bottleneck.name},
                      {"place", std::move(place)},
                      {"bits_per_second", bottleneck.bits_per_second},
                      {"rate_was_given", bottleneck.rate_was_given}};
}

Bottleneck bottleneck_from(const Json& json) {
  const auto place_at = [](const Json& object, std::string_view key) {
    const Json& place = object.at(key);
    return PortPlace{place.at("node").as_string(),
                     Guid{text::parse_hex(place.at("guid").as_string()).value_or(0)},
                     PortNumber{number_at<std::uint8_t>(place, "port")}};
  };
  if (amount_at(json, "bits_per_second") == 0) throw Error("the bottleneck has no rate", "");
  return {kind_in<Bottleneck::Kind>(json, kBottleneckKinds), json.at("name").as_string(),
          optional_at(json, "place", place_at), amount_at(json, "bits_per_second"),
          json.at("rate_was_given").as_bool()};
}

Json flow_json(const FlowRecord& flow) {
  return Json::Object{{"class", flow.promise},
                      {"spec", to_json(flow.spec)},
                      {"messages_per_second", flow.messages_per_second},
                      {"bytes", Json::Array(flow.result.bytes.begin(), flow.result.bytes.end())},
                      {"bytes_read", flow.result.bytes_read},
                      {"ran_dry_ns", flow.result.ran_dry.count()},
                      {"paused_ns", flow.result.paused.count()},
                      {"failure", flow.result.failure}};
}

FlowRecord flow_from(const Json& json, std::size_t classes, unsigned intervals) {
  FlowRecord flow = {
      number_at(json, "class", 0, classes - 1),
      traffic::flow_spec_from(json.at("spec")),
      amount_at(json, "messages_per_second"),
      {items_of(json.at("bytes"), [](const Json& bytes) { return bytes.as_unsigned(); }),
       json.at("bytes_read").as_unsigned(), time_at(json, "ran_dry_ns"),
       json.find("paused_ns") != nullptr ? time_at(json, "paused_ns") : std::chrono::nanoseconds{},
       json.at("failure").as_string()}};
  if (flow.result.bytes.size() != intervals || flow.spec.mtu == 0) {
    throw Error("a flow lacks its MTU or some of its intervals", "");
  }
  return flow;
}

Json probe_json(const ProbeRecord& probe) {
  return Json::Object{{"class", probe.promise},
                      {"round_trips", text::encode(probe.result.round_trips)},
                      {"unanswered", probe.result.unanswered},
                      {"failure", probe.result.failure}};
}

ProbeRecord probe_from(const Json& json, std::size_t classes) {
  auto round_trips = text::decode<traffic::Histogram>(json.at("round_trips"));
  const auto unanswered = number_at<std::uint64_t>(json, "unanswered", 0, round_trips.count());
  return {number_at(json, "class", 0, classes - 1),
          {std::move(round_trips), unanswered, json.at("failure").as_string()}};
}

Json phase_json(const Phase& phase) {
  return Json::Object{{"kind", kPhaseKinds.at(number(phase.kind))},
                      {"subject", phase.subject},
                      {"interval_ns", phase.interval.count()},
                      {"intervals", phase.intervals},
                      {"lead_ns", phase.lead.count()},
                      {"senders", array_of(phase.senders)},
                      {"receiver", to_json(phase.receiver)}};
}

Phase phase_from(const Json& json, const Record& record) {
  constexpr std::uint64_t kLongestInterval = 3600 * std::nano::den;
  const std::size_t classes = record.promises.size();
  Phase phase = {
      kind_in<PhaseKind>(json, kPhaseKinds), number_at(json, "subject", 0, classes - 1),
      std::chrono::nanoseconds(number_at<std::int64_t>(json, "interval_ns", 1, kLongestInterval)),
      number_at(json, "intervals", 2, 1000), time_at(json, "lead_ns")};
  const auto read = [&](const Json& part) {
    return contribution_from(part, classes, phase.intervals);
  };
  phase.senders = items_of(json.at("senders"), read);
  phase.receiver = read(json.at("receiver"));
  if (phase.senders.size() != record.senders.size()) throw Error("a phase lacks a sender", "");
  return phase;
}

}  // namespace

std::chrono::nanoseconds time_at(const Json& object, std::string_view key) {
  return std::chrono::nanoseconds(number_at<std::int64_t>(object, key, 0, std::int64_t{1} << 61));
}

Json to_json(const Party& party) {
  return Json::Object{{"host", party.host},     {"host_name", party.host_name},
                      {"kernel", party.kernel}, {"port", to_json(party.port)},
                      {"cpus", party.cpus},     {"events", party.events}};
}

Party party_from(const Json& json) {
  return {json.at("host").as_string(),   json.at("host_name").as_string(),
          json.at("kernel").as_string(), traffic::port_info_from(json.at("port")),
          number_at(json, "cpus"),       json.at("events").as_bool()};
}

Json to_json(const Contribution& contribution) {
  return Json::Object{{"flows", array_of(contribution.flows, flow_json)},
                      {"probes", array_of(contribution.probes, probe_json)},
                      {"out_of_step_ns", contribution.out_of_step.count()},
                      {"port_bits_per_second", contribution.port_bits_per_second}};
}

Contribution contribution_from(const Json& json, std::size_t classes, unsigned intervals) {
  if (std::max(json.at("flows").as_array().size(), json.at("probes").as_array().size()) > classes) {
    throw Error("a sender has more flows than there are classes", "");
  }
  return {
      items_of(json.at("flows"),
               [&](const Json& flow) { return flow_from(flow, classes, intervals); }),
      items_of(json.at("probes"), [&](const Json& probe) { return probe_from(probe, classes); }),
      time_at(json, "out_of_step_ns"), optional_at(json, "port_bits_per_second", amount_at)};
}

Json to_json(const Record& record) {
  return Json::Object{{"schema", kRecordSchema},
                      {"started", record.started},
                      {"version", record.version},
                      {"policy_file", record.policy_file},
                      {"policy_text", record.policy_text},
                      {"classes", array_of(record.promises, promise_json)},
                      {"tolerance", record.tolerance},
                      {"senders", array_of(record.senders)},
                      {"receiver", to_json(record.receiver)},
                      {"bottleneck", bottleneck_json(record.bottleneck)},
                      {"phases", array_of(record.phases, phase_json)},
                      {"interruption", record.interruption}};
}

Record record_from(const Json& json) {
  if (json.at("schema").as_string() != kRecordSchema) {
    throw Error(
        fmt::format("its schema is {:.40}, not {}", to_string(json.at("schema")), kRecordSchema),
        "");
  }
  Record record = {json.at("started").as_string(),
                   json.at("version").as_string(),
                   json.at("policy_file").as_string(),
                   json.at("policy_text").as_string(),
                   items_of(json.at("classes"), promise_from),
                   amount_at(json, "tolerance"),
                   items_of(json.at("senders"), party_from),
                   party_from(json.at("receiver")),
                   bottleneck_from(json.at("bottleneck"))};
  // A pilot, each class alone and as aggressor, and all together.
  constexpr std::size_t kMostPhases = 2 * kServiceLevels + 2;
  if (record.promises.empty() || record.promises.size() > kServiceLevels ||
      record.senders.empty() || record.senders.size() > kMostSenders ||
      json.at("phases").as_array().size() > kMostPhases) {
    throw Error("it has no classes or senders, or more of them or of phases than a run has", "");
  }
  record.phases =
      items_of(json.at("phases"), [&](const Json& phase) { return phase_from(phase, record); });
  record.interruption = json.at("interruption").as_string();
  return record;
}

Record read_record(const std::string& path) {
  const Json json = text::parse_json(os::read_text(path, 64 * os::kMiB), {path});
  try {
    const Json* inside = json.find("record");
    return record_from(inside != nullptr ? *inside : json);
  } catch (const Error& error) {
    throw Error({path}, "not a record of verify: " + error.problems().front().cause,
                "give a file that 'ibwarden verify -o' or '--format json' of this version wrote");
  }
}

}  // namespace ibwarden::verify
