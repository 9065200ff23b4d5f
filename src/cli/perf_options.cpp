#include "perf_options.hpp"

#include <algorithm>

#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "ibwarden/traffic/codec.hpp"
#include "reporting.hpp"

namespace ibwarden::cli {
namespace {

std::optional<std::uint64_t> size_from(const Arguments& arguments, std::string_view key,
                                       std::uint64_t least, std::uint64_t most) {
  const auto given = arguments.text(key);
  if (!given) return std::nullopt;
  const auto size = text::parse_size(*given);
  if (size && *size >= least && *size <= most) return size;
  throw arguments.invalid(key, fmt::format("a size like 4096 or 64K, from {} to {} bytes", least,
                                           text::with_commas(most)));
}

// A bare number means seconds, as in perftest.
std::chrono::nanoseconds perf_time_from(const Arguments& arguments, std::string_view key) {
  const std::string given = arguments.text(key).value();
  const auto time = text::parse_duration(text::parse_decimal(given) ? given + "s" : given);
  if (time && *time >= std::chrono::milliseconds(1) && *time <= std::chrono::days(30)) return *time;
  throw arguments.invalid(key, "seconds, or a time like 500ms");
}

template <typename Number>
void take_number(const Arguments& arguments, std::string_view key, std::uint64_t least,
                 std::uint64_t most, Number& into) {
  if (const auto given = arguments.number(key, least, most)) into = static_cast<Number>(*given);
}

traffic::Transport transport_from(const Arguments& arguments) {
  using traffic::Transport;
  for (const Transport transport : {Transport::rc, Transport::uc, Transport::ud}) {
    if (!text::equal_ignoring_case(*arguments.text("--connection"), to_string(transport))) continue;
    if (transport == Transport::rc || !arguments.has("--rdma_cm")) return transport;
    throw Error("-R connects only RC", "leave out -R or -c");
  }
  throw arguments.invalid("--connection", "RC, UC or UD");
}

}  // namespace

Options meeting_options() {
  return {{"SERVER", "", "The host where the server runs; without it, this is the server"},
          {"-d,--ib-dev", "DEVICE", "The adapter; by default the first that has an active port"},
          {"-i,--ib-port", "N", "Its port; by default the first that is active"},
          {"-x,--gid-index", "N", "Address by this GID; by default LIDs, or RoCE v2 over IPv4"},
          {"--pkey_index", "N", "The partition, as an index into the port's P_Key table", "0"},
          {"-R,--rdma_cm", "", "Connect through RDMA-CM; SERVER is then the RDMA port's address"},
          {"-p,--port", "PORT", "The server's TCP port", "18515"},
          {"--bind", "ADDRESS", "For the server: listen only on this address"},
          {"--max-memory", "SIZE",
           "For the server: the most memory that a client may make it allocate", "1G"},
          {"--timeout", "TIME", "How long the peer may be silent", "10s"},
          {"-F,--CPU-freq", "", "Has no effect: the clock does not depend on the CPU's speed"}};
}

perf::Meeting meeting_from(const Arguments& arguments) {
  const auto patience = perf_time_from(arguments, "--timeout");
  if (patience < std::chrono::seconds(2)) throw arguments.invalid("--timeout", "2s or more");
  if (arguments.has("--rdma_cm") && (arguments.has("--sl") || arguments.has("--mtu"))) {
    log("with -R, -S and -m have no effect: the path that RDMA-CM finds sets the SL and the MTU");
  }
  return {arguments.text(arguments.has("SERVER") ? "SERVER" : "--bind").value_or(""),
          static_cast<std::uint16_t>(arguments.number("--port", 1, 65535).value()),
          {arguments.text("--ib-dev").value_or(""),
           arguments.number("--ib-port", 1, kHighestPortNumber),
           arguments.number("--gid-index", 0, 255),
           static_cast<unsigned>(arguments.number("--pkey_index", 0, 65535).value()),
           arguments.has("--rdma_cm")},
          IBWARDEN_VERSION,
          patience};
}

Options message_options() {
  return {{"-s,--size", "BYTES", "The size of a message"},
          {"-n,--iters", "N", "How many messages each QP sends"},
          {"-D,--duration", "SECONDS", "Send for this long instead"},
          {"-m,--mtu", "BYTES", "The MTU; by default the lesser of the two ports'"},
          {"-S,--sl", "N", "The service level, at both ends"},
          {"--tclass", "N", "The traffic class, at both ends; on RoCE, DSCP times 4"},
          {"-T,--tos", "N", "The same as --tclass, under RDMA-CM's name for it"},
          {"-u,--qp-timeout", "N", "The ACK timeout, 4.096 us times two to this power", "14"}};
}

void apply_message_options(const Arguments& arguments, perf::Trial& trial) {
  traffic::FlowSpec& flow = trial.flow;
  flow.size = size_from(arguments, "--size", 1, traffic::kLargestMessage).value_or(flow.size);
  trial.extent.size = flow.size;
  take_number(arguments, "--iters", 1, std::uint64_t{1} << 40, trial.extent.messages);
  if (arguments.has("--iters")) trial.extent.duration = {};
  if (arguments.has("--duration")) trial.extent.duration = perf_time_from(arguments, "--duration");
  take_number(arguments, "--mtu", 256, 4096, flow.mtu);
  take_number(arguments, "--sl", 0, kServiceLevels - 1, flow.sl);
  take_number(arguments, "--tclass", 0, 255, flow.traffic_class);
  take_number(arguments, "--tos", 0, 255, flow.traffic_class);
  trial.class_given = arguments.has("--tclass") || arguments.has("--tos");
  take_number(arguments, "--qp-timeout", 0, 31, flow.ack_timeout);
  if (arguments.has("--rdma_cm")) {
    flow.mtu = 0;
    flow.sl = {};
  }
}

Options tuning_options() {
  return {
      {"-c,--connection", "TYPE", "RC, UC or UD", "RC"},
      {"-q,--qp", "N", "How many QPs a bandwidth test uses"},
      {"-b,--bidirectional", "", "Both ends send, and the bandwidth is their sum"},
      {"-t,--tx-depth", "N", "Requests outstanding on each QP; 128 by default"},
      {"-r,--rx-depth", "N", "Receives posted on each QP; 512 by default"},
      {"-l,--post_list", "N", "Requests in each post; by default a quarter of the depth"},
      {"-Q,--cq-mod", "N", "Requests for each completion; by default as many as in one post"},
      {"-I,--inline_size", "BYTES", "Send messages up to this size inline"},
      {"-o,--outs", "N", "Reads outstanding on each QP; by default all that the adapters allow"},
      {"--use-srq", "", "Receive through one shared queue"},
      {"-e,--events", "", "Sleep until completions come, instead of polling"},
      {"--check", "", "Give every message a pattern, and compare it on arrival; this is slow"}};
}

void apply_tuning_options(const Arguments& arguments, perf::Trial& trial) {
  traffic::FlowSpec& flow = trial.flow;
  flow.transport = transport_from(arguments);
  flow.shared_receive_queue = arguments.has("--use-srq");
  flow.events = arguments.has("--events");
  flow.checked = arguments.has("--check");
  trial.both_ways = arguments.has("--bidirectional");
  // Each checked message needs memory of its own.
  if (flow.checked) flow.depth = flow.receive_depth = 15;
  take_number(arguments, "--qp", 1, traffic::kMostQueuePairs, flow.queue_pairs);
  take_number(arguments, "--rx-depth", 1, traffic::kDeepestQueue, flow.receive_depth);
  take_number(arguments, "--inline_size", 0, 1024, flow.inline_size);
  take_number(arguments, "--outs", 1, 128, flow.reads_in_flight);
  if (!trial.test.latency) {
    take_number(arguments, "--tx-depth", 1, traffic::kDeepestQueue, flow.depth);
    take_number(arguments, "--post_list", 1, traffic::kDeepestQueue, flow.chain);
    take_number(arguments, "--cq-mod", 1, traffic::kDeepestQueue, flow.signal_every);
    flow.signal_every = std::min(flow.signal_every, flow.depth);
  } else if (flow.queue_pairs != 1 || trial.both_ways) {
    throw Error("latency is measured one way at a time, on one QP", "leave out -q and -b");
  } else if (flow.events && flow.operation == traffic::Operation::write && !flow.checked) {
    throw Error("write-lat cannot wait for events, because a write raises no event at its target",
                "leave out -e");
  }
  traffic::check_flow(flow);
}

perf::Session serve_perf(const Arguments& arguments,
                         const std::function<void(const perf::Session&, const perf::Trial&,
                                                  const perf::Result&)>& measured) {
  const perf::Meeting meeting = meeting_from(arguments);
  const auto limit = size_from(arguments, "--max-memory", 1 << 20, std::uint64_t{1} << 40).value();
  const auto listening = [&] {
    log(fmt::format("waiting for a client on TCP port {}", meeting.port));
  };
  return perf::serve(meeting, limit, {listening, measured});
}

void require_results_of(const std::vector<perf::Trial>& trials, const perf::Session& served,
                        Report& report) {
  for (const perf::Test test : perf::kTests) {
    const auto is_its = [&](const perf::Result& result) { return result.conditions.test == test; };
    const bool is_wanted = std::ranges::count(trials, test, &perf::Trial::test) != 0;
    if (!is_wanted || std::ranges::any_of(served.results, is_its)) continue;
    report.not_checked.push_back(
        {to_string(test), "the client was stopped early, or ran another command"});
    report.complete = false;
  }
}

int unanswered_on_fault(const std::function<int()>& command) {
  try {
    return command();
  } catch (const traffic::Fault& fault) {
    log(fault.what());
    return Report{.complete = false}.exit_status();
  }
}

}  // namespace ibwarden::cli
