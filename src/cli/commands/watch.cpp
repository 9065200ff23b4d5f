#include <filesystem>

#include "commands.hpp"
#include "counter_reading.hpp"
#include "ibwarden/monitor/path_rota.hpp"
#include "ibwarden/monitor/watched_port.hpp"
#include "ibwarden/monitor/watcher.hpp"
#include "ibwarden/os/signals.hpp"
#include "ibwarden/qos/drift.hpp"
#include "ibwarden/rollout/policy_file_check.hpp"
#include "ibwarden/sweep/health_rota.hpp"
#include "qos_subject.hpp"
#include "reporting.hpp"
#include "source.hpp"
#include "waiver_option.hpp"

namespace ibwarden::cli {
namespace {

monitor::Span span_of_at_least(const Arguments& arguments, std::string_view key,
                               monitor::Span least) {
  constexpr std::chrono::days kLongest{36'500};
  return std::chrono::floor<monitor::Span>(*arguments.duration(key, {least, kLongest}));
}

monitor::WatchOptions watch_options(const Arguments& arguments) {
  using namespace std::chrono_literals;
  const std::string ports = *arguments.text("--port-metrics");
  monitor::WatchOptions options{.interval = span_of_at_least(arguments, "--interval", 1ms),
                                .lookback = span_of_at_least(arguments, "--lookback", 1ms),
                                .forget_after = span_of_at_least(arguments, "--forget-after", 0ms),
                                .qos_every = *arguments.number("--qos-every", 1, 1'000'000),
                                .port_metrics = ports == "all"    ? monitor::PortMetrics::all
                                                : ports == "main" ? monitor::PortMetrics::main
                                                                  : monitor::PortMetrics::none,
                                .version = IBWARDEN_VERSION,
                                .command = arguments.command_line};
  for (const std::string& each : arguments.all("--threshold")) {
    audit::set_threshold(options.thresholds, each);
  }
  return options;
}

// The user's files, which may be edited while watch runs.
class WatchedFiles {
 public:
  explicit WatchedFiles(const Arguments& arguments) : arguments_(arguments) {
    if (arguments.has("--policy") && arguments.has("--opensm-conf")) {
      throw Error("--policy and --opensm-conf both say what QoS should be",
                  "give only one of them; with --policy, the site's opensm.conf goes in --base");
    }
    if (arguments.has("--base") && !arguments.has("--policy")) {
      throw Error("--base can be used only with --policy",
                  "add --policy, or give the file as --opensm-conf");
    }
    for (const char* key :
         {"--waivers", "--policy", "--base", "--opensm-conf", "--node-name-map"}) {
      const auto file = arguments.text(key);
      std::error_code unreadable;  // read() says why
      if (!file || (*file != "-" && !std::filesystem::is_other(*file, unreadable))) continue;
      throw Error(
          {*file},
          "a pipe or device can be read only once, but watch reads this file before each sweep",
          "give a plain file");
    }
    read();
  }

  // Throws Error if a file cannot be read. That file's previous content then stays in use.
  void read() {
    waivers = load_waivers(arguments_);
    if (const auto conf = arguments_.text("--opensm-conf")) {
      intent = [config = qos::opensm::read_config(*conf, site_file_overrides(arguments_))](
                   const Snapshot&) { return qos::drift::intent_of(config); };
    } else if (const auto file = arguments_.text("--policy")) {
      intent = [policy = qos::read_policy(*file), base = base_files(arguments_)](
                   const Snapshot& seen) { return qos::drift::intent_of(policy, base, seen); };
    }
    Snapshot nothing;
    apply_names(arguments_, nothing);
  }

  // A map that has gone bad must neither stop the sweeps, nor rename every node.
  void name_nodes(Snapshot& snapshot) {
    Fabric& fabric = snapshot.fabric;
    try {
      apply_names(arguments_, snapshot);
      for (const Node& node : fabric.nodes()) aliases_[node.guid] = node.alias;
    } catch (const Error&) {
      for (const NodeId id : fabric.ids()) fabric.node(id).alias = aliases_[fabric.node(id).guid];
    }
  }

  std::vector<audit::Waiver> waivers;
  std::function<qos::drift::Intent(const Snapshot&)> intent;  // empty without QoS to check

 private:
  const Arguments& arguments_;
  std::unordered_map<Guid, std::string> aliases_;
};

monitor::WatchControls watch_controls(WatchedFiles& files, monitor::WatchedPort& port,
                                      monitor::PathRota& rota) {
  const rollout::QueryPlan queries = [&](const Snapshot& seen) {
    try {
      return rota.next(files.intent(seen), seen);
    } catch (const Error&) {
      return std::vector<PathQuery>();  // the check reports it, and the sweep is still good
    }
  };
  monitor::WatchControls controls{
      .sweep =
          [&, queries](bool with_qos) {
            Snapshot snapshot = port.sweep(with_qos ? queries : nullptr);
            files.name_nodes(snapshot);
            return snapshot;
          },
      .reload = [&] { files.read(); },
      .waive = [&](Report& report,
                   const Fabric& fabric) { audit::apply_waivers(report, fabric, files.waivers); },
      .say = log};
  if (files.intent) {
    controls.check_qos = [&](const Snapshot& seen) {
      qos::drift::Intent intent = files.intent(seen);
      if (const auto master = rollout::find_local_master(seen)) {
        intent.masters_files = rollout::config_of(*master);
      }
      return rota.check(intent, seen);
    };
  }
  return controls;
}

int run_watch(const Arguments& arguments) {
  const monitor::WatchOptions options = watch_options(arguments);
  const monitor::Span keep = span_of_at_least(arguments, "--keep", std::chrono::days(1));
  const auto cycles = arguments.number("--cycles", 1, UINT32_MAX);
  WatchedFiles files(arguments);

  sweep::SweepRequest request =
      with_live_options(arguments, {.counters = true,
                                    .managers = true,
                                    .fec_counters = !arguments.has("--no-fec"),
                                    .firmware = true,
                                    .link_health = health_request(arguments)});
  if (auto& health = request.link_health) {
    health->rota = std::make_shared<sweep::HealthRota>(
        health->queries_per_second, options.interval / 3, cycles.value_or(UINT64_MAX));
  }
  monitor::WatchedPort port(open_transport(arguments), request, key_renewal(arguments));
  std::unique_ptr<monitor::HistoryWriter> history;
  if (const auto file = arguments.text("--history")) {
    history = std::make_unique<monitor::HistoryWriter>(
        *file, monitor::HistoryOptions{options.interval, keep});
  }
  monitor::PathRota rota;
  monitor::Watcher watcher(options, watch_controls(files, port, rota), std::move(history));
  std::optional<monitor::HttpServer> server;
  if (const std::string address = *arguments.text("--listen"); address != "off") {
    server.emplace(address, [&](const std::string& path) { return watcher.answer(path); });
    log(fmt::format(
        "serving http://{}/{}", to_string(server->address()),
        server->address().is_loopback() ? "" : " to all who can reach it, without a password"));
  }
  try {
    watcher.run(cycles);
  } catch (const os::Interrupted&) {
    if (cycles) throw;
    return 0;  // the usual way to stop a service
  }
  return watcher.exit_status();
}

}  // namespace

Command watch_command() {
  return {
      .name = "watch",
      .summary = "Sweep on an interval, serve metrics and the report, and keep a history",
      .description =
          "Audits the fabric again and again, and serves the latest result over HTTP: the report "
          "at / and /report.json, Prometheus's metrics at /metrics, and a health check at "
          "/healthz. A request never causes a sweep. Watch only reads from the fabric, and never "
          "clears a counter.\n\n"
          "When a sweep fails or is overdue, /healthz gives 503, the report says that it is stale, "
          "and the fabric's metrics are left out. Watch goes on until it is stopped, and then "
          "exits with 0. The policy, the waivers, the node-name map and --m-key-file are read "
          "again before each sweep.\n\n"
          "With --link-health, each sweep spends a third of the interval reading bit error rates, "
          "and takes the ports in turn. With --history it records errors, traffic and changes, for "
          "'ibwarden history'.",
      .examples =
          {"ibwarden watch",
           "ibwarden watch --interval 1m --history /var/lib/ibwarden/history.db --policy site.yaml",
           "ibwarden watch --listen 0.0.0.0:9685 --port-metrics main"},
      .options = combined(
          {{{"--listen", "HOST:PORT",
             "The address to serve HTTP on, or 'off'; port 0 chooses a free port",
             "127.0.0.1:9685"},
            {"--interval", "TIME", "The time from the start of one sweep to the start of the next",
             "30s"},
            {"--cycles", "N", "Stop after N sweeps, and exit with the last report's status"},
            {"--history", "FILE", "Record in this SQLite file, which is created if it is missing"},
            {"--keep", "TIME", "Delete records that are older than this from the history", "400d"},
            {"--lookback", "TIME",
             "Judge counters by their increase over at least this time, and at most twice it",
             "15m"},
            {"--forget-after", "TIME", "Stop reporting a link that has been down for this long",
             "1d"},
            {"--port-metrics",
             "WHICH",
             "Which counters of each port to serve",
             "all",
             {"all", "main", "none"}},
            {.names = "--threshold",
             .value = "NAME=VALUE",
             .help = "Set a threshold, as for audit",
             .repeatable = true},
            {"--no-fec", "",
             "Do not read FEC counters, which saves two requests to each port that has them"},
            waiver_option(),
            {"--policy", "POLICY", "Check QoS against this policy too"},
            {"--base", "OPENSM_CONF", "The opensm.conf that the policy was merged into"},
            {"--opensm-conf", "FILE", "Check QoS against a site's opensm.conf instead"},
            {"--qos-every", "N",
             "Check QoS in every Nth sweep, and soon after a failover or a link coming up", "10"}},
           link_health_options(),
           site_file_options(),
           live_options()}),
      .run = run_watch};
}

}  // namespace ibwarden::cli
