#include "ibwarden/perf/result.hpp"

#include "ibwarden/os/input.hpp"
#include "ibwarden/perf/columns.hpp"
#include "ibwarden/traffic/codec.hpp"
#include "link.hpp"

namespace ibwarden::perf {
namespace {

using text::Json;
using traffic::amount_at;
using traffic::number_at;

constexpr std::string_view kSessionSchema = "ibwarden.perf/1";

constexpr std::array<std::pair<const char*, double Latency::*>, 7> kLatencyMembers = {
    {{"min", &Latency::min},
     {"max", &Latency::max},
     {"typical", &Latency::typical},
     {"average", &Latency::average},
     {"deviation", &Latency::deviation},
     {"p99", &Latency::p99},
     {"p99_9", &Latency::p99_9}}};

TestFigures figures_of(const Result& result) {
  using Microseconds = std::chrono::duration<double, std::micro>;
  TestFigures figures = {to_string(result.conditions.test), result.conditions.size};
  if (result.conditions.test.latency) {
    figures.median_latency = Microseconds(result.latency.typical);
    figures.p99_latency = Microseconds(result.latency.p99);
  } else {
    figures.bytes_per_second = result.bytes_per_second();
  }
  return figures;
}

}  // namespace

std::string to_string(Test test) {
  return to_string(test.operation) + (test.latency ? "-lat" : "-bw");
}

Test test_from(const Json& json) {
  for (const Test test : kTests) {
    if (json.as_string() == to_string(test)) return test;
  }
  throw Error(fmt::format("there is no test {:.40}", to_string(json)), "");
}

Json to_json(const Side& side) {
  return Json::Object{{"host", side.host}, {"port", to_json(side.port)}};
}

Side side_from(const Json& json) {
  return {json.at("host").as_string(), traffic::port_info_from(json.at("port"))};
}

Json to_json(const Result& result) {
  const Conditions& how = result.conditions;
  Json::Object json = {{"test", to_string(how.test)},
                       {"bytes", how.size},
                       {"transport", how.transport},
                       {"queue_pairs", how.queue_pairs},
                       {"bidirectional", how.both_ways},
                       {"paced", how.paced},
                       {"checked", how.checked},
                       {"events", how.events},
                       {"mtu", result.mtu},
                       {"iterations", result.iterations},
                       {"lost", result.lost},
                       {"messages_per_second", result.messages_per_second}};
  if (how.test.latency) {
    Json::Object latency;
    for (const auto& [name, member] : kLatencyMembers)
      latency.emplace_back(name, result.latency.*member);
    json.emplace_back("latency_usec", std::move(latency));
  } else {
    json.emplace_back("peak_messages_per_second", result.peak_messages_per_second);
    json.emplace_back("mib_per_second", bandwidth_in(result.bytes_per_second(), false));
    json.emplace_back("gbit_per_second", bandwidth_in(result.bytes_per_second(), true));
  }
  return json;
}

Result result_from(const Json& json) {
  Result result = {
      {test_from(json.at("test")), number_at(json, "bytes", 1), json.at("transport").as_string(),
       number_at(json, "queue_pairs", 1), json.at("bidirectional").as_bool(),
       json.at("paced").as_bool(), json.at("checked").as_bool(), json.at("events").as_bool()},
      number_at(json, "mtu", 256, 4096),
      json.at("iterations").as_unsigned(),
      json.at("lost").as_unsigned(),
      amount_at(json, "messages_per_second")};
  if (!result.conditions.test.latency) {
    result.peak_messages_per_second = amount_at(json, "peak_messages_per_second");
    return result;
  }
  for (const auto& [name, member] : kLatencyMembers) {
    result.latency.*member = amount_at(json.at("latency_usec"), name);
  }
  return result;
}

Report report_on(const Session& session) {
  Json::Array results;
  results.reserve(session.results.size());
  for (const Result& result : session.results) results.push_back(to_json(result));
  Report report = {.summary = {{"schema", kSessionSchema},
                               {"started", session.started},
                               {"version", session.version},
                               {"client", to_json(session.client)},
                               {"server", to_json(session.server)}},
                   .details = {{"results", std::move(results)}}};
  for (const Result& result : session.results) report.test_figures.push_back(figures_of(result));
  return report;
}

Session read_session(const std::string& path) {
  constexpr std::size_t kMostResults = 10'000;
  const Json json = text::parse_json(os::read_text(path, 16 * os::kMiB), {path});
  try {
    const Json& summary = json.at("summary");
    if (summary.at("schema").as_string() != kSessionSchema) {
      throw Error(fmt::format("its schema is {:.40}", to_string(summary.at("schema"))), "");
    }
    Session session = {summary.at("started").as_string(), summary.at("version").as_string(),
                       side_from(summary.at("client")), side_from(summary.at("server"))};
    if (json.at("results").as_array().size() > kMostResults) throw Error("it has too many", "");
    for (const Json& result : json.at("results").as_array())
      session.results.push_back(result_from(result));
    return session;
  } catch (const Error& error) {
    throw Error(
        {path},
        fmt::format("not results of {}: {}", kSessionSchema, error.problems().front().cause),
        "give a file that 'ibwarden perf all' saved");
  }
}

}  // namespace ibwarden::perf
