#include "fleet_reading.hpp"

#include "ibwarden/fabric/counterparts.hpp"
#include "ibwarden/fabric/select.hpp"
#include "ibwarden/formats/files.hpp"
#include "reporting.hpp"
#include "source.hpp"

namespace ibwarden::cli {

FleetFabric::FleetFabric(const Arguments& arguments, std::string list, fleet::Purpose purpose)
    : arguments_(arguments), list_(std::move(list)) {
  const bool needs_subnet =
      arguments.has("--simulate") || arguments.has("--changed-since") || arguments.has("--from");
  if (arguments.text("--routing") == "none") {
    if (!needs_subnet) return;
    throw Error("--routing none reads no subnet, which --from, --simulate and --changed-since need",
                "leave it out");
  }
  if (const auto file = arguments.text("--from")) {
    apply_names(arguments, snapshot_.emplace(formats::read_snapshot(*file)));
    if (arguments.has("--yes") && !arguments.has("--simulate")) reach_live_subnet(purpose);
    return;
  }
  try {
    transport_ = open_transport(arguments);
  } catch (const Error& error) {
    if (needs_subnet || arguments.has("--Ca") || list_ == "all") throw;
    log("no subnet can be read from here, so the test knows only the hosts' own links, and no "
        "links between switches: " +
        error.problems().front().cause);
    return;
  }
  read_live(purpose);
}

void FleetFabric::read_live(fleet::Purpose purpose) {
  const bool simulates = arguments_.has("--simulate");
  sweep::SweepRequest request = with_keys(arguments_, {.forwarding = true, .managers = !simulates});
  if (purpose == fleet::Purpose::scan) {
    request.qos = simulates ? sweep::QosDepth::diagonal : sweep::QosDepth::none;
  } else if (simulates || arguments_.has("--yes") || arguments_.has("--changed-since")) {
    request.qos = sweep::QosDepth::full;
  }
  sweep::Inquiry inquiry(*transport_, request, sweep_through(*transport_, arguments_, request));
  inquiry.read_partitions(Resolver(inquiry.snapshot().fabric).host_ports(list_).ports);
  snapshot_ = std::move(inquiry).finish();
  live_ = {.origin = snapshot_->origin, .fabric = snapshot_->fabric};
}

fleet::Site FleetFabric::site() const {
  if (!snapshot_) return fleet::site_without_subnet(list_);
  fleet::Site site = fleet::site_in(
      *snapshot_, list_,
      arguments_.has("--simulate") ? fleet::Traffic::simulated : fleet::Traffic::real);
  if (tables_are_stored_) {
    site.not_checked.push_back(
        {"the tables that the ports hold now",
         "the subnet cannot be read from here, so the tables come from the snapshot taken at " +
             snapshot_->origin.taken_at});
  }
  return site;
}

// A run judges the tables that the ports hold now, and goes by what the switches say now.
void FleetFabric::reach_live_subnet(fleet::Purpose purpose) {
  Snapshot& stored = snapshot_.value();
  tables_are_stored_ = purpose == fleet::Purpose::proof && stored.qos;
  try {
    transport_ = open_transport(arguments_);
  } catch (const Error&) {
    return;  // the report says what that leaves unknown
  }
  const auto depth =
      purpose == fleet::Purpose::proof ? sweep::QosDepth::full : sweep::QosDepth::none;
  Snapshot here = sweep_through(*transport_, arguments_, with_keys(arguments_, {.qos = depth}));
  const auto is_known = [&](const Node& node) {
    return node.is_switch() && stored.fabric.find(node.guid);
  };
  if (std::ranges::none_of(here.fabric.nodes(), is_known)) return;
  for (const auto& [node, routing] : here.adaptive) {
    if (const auto same = stored.fabric.find(here.fabric.node(node).guid))
      stored.adaptive[*same] = routing;
  }
  if (here.qos) {
    tables_are_stored_ = false;
    auto& tables = stored.qos.emplace();
    for (auto& [port, held] : *here.qos) {
      const auto same = same_port(port, here.fabric, stored.fabric);
      if (!same) continue;
      tables[*same] = std::move(held);
      stored.fabric.port(*same).settings = here.fabric.port(port).settings;
    }
    // Otherwise a table that was read for only some inputs would count as read.
    for (Gap& gap : here.gaps) {
      gap.port = gap.port ? same_port(*gap.port, here.fabric, stored.fabric) : std::nullopt;
      stored.gaps.push_back(std::move(gap));
    }
  }
  live_ = {.origin = std::move(here.origin), .fabric = std::move(here.fabric)};
}

fleet::ReadSent FleetFabric::counters() {
  if (!live_) return {};
  return [this](const std::vector<PortRef>& ports) { return bytes_sent(ports); };
}

std::vector<std::optional<std::uint64_t>> FleetFabric::bytes_sent(
    const std::vector<PortRef>& ports) {
  const Snapshot& live = live_.value();
  std::vector<std::optional<PortRef>> counterparts;
  std::vector<PortRef> asked;
  for (const PortRef port : ports) {
    const auto& same =
        counterparts.emplace_back(same_port(port, snapshot_.value().fabric, live.fabric));
    if (same) asked.push_back(*same);
  }
  sweep::Inquiry inquiry(*transport_, with_keys(arguments_, {}), live);
  inquiry.read_counters(asked);
  const auto& counters = inquiry.snapshot().counters;
  std::vector<std::optional<std::uint64_t>> bytes;
  for (const auto& port : counterparts) {
    auto& sent = bytes.emplace_back();
    if (!port || !counters || !counters->contains(*port)) continue;
    const PortCounters& read = counters->at(*port);
    const auto words = read.get(Counter::transmit_data);
    if (words && !read.saturated(Counter::transmit_data)) sent = *words * 4;
  }
  return bytes;
}

}  // namespace ibwarden::cli
