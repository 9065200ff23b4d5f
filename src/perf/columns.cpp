#include "ibwarden/perf/columns.hpp"

#include <algorithm>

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

// "RDMA_Write Bidirectional BW Test".
std::string title_of(const Trial& trial) {
  constexpr std::array kTitles = {"Send", "RDMA_Write", "RDMA_Read"};
  return fmt::format("{} {}{} Test", kTitles.at(number(trial.flow.operation)),
                     trial.both_ways ? "Bidirectional " : "",
                     trial.test.latency ? "Latency" : "BW");
}

text::Json::Object figures_as_json(const Result& result, bool gigabits) {
  const std::uint32_t size = result.conditions.size;
  const Latency& time = result.latency;
  if (result.conditions.test.latency) {
    return {{"MsgSize", size},
            {"n_iterations", result.iterations},
            {"t_min", time.min},
            {"t_max", time.max},
            {"t_typical", time.typical},
            {"t_avg", time.average},
            {"t_stdev", time.deviation},
            {"percentile_99", time.p99},
            {"percentile_99.9", time.p99_9},
            {"tps_average", result.messages_per_second}};
  }
  return {{"MsgSize", size},
          {"n_iterations", result.iterations},
          {"BW_peak", bandwidth_in(result.peak_messages_per_second * size, gigabits)},
          {"BW_average", bandwidth_in(result.bytes_per_second(), gigabits)},
          {"MsgRate", result.messages_per_second / 1e6}};
}

}  // namespace

double bandwidth_in(double bytes_per_second, bool gigabits) {
  return gigabits ? bytes_per_second * 8 / 1e9 : bytes_per_second / (1 << 20);
}

std::string closing_rule() { return std::string(87, '-') + "\n"; }

std::string heading(const Session& session, const Trial& trial, const Result& first,
                    bool gigabits) {
  const traffic::FlowSpec& flow = trial.flow;
  std::string lines = closing_rule();
  lines += fmt::format("{:20}{}\n", "", title_of(trial));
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

std::string each_direction(const Trial& trial, const Result& result, bool is_server,
                           bool gigabits) {
  if (!result.from_client || !result.from_server) return "";
  const auto table = [&](std::string_view whose, const Direction& direction) {
    Result one_way = result;
    one_way.messages_per_second = direction.messages_per_second;
    one_way.peak_messages_per_second = direction.peak_messages_per_second;
    return fmt::format("{0}\n {1} results: \n{0}{2}{3}", closing_rule(), whose,
                       column_names(trial, gigabits), row(trial, one_way, gigabits));
  };
  return table("Local", is_server ? *result.from_server : *result.from_client) +
         table("Remote", is_server ? *result.from_client : *result.from_server);
}

text::Json perftest_json(const Session& session, const Trial& trial, const Result& result,
                         bool is_server, bool gigabits) {
  const traffic::PortInfo& port = (is_server ? session.server : session.client).port;
  std::string title = title_of(trial);
  std::ranges::replace(title, ' ', '_');
  const text::Json::Object about = {{"test", title},
                                    {"Device", port.device},
                                    {"Number_of_qps", trial.flow.queue_pairs},
                                    {"Connection_type", to_string(trial.flow.transport)},
                                    {"TX_depth", trial.flow.depth},
                                    {"Mtu", result.mtu},
                                    {"Link_type", port.ethernet ? "Ethernet" : "IB"}};
  return text::Json::Object{{"test_info", about}, {"results", figures_as_json(result, gigabits)}};
}

}  // namespace ibwarden::perf
