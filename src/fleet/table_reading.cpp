#include "table_reading.hpp"

#include <algorithm>

#include "ibwarden/os/signals.hpp"
#include "ibwarden/qos/emit.hpp"
#include "ibwarden/qos/opensm/config.hpp"
#include "ibwarden/qos/opensm/ports.hpp"
#include "ibwarden/verify/conductor.hpp"
#include "ibwarden/verify/tables.hpp"

namespace ibwarden::fleet {
namespace {

// One input for each different SL-to-VL table that hosts' packets can meet.
struct Inputs {
  std::vector<PortNumber> different;
  bool are_a_sample = false;
};

Inputs inputs_of(const Snapshot& snapshot, PortRef output) {
  const Node& node = snapshot.fabric.node(output.node);
  if (!node.is_switch() || !snapshot.qos || !snapshot.qos->contains(output)) {
    return {{kManagementPort}};
  }
  const auto brings_packets = [&](PortNumber input) {
    return input != output.port && node.has_port(input) && node.port(input).peer;
  };
  const std::vector<SlToVlReading>& readings = snapshot.qos->at(output).sl_to_vl;
  Inputs inputs;
  std::vector<SlToVl> seen;
  std::ptrdiff_t read = 0;
  for (const SlToVlReading& reading : readings) {
    if (!brings_packets(reading.input)) continue;
    ++read;
    if (std::ranges::count(seen, reading.lanes) != 0) continue;
    seen.push_back(reading.lanes);
    inputs.different.push_back(reading.input);
  }
  if (read == 0) inputs.different = {readings.empty() ? kManagementPort : readings.front().input};
  const auto is_cabled = [](const Port& port) { return port.peer.has_value(); };
  inputs.are_a_sample = read + 1 < std::ranges::count_if(node.ports, is_cabled);
  return inputs;
}

// `qos emit` may have been run with or without a snapshot, so both high limits are accepted.
class HighLimits {
 public:
  HighLimits(const qos::Policy& policy, const Snapshot& snapshot) : snapshot_(snapshot) {
    for (const Snapshot* known : {&snapshot, static_cast<const Snapshot*>(nullptr)}) {
      options_.push_back(
          qos::opensm::parse_config(qos::draft(policy, {.snapshot = known}).files).options);
    }
  }

  // The limit matters only if the high-priority table has entries.
  std::string flaw_at(PortRef port) const {
    const auto facts = qos::opensm::facts_of(snapshot_.fabric, port);
    if (!facts || !facts->arbitrates || snapshot_.origin.forgets_settings() || !snapshot_.qos ||
        !snapshot_.qos->contains(port) ||
        qos::lanes_of(snapshot_.qos->at(port).high.value_or(ArbitrationTable())).none()) {
      return "";
    }
    const unsigned held = snapshot_.fabric.port(port).settings.value().vl_high_limit;
    unsigned wanted = held;
    for (const qos::opensm::Options& options : options_) {
      wanted = qos::opensm::program(options, *facts).high_limit.value_or(held);
      if (wanted == held) return "";
    }
    return fmt::format("has the high limit {}, and not the policy's {}", held, wanted);
  }

 private:
  const Snapshot& snapshot_;
  std::vector<qos::opensm::Options> options_;
};

void read_port(const Snapshot& snapshot, const verify::Record& promised, PortRef port,
               const Inputs& inputs, Entry& entry) {
  const auto is_here = [&](const Gap& gap) { return gap.port == port; };
  const bool went_unanswered = inputs.are_a_sample && std::ranges::any_of(snapshot.gaps, is_here);
  entry.tables = went_unanswered ? Tables::unread : Tables::right;
  for (const PortNumber input : inputs.different) {
    const auto flaw = verify::flaw_at(promised, snapshot, {port, input});
    if (!flaw) entry.tables = Tables::unread;
    if (!flaw || flaw->empty()) continue;
    entry.tables = Tables::wrong;
    entry.flaw = *flaw + (inputs.different.size() > 1 ? " for some inputs" : "");
    return;
  }
}

}  // namespace

void read_tables(const Field& field, Record& record) {
  const rounds::Map& map = field.map;
  const Snapshot& snapshot = *field.site.snapshot;
  const verify::Record promised = new_record(field.order.experiment, field.promises);
  const HighLimits limits(field.order.experiment.policy, snapshot);
  bool has_samples = false;
  for (PortId port = 0; port < record.entries.size(); ++port) {
    os::throw_if_interrupted();
    const Inputs inputs = inputs_of(snapshot, map.ref(port));
    Entry& entry = record.entries[port];
    read_port(snapshot, promised, map.ref(port), inputs, entry);
    if (entry.tables != Tables::wrong) entry.flaw = limits.flaw_at(map.ref(port));
    if (!entry.flaw.empty()) entry.tables = Tables::wrong;
    has_samples |= inputs.are_a_sample && entry.standing != Standing::outside;
  }
  if (!has_samples) return;
  record.ending.not_checked.push_back({"the SL-to-VL tables for most input ports",
                                       "only one table of each output port was read; if you gave "
                                       "--from, leave it out to read them all"});
}

}  // namespace ibwarden::fleet
