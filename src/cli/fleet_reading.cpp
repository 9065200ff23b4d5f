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
    return;
  }
  try {
    transport_ = open_transport(arguments);
  } catch (const Error& error) {
    if (needs_subnet || arguments.has("--Ca") || list_ == "all") throw;
    log("no subnet can be read from here, so only the hosts' own links are told apart: " +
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
  return fleet::site_in(
      *snapshot_, list_,
      arguments_.has("--simulate") ? fleet::Traffic::simulated : fleet::Traffic::real);
}

void FleetFabric::reach_live_subnet() {
  if (live_ || !snapshot_ || std::exchange(has_tried_to_reach_, true)) return;
  try {
    transport_ = open_transport(arguments_);
  } catch (const Error&) {
    return;  // the report says what the counters would have shown
  }
  Snapshot here = sweep_through(*transport_, arguments_, with_keys(arguments_, {}));
  const auto is_known = [&](const Node& node) {
    return node.is_switch() && snapshot_->fabric.find(node.guid);
  };
  if (std::ranges::any_of(here.fabric.nodes(), is_known)) live_ = std::move(here);
}

fleet::ReadSent FleetFabric::counters() {
  reach_live_subnet();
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
