#include "fleet_testing.hpp"

#include <unistd.h>

#include <cstdlib>

#include "fleet_reading.hpp"
#include "ibwarden/formats/files.hpp"
#include "ibwarden/os/files.hpp"
#include "ibwarden/text/strings.hpp"
#include "progress_bar.hpp"
#include "reporting.hpp"
#include "simulating.hpp"

namespace ibwarden::cli {
namespace {

fleet::Routing routing_from(const Arguments& arguments, FleetFabric& fabric) {
  const auto said = arguments.text("--routing");
  if (said == "adaptive") return fleet::Routing::adaptive;
  if (said != "auto" || arguments.has("--simulate") || !arguments.has("--yes") ||
      fabric.snapshot() == nullptr) {
    return fleet::Routing::fixed;
  }
  return fabric.counters() ? fleet::Routing::to_be_confirmed : fleet::Routing::unknown;
}

int run_rounds(const Arguments& arguments, fleet::Campaign campaign, verify::Rig* rig,
               fleet::ReadSent read_sent) {
  const Snapshot* snapshot = campaign.site().snapshot;
  fleet::Record record;
  const auto run = [&](fleet::RecordWriter* writer) {
    ProgressBar bar("testing ports");
    const bool logs = !arguments.has("--simulate") && !os::is_terminal(STDERR_FILENO);
    const auto show = [&, logged = 0U](const fleet::Progress& now) mutable {
      bar.show(now.tests_done, now.tests);
      if (logs && std::exchange(logged, now.round) != now.round)
        log(fmt::format("round {} of {}", now.round, now.rounds));
    };
    record = std::move(campaign).run(rig, {std::move(read_sent), show, writer});
  };
  if (const auto path = arguments.text("--output")) {
    os::replace_file(*path, [&](os::Output& out) {
      fleet::RecordWriter writer(out);
      run(&writer);
    });
  } else {
    run(nullptr);
  }
  return print_report(arguments, judge(record), snapshot);
}

int simulate_fleet(const Arguments& arguments, fleet::Campaign campaign) {
  const fleet::Site& site = campaign.site();
  const auto rig = verify::model_rig(*site.snapshot, site.adapters, hardware_from(arguments),
                                     faults_from(site.snapshot->fabric, arguments));
  return run_rounds(arguments, std::move(campaign), rig.get(), {});
}

std::unique_ptr<verify::Rig> start_rig(const Arguments& arguments, const fleet::Site& site,
                                       const fleet::Order& order) {
  ProgressBar bar("starting agents");
  return verify::start_agents(
      order.experiment,
      {.hosts = site.hosts,
       .fan_out = static_cast<unsigned>(arguments.number("--fan-out", 1, 1024).value()),
       .callback = arguments.text("--callback").value_or(""),
       .on_progress = [&](std::size_t started, std::size_t all) { bar.show(started, all); }},
      log);
}

// A twin's node descriptions hold the real site's host names, so agents would start on real hosts.
void refuse_all_of_a_twin(const Arguments& arguments, const fleet::Site& site) {
  const bool says_how =
      arguments.has("--launcher") || arguments.has("--launcher-option") || arguments.has("--agent");
  if (!site.is_whole_fabric || !site.snapshot->origin.twin || arguments.has("--from") || says_how)
    return;
  throw Error(
      "this fabric is a simulated twin from 'ibwarden lab', and --yes would log in to the real "
      "hosts that have the same names",
      "give --simulate instead");
}

int load_fleet(const Arguments& arguments, FleetFabric& fabric, fleet::Site site,
               const fleet::Order& order) {
  refuse_all_of_a_twin(arguments, site);
  const bool must_be_idle = !arguments.has("--even-if-busy");
  std::unique_ptr<verify::Rig> rig;
  if (site.snapshot == nullptr) {
    rig = start_rig(arguments, site, order);
    take_adapters(site, *rig, order.experiment.link_rate);
  }
  fleet::Campaign campaign(std::move(site), order);
  if (campaign.has_work()) {
    for (const std::string& line : campaign.plan().headlines) log(line);
    if (must_be_idle) campaign.require_idle_links(fabric.counters());
    if (!rig) rig = start_rig(arguments, campaign.site(), order);
    if (must_be_idle) campaign.require_idle_adapters(*rig);
  }
  return run_rounds(arguments, std::move(campaign), rig.get(), fabric.counters());
}

}  // namespace

Options fleet_options() {
  return {
      {.names = "--hosts",
       .value = "LIST",
       .help = "Test every port that these hosts use, such as gpu[01-16] or all; by default the "
               "Slurm job's nodes",
       .repeatable = true},
      {"--changed-since", "SNAPSHOT", "Test only the ports that have changed since this snapshot"},
      {"--at-once", "N", "The most tests in one round; by default as many as share no cable"},
      {"--even-if-busy", "", "Run although the counters show other traffic on the links"},
      {"--routing",
       "HOW",
       "Whether routing is static or adaptive; auto asks the switches, and none skips reading the "
       "subnet, as for RoCE",
       "auto",
       {"auto", "static", "adaptive", "none"}},
      {"--fan-out", "N", "How many hosts ssh may be logging in to at once", "32"},
      {"--callback", "HOST[:PORT]",
       "The address of this host that agents started by srun connect to"}};
}

std::optional<std::string> host_list_from(const Arguments& arguments) {
  if (arguments.has("--hosts")) return text::join(arguments.all("--hosts"), ",");
  const char* allocation = std::getenv("SLURM_JOB_NODELIST");
  return allocation != nullptr && *allocation != '\0' ? std::optional(allocation) : std::nullopt;
}

int test_fleet(const Arguments& arguments, fleet::Order order) {
  const auto list = host_list_from(arguments);
  if (!list)
    throw Error("no hosts are given, and this is no Slurm job",
                "give --hosts LIST, or --hosts all");
  if (std::getenv("SLURM_JOB_ID") != nullptr && !arguments.has("--launcher") &&
      !arguments.has("--launcher-option")) {
    order.experiment.launcher.kind = os::Launcher::Kind::srun;
  }
  order.most_at_once = arguments.number("--at-once", 1, 1'000'000).value_or(SIZE_MAX);
  arguments.number("--fan-out", 1, 1024);
  order.chooses_partitions = !arguments.has("--pkey-index");
  try_output(arguments);
  std::optional<Snapshot> earlier;
  if (const auto file = arguments.text("--changed-since"))
    order.earlier = &earlier.emplace(formats::read_snapshot(*file));
  FleetFabric fabric(arguments, *list, order.purpose);
  order.routing = routing_from(arguments, fabric);
  if (arguments.has("--simulate"))
    return simulate_fleet(arguments, {fabric.site(), std::move(order)});
  if (arguments.has("--yes")) return load_fleet(arguments, fabric, fabric.site(), order);
  return print_report(arguments, fleet::Campaign(fabric.site(), std::move(order)).plan(),
                      fabric.snapshot());
}

}  // namespace ibwarden::cli
