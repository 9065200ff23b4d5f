#include "commands.hpp"
#include "ibwarden/perf/rules.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "perf_options.hpp"
#include "reporting.hpp"

namespace ibwarden::cli {
namespace {

std::vector<perf::Trial> pings_from(const Arguments& arguments) {
  std::vector<perf::Trial> pings;
  for (const perf::Test test : perf::kTests) {
    if (!test.latency) continue;
    perf::Trial& ping = pings.emplace_back(perf::usual_trial(test));
    ping.flow.size = 8192;  // more than one packet at any MTU
    ping.flow.depth = ping.flow.receive_depth = 3;
    ping.flow.checked = ping.flow.events = true;
    ping.extent.messages = 20;
    apply_message_options(arguments, ping);
  }
  return pings;
}

Report ping_report(const perf::Session& session) {
  Report report = perf::report_on(session);
  for (const perf::Result& result : session.results) {
    if (!result.conditions.test.latency) continue;
    const traffic::Operation operation = result.conditions.test.operation;
    const std::chrono::duration<double, std::micro> trip(
        result.latency.typical * (operation == traffic::Operation::read ? 1 : 2));
    report.headlines.push_back(fmt::format(
        "{}: {} of {} bytes {}; the median round trip is {}", to_string(operation),
        text::counted(result.iterations, "message"), result.conditions.size,
        result.conditions.checked ? "arrived intact" : "arrived", text::format_duration(trip)));
  }
  return report;
}

int run_perf_ping(const Arguments& arguments) {
  const std::vector<perf::Trial> pings = pings_from(arguments);
  if (!arguments.has("SERVER")) {
    const perf::Session served = serve_perf(arguments, [](const auto&...) {});
    Report report = ping_report(served);
    require_results_of(pings, served, report);
    return print_report(arguments, report);
  }
  perf::Client client(meeting_from(arguments));
  perf::Session session = client.session();
  std::optional<Problem> failure;
  try {
    for (const perf::Trial& ping : pings) session.results.push_back(client.run(ping));
  } catch (const traffic::Fault& fault) {
    failure = fault.problems().front();
  }
  Report report = ping_report(session);
  report.verdict = failure ? Verdict::fail : Verdict::pass;
  if (failure) {
    const traffic::Operation operation = pings.at(session.results.size()).test.operation;
    report.add(rules::perf_failed, {}, to_string(operation) + ": " + to_string(*failure));
  }
  return print_report(arguments, report);
}

}  // namespace

Command perf_ping_command() {
  return {.name = "perf ping",
          .summary = "Check that sends, writes and reads get through intact",
          .description =
              "Exchanges 20 messages of 8 KiB of each kind over RC, and compares every byte. With "
              "-R it tests RDMA-CM too, as rping does. Start it on one host without SERVER, and "
              "then on the other.",
          .examples = {"ibwarden perf ping", "ibwarden perf ping node1 --sl 3"},
          .options = combined({meeting_options(), message_options(), report_options()}),
          .run = [](const Arguments& arguments) {
            return unanswered_on_fault([&] { return run_perf_ping(arguments); });
          }};
}

}  // namespace ibwarden::cli
