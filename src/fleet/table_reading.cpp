#include "table_reading.hpp"

#include <algorithm>

#include "ibwarden/os/signals.hpp"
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

void read_tables(const rounds::Map& map, const Snapshot& snapshot, const verify::Record& promised,
                 Record& record) {
  bool has_samples = false;
  for (PortId port = 0; port < record.entries.size(); ++port) {
    os::throw_if_interrupted();
    const Inputs inputs = inputs_of(snapshot, map.ref(port));
    Entry& entry = record.entries[port];
    read_port(snapshot, promised, map.ref(port), inputs, entry);
    has_samples |= inputs.are_a_sample && entry.standing != Standing::outside;
  }
  if (!has_samples) return;
  record.ending.not_checked.push_back(
      {"the SL-to-VL tables of most inputs",
       "the snapshot has only one of each output; leave out --from to read them all"});
}

}  // namespace ibwarden::fleet
