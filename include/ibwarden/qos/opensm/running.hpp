#pragma once

#include <map>
#include <optional>
#include <string>

#include "ibwarden/fabric/snapshot.hpp"
#include "ibwarden/qos/opensm/config.hpp"

// What the fabric shows of the settings that its master runs with. A file cannot tell for a key
// that it omits: NVIDIA's defaults are not upstream's, and a deleted key keeps its running value.
namespace ibwarden::qos::opensm {

// By the keys of opensm.conf, and spelled as there, with numbers in decimal. Each value is that of
// most ports. A key that the snapshot cannot show is left out. Where ports run all the lanes that
// they offer, max_op_vls is 5.
std::map<std::string, std::string> values_in_force(const Snapshot& snapshot);

// The max_op_vls that explains the lanes of most active ports, given the options' max_op_vls_*.
// Nothing if no port tells.
std::optional<std::uint8_t> running_lane_code(const Options& options, const Fabric& fabric);

// Gives `max_op_vls` and `qos`, where the options omit them, the values that the snapshot shows.
// If the snapshot does not show a value and the file is for NVIDIA's OpenSM, NVIDIA's default is
// used. `snapshot` may be null. A value that was filled in before is kept.
void fill_in_omitted_keys(Options& options, const Snapshot* snapshot);
void fill_in_omitted_keys(Config& config, const Snapshot* snapshot);

}  // namespace ibwarden::qos::opensm
