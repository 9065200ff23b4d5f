#include "ibwarden/perf/columns.hpp"

#include "ibwarden/text/strings.hpp"

namespace ibwarden::perf {
namespace {

std::string describe_side(std::string_view role, const Side& side) {
  const traffic::PortInfo& port = side.port;
  return text::printable(fmt::format(
             " {:<16}: {:.64} {:.64} port {}, {}", role, side.host, port.device, port.port,
             port.gid_index
                 ? fmt::format("GID {} (index {})", traffic::to_string(port.gid), *port.gid_index)
                 : fmt::format("LID {}", port.lid))) +
         "\n";
}

std::string column_names(const Trial& trial, bool gigabits) {
  if (!trial.test.latency) {
    return fmt::format(
        " #bytes     #iterations    BW peak[{0}]    BW average[{0}]   MsgRate[Mpps]\n",
        gigabits ? "Gb/sec" : "MB/sec");
  }
  if (trial.extent.duration.count() != 0)
    return " #bytes        #iterations       t_avg[usec]    tps average\n";
  return " #bytes #iterations    t_min[usec]    t_max[usec]  t_typical[usec]    t_avg[usec]    "
         "t_stdev[usec]   99% percentile[usec]   99.9% percentile[usec]\n";
}

}  // namespace

double bandwidth_in(double bytes_per_second, bool gigabits) {
  return gigabits ? bytes_per_second * 8 / 1e9 : bytes_per_second / (1 << 20);
}

std::string closing_rule() { return std::string(87, '-') + "\n"; }

std::string heading(const Session& session, const Trial& trial, const Result& first,
                    bool gigabits) {
  constexpr std::array kTitles = {"Send", "RDMA_Write", "RDMA_Read"};
  const traffic::FlowSpec& flow = trial.flow;
  std::string lines = closing_rule();
  lines +=
      fmt::format("{:20}{} {}{} Test\n", "", kTitles.at(number(flow.operation)),
                  trial.both_ways ? "Bidirectional " : "", trial.test.latency ? "Latency" : "BW");
  const auto setting = [&](std::string_view name, const auto& value) {
    lines += fmt::format(" {:<16}: {}\n", name, value);
  };
  setting("Connection type", to_string(flow.transport));
  setting("Number of qps", flow.queue_pairs);
  if (!trial.test.latency) setting("TX depth", flow.depth);
  setting("Mtu", fmt::format("{}[B]", first.mtu));
  setting("Link type", session.client.port.ethernet ? "Ethernet" : "IB");
  if (flow.sl != ServiceLevel{}) setting("SL", number(flow.sl));
  if (flow.checked) setting("Payloads", "checked");
  lines += describe_side("Client", session.client) + describe_side("Server", session.server);
  return lines + closing_rule() + column_names(trial, gigabits);
}

std::string row(const Trial& trial, const Result& result, bool gigabits) {
  const std::uint32_t size = result.conditions.size;
  const Latency& time = result.latency;
  if (!trial.test.latency) {
    return fmt::format(" {:<10} {:<16} {:<18.2f} {:<18.2f} {:.6f}\n", size, result.iterations,
                       bandwidth_in(result.peak_messages_per_second * size, gigabits),
                       bandwidth_in(result.bytes_per_second(), gigabits),
                       result.messages_per_second / 1e6);
  }
  if (trial.extent.duration.count() != 0) {
    return fmt::format(" {:<13} {:<17} {:<14.2f} {:.2f}\n", size, result.iterations, time.average,
                       result.messages_per_second);
  }
  return fmt::format(
      " {:<7} {:<13} {:<14.2f} {:<12.2f} {:<18.2f} {:<14.2f} {:<15.2f} {:<22.2f} {:.2f}\n", size,
      result.iterations, time.min, time.max, time.typical, time.average, time.deviation, time.p99,
      time.p99_9);
}

}  // namespace ibwarden::perf
