#include "ibwarden/perf/result.hpp"

#include "ibwarden/os/input.hpp"
#include "ibwarden/perf/columns.hpp"
#include "messages.hpp"

namespace ibwarden::perf {
namespace {

using text::Json;

constexpr std::string_view kSessionSchema = "ibwarden.perf/1";

void latency_fields(text::Fields& fields, Latency& latency) {
  fields.required("min", latency.min);
  fields.required("max", latency.max);
  fields.required("typical", latency.typical);
  fields.required("average", latency.average);
  fields.required("deviation", latency.deviation);
  fields.required("p99", latency.p99);
  fields.required("p99_9", latency.p99_9);
}

void direction_fields(text::Fields& fields, Direction& direction) {
  fields.required("messages_per_second", direction.messages_per_second);
  fields.required("peak_messages_per_second", direction.peak_messages_per_second);
}

// A session is in two members of its report.
void summary_fields(text::Fields& fields, Session& session) {
  fields.constant("schema", kSessionSchema);
  fields.required("started", session.started);
  fields.required("version", session.version);
  fields.required("client", session.client);
  fields.required("server", session.server);
}

void detail_fields(text::Fields& fields, Session& session) {
  constexpr std::size_t kMostResults = 10'000;
  fields.required("results", session.results, text::List{0, kMostResults});
}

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

void TestForm::read(const Json& json, Test& test) const {
  for (const Test each : kTests) {
    test = each;
    if (json.as_string() == to_string(test)) return;
  }
  reject(json, "a test such as \"write-bw\"");
}

void declare(text::Fields& fields, Side& side) {
  fields.required("host", side.host);
  fields.required("port", side.port);
}

void declare(text::Fields& fields, Result& result) {
  Conditions& how = result.conditions;
  fields.required("test", how.test, TestForm{});
  fields.required("bytes", how.size, text::Range{1, UINT32_MAX});
  fields.required("transport", how.transport);
  fields.required("queue_pairs", how.queue_pairs, text::Range{1, UINT32_MAX});
  fields.required("bidirectional", how.both_ways);
  fields.required("paced", how.paced);
  fields.required("checked", how.checked);
  fields.required("events", how.events);
  fields.required("mtu", result.mtu, text::Range{256, 4096});
  fields.required("iterations", result.iterations);
  fields.required("lost", result.lost);
  fields.required("messages_per_second", result.messages_per_second);
  if (how.test.latency) {
    fields.required("latency_usec", result.latency, latency_fields);
  } else {
    fields.required("peak_messages_per_second", result.peak_messages_per_second);
    fields.unless_default("from_client", result.from_client, direction_fields);
    fields.unless_default("from_server", result.from_server, direction_fields);
    fields.derived("mib_per_second", bandwidth_in(result.bytes_per_second(), false));
    fields.derived("gbit_per_second", bandwidth_in(result.bytes_per_second(), true));
  }
}

Report report_on(const Session& session) {
  Report report;
  text::add_fields(report.summary, session, summary_fields);
  text::add_fields(report.details, session, detail_fields);
  for (const Result& result : session.results) report.test_figures.push_back(figures_of(result));
  return report;
}

Session read_session(const std::string& path) {
  const Json json = text::parse_json(os::read_text(path, 16 * os::kMiB), {path});
  try {
    auto session = text::decode<Session>(json.at("summary"), summary_fields);
    text::decode_into(json, session, detail_fields);
    return session;
  } catch (const Error& error) {
    throw Error(
        {path},
        fmt::format("not results of {}: {}", kSessionSchema, error.problems().front().cause),
        "give a file that 'ibwarden perf all' saved");
  }
}

}  // namespace ibwarden::perf
