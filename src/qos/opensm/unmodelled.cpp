#include "ibwarden/qos/opensm/unmodelled.hpp"

#include <algorithm>

#include "c_reading.hpp"

namespace ibwarden::qos::opensm {
namespace {

struct QosFeature {
  std::string_view key;
  std::string_view off;  // the value with which it does nothing
  std::string_view effect;
  bool changes_tables = false;
};

constexpr std::string_view kTrunkTables = "it sets the tables of links between switches";

// Except for congestion_control, these keys are NVIDIA's. Their effects are as the comments of its
// stock file describe them.
constexpr auto kQosFeatures = std::to_array<QosFeature>({
    {"qos_sw2sw_sl2vl", "(null)", kTrunkTables, true},
    {"qos_sw2sw_vlarb_high", "(null)", kTrunkTables, true},
    {"qos_sw2sw_vlarb_low", "(null)", kTrunkTables, true},
    {"qos_sw2sw_high_limit", "-1", kTrunkTables, true},
    {"qos_sw2sw_max_vls", "0", "it may limit the lanes of links between switches"},
    {"qos_config_vl_enabled", "FALSE", "lanes' weights then come from device_configuration_file",
     true},
    {"device_configuration_file", "(null)", "that file can set lanes' weights for port groups"},
    {"fabric_mode_profile", "none", "the profile changes devices' configuration"},
    {"enable_vl_packing", "FALSE", "it packs each QoS level into one lane from adapter to switch"},
    {"use_optimized_port_mask_slvl", "FALSE", "it writes one SL-to-VL table to many ports at once"},
    {"enhanced_qos_policy_file", "(null)", "its rate limits are not read from the ports"},
    {"congestion_control", "FALSE",
     "congestion control slows senders down, and its settings are not read from the ports"},
    {"mlnx_congestion_control", "0", "it turns congestion control on or off"},
    {"congestion_control_policy_file", "(null)", "that file configures congestion control"},
    {"ar_sl_mask", "0", "it chooses the SLs that are routed adaptively"},
    {"hbf_sl_mask", "0", "it chooses the SLs that are forwarded by hash"},
    {"adaptive_timeout_sl_mask", "0", "it chooses the SLs on which QPs may adapt their timeout"},
    {"pfrn_sl", "0", "it moves switches' pFRN notifications to another SL"},
    {"sharp_enabled", "0", "it turns SHARP, whose traffic shares the links, on or off"},
    {"override_create_mcg_sl", "0xff", "it overrides the SL of multicast groups that hosts create"},
    {"default_mcg_mtu", "0", "it sets the MTU of multicast groups that hosts create"},
    {"default_mcg_rate", "0", "it sets the rate of multicast groups that hosts create"},
    {"rtr_pr_sl", "0", "it sets the SL of paths to other subnets"},
    {"rtr_pr_tclass", "0", "it sets the traffic class of paths to other subnets"},
    {"rtr_pr_mtu", "255", "it sets the MTU of paths to other subnets"},
    {"rtr_pr_rate", "255", "it sets the rate of paths to other subnets"},
    {"max_neighbor_mtu", "0", "it limits the MTU, on which the shares depend"},
    {"max_rate_enum", "63", "it limits the rate that the SA gives a path"},
});

bool is_off(const QosFeature& feature, std::string_view value) {
  if (feature.off == "FALSE") return value != "TRUE";
  if (feature.off == "(null)") return value == "(null)" || value == "null" || value.empty();
  const CNumber written = c_number(value);
  const CNumber off = c_number(feature.off);
  if (off.length == 0) return value == feature.off;
  return written.length == value.size() && written.value == off.value;
}

}  // namespace

std::vector<UnmodelledKey> unmodelled_keys(const Options& options) {
  std::vector<UnmodelledKey> keys;
  for (const QosFeature& feature : kQosFeatures) {
    const OptionLine* line = options.find(feature.key);
    if (line == nullptr || is_off(feature, line->value)) continue;
    keys.push_back({line->key, {options.file, line->line}, feature.effect, feature.changes_tables});
  }
  std::ranges::sort(keys, {}, [](const UnmodelledKey& key) { return key.where.line; });
  return keys;
}

}  // namespace ibwarden::qos::opensm
