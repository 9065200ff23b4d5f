#include "shared_keys.hpp"

#include <algorithm>
#include <limits>

#include "ibwarden/qos/failover.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::sm {
namespace {

// "key=default". A key that names a file ends in '@'.
constexpr std::array<std::pair<Topic, std::string_view>, 7> kKeysByTopic = {
    {{Topic::qos,
      "qos=FALSE max_op_vls=5 sm_sl=0 packet_life_time=18 subnet_timeout=18 vl_stall_count=7 "
      "leaf_vl_stall_count=7 head_of_queue_lifetime=18 leaf_head_of_queue_lifetime=16 "
      "congestion_control=FALSE qos_policy_file@=/etc/opensm/qos-policy.conf "
      "enhanced_qos_policy_file@= congestion_control_policy_file@= device_configuration_file@= "
      "max_op_vls_ca=0 max_op_vls_sw=0 max_op_vls_rtr=0 qos_sw2sw_sl2vl= qos_sw2sw_vlarb_high= "
      "qos_sw2sw_vlarb_low= qos_sw2sw_high_limit=-1 qos_config_vl_enabled=FALSE "
      "mlnx_congestion_control=0 override_create_mcg_sl=255"},
     {Topic::partitions,
      "no_partition_enforcement=FALSE part_enforce=both allow_both_pkeys=FALSE "
      "keep_pkey_indexes=TRUE disable_multicast=FALSE consolidate_ipv6_snm_req=FALSE "
      "partition_config_file@=/etc/opensm/partitions.conf"},
     {Topic::routing,
      "routing_engine=minhop connect_roots=FALSE port_profile_switch_nodes=FALSE "
      "avoid_throttled_links=FALSE quasi_ftree_indexing=FALSE max_reverse_hops=0 "
      "do_mesh_analysis=FALSE lash_start_vl=0 nue_max_num_vls=1 nue_include_switches=FALSE "
      "port_shifting=FALSE scatter_ports=0 guid_routing_order_no_scatter=FALSE root_guid_file@= "
      "cn_guid_file@= io_guid_file@= ids_guid_file@= guid_routing_order_file@= hop_weights_file@= "
      "port_prof_ignore_file@= port_search_ordering_file@= dimn_ports_file@= lfts_file@= "
      "lid_matrix_dump_file@= torus_config@=/etc/opensm/torus-2QoS.conf "
      "prefix_routes_file@=/etc/opensm/prefix-routes.conf"},
     {Topic::keys,
      "m_key=0 sm_key=1 sa_key=1 cc_key=0 m_key_protection_level=0 m_key_lease_period=0 "
      "m_key_lookup=TRUE"},
     {Topic::lids,
      "lmc=0 lmc_esp0=FALSE reassign_lids=FALSE honor_guid2lid_file=FALSE "
      "subnet_prefix=0xfe80000000000000 sm_assigned_guid=0"},
     {Topic::links,
      "force_link_speed=15 force_link_speed_ext=31 force_link_width=255 fdr10=1 "
      "local_phy_errors_threshold=8 overrun_errors_threshold=8"},
     {Topic::sweeps, "sweep_interval=10 sweep_on_trap=TRUE sm_inactive=FALSE"}}};

// Families of keys, by how they start. Most are of NVIDIA's OpenSM, whose defaults are not known.
constexpr std::array<std::pair<Topic, std::string_view>, 4> kFamiliesByTopic = {
    {{Topic::qos, "cc_sw_ cc_ca_ cc_cct qos_sw2sw_ enhanced_qos_ enable_vl_packing"},
     {Topic::routing, "ar_ adv_routing_ dfp_ hbf_ shield_ updn_ pqft_ routing_flags"},
     {Topic::keys, "m_key_ cc_key_ vs_key_ n2n_key_ key_mgr_ periodic_key_ allowed_sm_guids"},
     {Topic::links, "force_link_ max_neighbor_mtu"}}};

constexpr std::string_view kEachHostsOwn =
    "guid sm_priority master_sm_priority sminfo_polling_timeout polling_retry_number daemon "
    "console log_ force_log_flush accum_log_file per_module_logging_file syslog_ dump_files_dir "
    "event_ perfmgr node_name_map_name sa_db_ plugin_";

bool starts_with_any(std::string_view key, std::string_view starts) {
  return std::ranges::any_of(text::split(starts, ' '),
                             [&](std::string_view start) { return key.starts_with(start); });
}

std::string spelled_number(std::uint64_t value) {
  return value > 0xffff ? fmt::format("{:#x}", value) : std::to_string(value);
}

}  // namespace

const std::vector<SharedKey>& shared_keys() {
  static const std::vector<SharedKey> keys = [] {
    std::vector<SharedKey> all;
    for (const auto& [topic, words] : kKeysByTopic) {
      for (const std::string_view word : text::split(words, ' ')) {
        all.push_back({std::string(word.substr(0, word.find_first_of("@="))), topic,
                       std::string(word.substr(word.find('=') + 1)),
                       word.find('@') != std::string_view::npos});
      }
    }
    return all;
  }();
  return keys;
}

std::optional<Topic> topic_of_other_key(std::string_view key) {
  for (const auto& [topic, starts] : kFamiliesByTopic) {
    if (starts_with_any(key, starts)) return topic;
  }
  if (!qos::opensm::is_known_key(key) || qos::opensm::is_table_key(key) ||
      starts_with_any(key, kEachHostsOwn)) {
    return std::nullopt;
  }
  return Topic::other;
}

bool is_secret(std::string_view key) { return key.ends_with("_key") || key == "key_mgr_seed"; }

std::string value_in(const qos::opensm::Options& options, const SharedKey& key) {
  // The defaults of these two keys differ between upstream's OpenSM and NVIDIA's.
  if (key.key == options.qos.key) return options.qos.value ? "TRUE" : "FALSE";
  if (key.key == options.max_op_vls.key) return std::to_string(options.max_op_vls.value);
  const qos::opensm::OptionLine* line = options.find(key.key);
  if (line == nullptr || line->value == "(null)" || line->value == key.usual) return key.usual;
  if (key.usual == "TRUE" || key.usual == "FALSE") return line->value == "TRUE" ? "TRUE" : "FALSE";
  const auto value = qos::number_in(options, key.key, std::numeric_limits<std::uint64_t>::max());
  if (value) return spelled_number(*value);
  // OpenSM ignores what is not a number where it wants one.
  const bool wants_number = !key.usual.empty() && key.usual[0] >= '0' && key.usual[0] <= '9';
  return wants_number ? key.usual : line->value;
}

}  // namespace ibwarden::sm
