#include "counter_reading.hpp"

#include <algorithm>

#include "ibwarden/audit/activity.hpp"
#include "ibwarden/formats/files.hpp"
#include "ibwarden/os/signals.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "reporting.hpp"
#include "source.hpp"

namespace ibwarden::cli {
namespace {

std::vector<PortRef> every_cable_end(const Snapshot& snapshot) {
  std::vector<PortRef> ends;
  for (const Link& link : snapshot.fabric.links()) ends.insert(ends.end(), {link.a, link.b});
  return ends;
}

Snapshot take_first_sample(const Arguments& arguments) {
  using namespace std::chrono_literals;
  for (const char* other : {"--from", "--baseline"}) {
    if (!arguments.has(other)) continue;
    throw Error(
        fmt::format("--sample reads the live fabric twice, so it cannot be used with {}", other),
        "to compare two files, give --from NEW --baseline OLD");
  }
  const std::chrono::nanoseconds period = arguments.duration("--sample").value();
  if (period < 100ms || period > 24h) throw arguments.invalid("--sample", "from 100ms to 24h");
  const auto started = os::Clock::now();
  Snapshot first = sweep_fabric(arguments, {.counters = true,
                                            .fec_counters = true,
                                            .lane_counters = true,
                                            .firmware = true,
                                            .link_health = health_request(arguments)});
  log("read the counters; reading them again after " + text::format_duration(period));
  os::sleep_for(std::max(period - (os::Clock::now() - started), 0ns));
  return first;
}

}  // namespace

Options counter_options() {
  static const std::string threshold_help =
      "Change the limit at which a reading becomes a warning.\nThe defaults are:\n" +
      text::join(audit::describe_thresholds(), ";\n");
  const Options own = {
      {"--sample", "TIME", "Read the counters twice, TIME apart, and judge their rates"},
      {"--baseline", "SNAPSHOT",
       "Compare with a snapshot that 'audit -o' saved earlier: what has changed, and what was "
       "fixed"},
      {.names = "--threshold", .value = "NAME=VALUE", .help = threshold_help, .repeatable = true},
      {"--cables", "",
       "Read the module data and optical power of every cable, not only of the suspect cables"}};
  return combined({own, link_health_options()});
}

Options link_health_options() {
  return {{"--link-health", "",
           "Read NVIDIA ports' bit error rates, temperatures and reasons for drops; not yet tried "
           "on hardware"},
          {"--register-rate", "N",
           "With --link-health: send at most N queries a second; each port needs four", "500"}};
}

std::optional<sweep::HealthRequest> health_request(const Arguments& arguments) {
  const auto rate = static_cast<unsigned>(*arguments.number("--register-rate", 1, 10'000));
  if (!arguments.has("--link-health")) return std::nullopt;
  return sweep::HealthRequest{.queries_per_second = rate};
}

audit::Thresholds thresholds_from(const Arguments& arguments) {
  return audit::thresholds_with(arguments.all("--threshold"));
}

std::optional<Snapshot> take_baseline(const Arguments& arguments) {
  if (arguments.has("--sample")) return take_first_sample(arguments);
  const auto file = arguments.text("--baseline");
  if (!file) return std::nullopt;
  Snapshot baseline = formats::read_snapshot(*file);
  apply_names(arguments, baseline);
  return baseline;
}

void request_details(const Arguments& arguments, const audit::Options& options,
                     sweep::SweepRequest& request) {
  request.firmware = true;
  request.link_health = health_request(arguments);
  // FEC and lane counters mean little without a second reading. A saved snapshot may get one later.
  request.fec_counters = request.lane_counters =
      options.baseline != nullptr || arguments.has("--output");
  const auto counts_by_sl = [](const auto& entry) {
    return entry.second.transmit_data_by_sl.has_value();
  };
  // The tables say which VL carries each SL's data.
  if (options.baseline != nullptr && std::ranges::any_of(options.baseline->lanes, counts_by_sl)) {
    request.qos = std::max(request.qos, sweep::QosDepth::diagonal);
  }
  request.choose_cables = [&options, all = arguments.has("--cables")](const Snapshot& so_far) {
    return all ? every_cable_end(so_far) : audit::suspect_cables(so_far, options);
  };
}

}  // namespace ibwarden::cli
