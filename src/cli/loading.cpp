#include "loading.hpp"

#include "launching.hpp"
#include "simulating.hpp"

namespace ibwarden::cli {
namespace {

std::optional<double> link_rate_from(const Arguments& arguments) {
  if (!arguments.has("--link-rate")) return std::nullopt;
  const auto rate = text::parse_bit_rate(*arguments.text("--link-rate"));
  if (rate && *rate >= 1e5 && *rate <= 1e13) return rate;
  throw arguments.invalid("--link-rate", "a rate like 100Gbit, from 100kbit to 10Tbit");
}

std::optional<std::chrono::nanoseconds> time_within(const Arguments& arguments,
                                                    std::string_view key,
                                                    std::chrono::milliseconds least) {
  return arguments.duration(key, {least, std::chrono::minutes(10)});
}

}  // namespace

Options loading_options() {
  return {
      {"--link-rate", "RATE",
       "The rate of the slowest link on the path, such as 100Gbit; by default the adapters' rate"},
      {"--gid-index", "N",
       "Address ports by the GID with this index; by default InfiniBand uses LIDs, and RoCE uses "
       "v2 over IPv4"},
      {"--pkey-index", "N", "The partition, as an index into each port's P_Key table", "0"},
      {"--rdma-cm", "",
       "On RoCE, connect through RDMA-CM, as storage protocols do; iWARP always uses it"},
      {"--wait", "HOW", "How agents wait for completions", "auto", {"auto", "poll", "events"}},
      {"--timeout", "TIME",
       "How long an agent may be silent; it may take three times as long to start", "10s"}};
}

verify::Experiment experiment_from(const Arguments& arguments) {
  require_the_model(arguments);
  verify::Experiment experiment = {.launcher = launcher_from(arguments),
                                   .program = agent_program(arguments),
                                   .version = IBWARDEN_VERSION};
  experiment.patience = time_within(arguments, "--timeout", std::chrono::seconds(3)).value();
  experiment.gid_index = arguments.number("--gid-index", 0, 255);
  experiment.pkey_index = arguments.number("--pkey-index", 0, 65535).value();
  experiment.rdma_cm = arguments.has("--rdma-cm");
  if (const auto wait = arguments.text("--wait"); wait != "auto") {
    experiment.waiting = wait == "poll" ? verify::Waiting::poll : verify::Waiting::events;
  }
  experiment.link_rate = link_rate_from(arguments);
  experiment.window = time_within(arguments, "--window", std::chrono::milliseconds(300));
  return experiment;
}

}  // namespace ibwarden::cli
