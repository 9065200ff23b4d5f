#include "keys.hpp"

#include <algorithm>
#include <map>

#include "ibwarden/qos/opensm/options.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::qos::opensm {
namespace {

// OpenSM 3.3.23 reads these again on every heavy sweep, as it does the tables.
constexpr std::string_view kRereadKeys =
    "accum_log_file babbling_port_policy cc_ca_cong_setting_ccti_increase "
    "cc_ca_cong_setting_ccti_min cc_ca_cong_setting_ccti_timer cc_ca_cong_setting_control_map "
    "cc_ca_cong_setting_port_control cc_ca_cong_setting_trigger_threshold cc_cct "
    "cc_sw_cong_setting_control_map cc_sw_cong_setting_credit_mask "
    "cc_sw_cong_setting_credit_starvation_return_delay "
    "cc_sw_cong_setting_credit_starvation_threshold cc_sw_cong_setting_marking_rate "
    "cc_sw_cong_setting_packet_size cc_sw_cong_setting_threshold cc_sw_cong_setting_victim_mask "
    "congestion_control connect_roots consolidate_ipv6_snm_req disable_multicast do_mesh_analysis "
    "drop_event_subscriptions enable_quirks exit_on_fatal fdr10 force_heavy_sweep "
    "force_link_speed force_link_speed_ext force_link_width force_log_flush "
    "fsync_high_avail_files head_of_queue_lifetime honor_guid2lid_file ignore_other_sm "
    "ipoib_mcgroup_creation_validation keep_pkey_indexes lash_start_vl "
    "leaf_head_of_queue_lifetime leaf_vl_stall_count local_phy_errors_threshold log_flags "
    "log_max_size log_prefix m_key m_key_lease_period m_key_lookup m_key_protection_level "
    "max_msg_fifo_timeout max_op_vls max_smps_timeout max_wire_smps max_wire_smps2 "
    "mcgroup_join_validation no_clients_rereg no_partition_enforcement nue_max_num_vls "
    "overrun_errors_threshold packet_life_time part_enforce polling_retry_number "
    "port_profile_switch_nodes port_shifting qos quasi_ftree_indexing reassign_lids sa_db_dump "
    "sa_key scatter_ports sm_assigned_guid sm_inactive sm_key sm_priority sm_sl "
    "sminfo_polling_timeout subnet_timeout suppress_sl2vl_mad_status_errors sweep_interval "
    "sweep_on_trap torus_config use_mfttop use_optimized_slvl use_original_extended_sa_rates_only "
    "vl_stall_count ";

constexpr std::string_view kStartupKeys =
    "allow_both_pkeys avoid_throttled_links cc_key cc_max_outstanding_mads cn_guid_file console "
    "console_port daemon dimn_ports_file dump_files_dir event_db_dump_file event_plugin_name "
    "event_plugin_options guid guid_routing_order_file guid_routing_order_no_scatter "
    "hop_weights_file ids_guid_file io_guid_file lfts_file lid_matrix_dump_file lmc lmc_esp0 "
    "log_file long_transaction_timeout max_reverse_hops node_name_map_name nue_include_switches "
    "partition_config_file per_module_logging_file perfmgr perfmgr_ignore_cas perfmgr_log_errors "
    "perfmgr_max_outstanding_queries perfmgr_query_cpi perfmgr_redir perfmgr_rm_nodes "
    "perfmgr_sweep_time_s perfmgr_xmit_wait_log perfmgr_xmit_wait_threshold port_prof_ignore_file "
    "port_search_ordering_file prefix_routes_file qos_policy_file root_guid_file routing_engine "
    "sa_db_file single_thread subnet_prefix transaction_retries transaction_timeout "
    "use_ucast_cache ";

// What NVIDIA's OpenSM adds to a file that it writes.
constexpr std::string_view kVendorKeys =
    "activity_report_subjects adaptive_timeout_sl_mask additional_gi_supporting_devices "
    "additional_mepi_force_devices adv_routing_engine aguid_default_hop_limit aguid_inout_notice "
    "allow_sm_port_reset allowed_sm_guids ar_mode ar_sl_mask ar_transport_mask "
    "ar_tree_asymmetric_flow ar_tree_asymmetric_flow_threshold "
    "ar_tree_asymmetric_flow_threshold_limit auto_join_hca_wo_topo cache_ar_group_id "
    "calculate_missing_routes cc_key_enable cc_key_lease_period cc_key_protect_bit "
    "client_rereg_mode congestion_control_policy_file consolidate_ipv4_mask default_mcg_mtu "
    "default_mcg_rate device_configuration_file dfp_down_up_turns_mode "
    "dfp_find_roots_color_algorithm dfp_max_cas_on_spine disable_default_gi_support "
    "dor_hyper_cube_mode drop_subscr_on_report_fail drop_unreachable_event_subscriptions dump_ar "
    "enable_ar_by_device_cap enable_ar_group_copy enable_crashd enable_inc_mc_routing "
    "enable_performance_logging enable_queries_during_routing enable_sm_port_failover "
    "enable_subnet_lst enable_virt_rec_ext enable_vl_packing enhanced_qos_policy_file "
    "enhanced_qos_vport0_unlimit_default_rl fabric_mode_policy_file fabric_mode_profile "
    "fast_recovery_conf_file fast_recovery_enabled find_roots_color_algorithm "
    "force_heavy_sweep_window force_link_speed_ext2 ftree_ca_order_dump_file get_mft_tables "
    "gmp_threads gmp_traps_threads_num hbf_hash_fields hbf_hash_type hbf_seed hbf_seed_type "
    "hbf_sl_mask hbf_weights held_back_sw_file hm_ca_flapping_action hm_ca_illegal_action "
    "hm_ca_manual_action hm_ca_noisy_action hm_ca_reboot_action hm_ca_seterr_action "
    "hm_ca_unresponsive_action hm_num_flapping_sweeps hm_num_flapping_sweeps_window "
    "hm_num_illegal hm_num_no_resp_sweeps hm_num_no_resp_sweeps_window hm_num_reboots "
    "hm_num_set_err_sweeps hm_num_set_err_sweeps_window hm_num_traps hm_num_traps_period_secs "
    "hm_ports_health_policy_file hm_reboots_period_secs hm_sw_flapping_action "
    "hm_sw_illegal_action hm_sw_manual_action hm_sw_noisy_action hm_sw_reboot_action "
    "hm_sw_seterr_action hm_sw_unresponsive_action hm_unhealthy_ports_checks "
    "improved_lmc_path_distribution issu_mode issu_pre_upgrade_time issu_timeout key_mgr_seed "
    "lids_per_rtr load_inform_info_from_sadb m_key_per_port master_sm_lid master_sm_priority "
    "max_alt_dr_path_retries max_cas_on_spine max_msg_fifo_len max_neighbor_mtu max_op_vls_ca "
    "max_op_vls_rtr max_op_vls_sw max_rate_enum max_sa_reports_on_wire max_sa_reports_queued "
    "max_seq_redisc max_threads_per_core max_topologies_per_sw max_wire_smps_per_device "
    "mc_primary_root_guid mc_roots_file mc_secondary_root_guid mepi_cache_enabled "
    "mepi_enabled_speeds mlnx_congestion_control mlnx_enhanced_link_enable multicast_optimization "
    "n2n_key_enable n2n_key_lease_period n2n_key_protect_bit n2n_max_outstanding_mads "
    "offsweep_balancing_enabled offsweep_balancing_window osm_perflog_dump_limit "
    "osm_stats_dump_limit osm_stats_dump_per_sm_port osm_stats_interval override_create_mcg_sl "
    "pfrn_mask_clear_timeout pfrn_mask_force_clear_timeout pfrn_over_router_enabled pfrn_sl "
    "periodic_key_update "
    "pgrp_policy_file plugin_name plugin_options port_ame_bit_change_action "
    "port_ext_speed2_change_action port_ext_speed_change_action port_mepi_speed_change_action "
    "port_mtu_change_action port_speed_change_action port_vl_change_action ppcc_algo_dir "
    "pqft_structure prism_an_lmc qos_config_vl_enabled qos_sw2sw_high_limit qos_sw2sw_max_vls "
    "qos_sw2sw_sl2vl qos_sw2sw_vlarb_high qos_sw2sw_vlarb_low rch_policy_file "
    "reply_lid_smps_in_dr reports rereg_on_guid_migr respond_unknown_lid_traps "
    "router_policy_enabled router_policy_file routing_flags routing_threads_num rtr_aguid_enable "
    "rtr_pr_flow_label rtr_pr_mtu rtr_pr_rate rtr_pr_sl rtr_pr_tclass "
    "rtr_selection_algo_parameters rtr_selection_function rtr_selection_seed "
    "sa_check_sgid_spoofing sa_db_dump_file sa_enhanced_trust_model "
    "sa_etm_allow_guidinfo_rec_by_vf sa_etm_allow_untrusted_guidinfo_rec "
    "sa_etm_allow_untrusted_proxy_requests sa_etm_max_num_event_subs sa_etm_max_num_mcgs "
    "sa_etm_max_num_srvcs sa_pr_full_world_queries_allowed sa_rate_threshold "
    "service_name2key_map_file sharp_enabled shield_mode sm_assign_guid_func sm_db_dump "
    "smp_threads standalone subnet_lst_file support_mepi_speeds support_mlnx_enhanced_link "
    "suppress_mc_pkey_traps sweep_every_hup_signal syslog_log_flags tenants_policy_enabled "
    "tenants_policy_file topo_config_enabled topo_config_file topo_policy_file "
    "updn_lid_tracking_converge_routes updn_lid_tracking_mode "
    "updn_lid_tracking_prefer_total_routes use_optimized_port_mask_slvl "
    "use_scatter_for_switch_lid validate_smps verbose_bypass_policy_file virt_default_hop_limit "
    "virt_dump_file virt_enabled virt_max_ports_in_process vs_key_ci_protect_bits vs_key_enable "
    "vs_key_lease_period vs_max_outstanding_mads ";

constexpr std::array kTableNames = {"max_vls", "high_limit", "vlarb_high", "vlarb_low", "sl2vl"};

const std::map<std::string, KeyKind, std::less<>>& key_kinds() {
  static const auto kinds = [] {
    std::map<std::string, KeyKind, std::less<>> all;
    const auto add = [&](std::string_view words, KeyKind kind) {
      for (const auto word : text::split(text::trim(words), ' ')) all.emplace(word, kind);
    };
    add(kRereadKeys, KeyKind::reread);
    add(kStartupKeys, KeyKind::startup);
    add(kVendorKeys, KeyKind::vendor);
    for (const char* name : kTableNames) {
      add(std::string("qos_") + name, KeyKind::reread);
      for (const PortKind kind : kPortKinds) {
        add(std::string(key_prefix(kind)) + name, KeyKind::reread);
      }
    }
    return all;
  }();
  return kinds;
}

}  // namespace

KeyKind kind_of_key(std::string_view key) {
  const auto found = key_kinds().find(key);
  return found == key_kinds().end() ? KeyKind::unknown : found->second;
}

std::optional<std::string> nearest_key(std::string_view key) {
  std::vector<std::string> known;
  for (const auto& [name, kind] : key_kinds()) {
    if (kind != KeyKind::vendor) known.push_back(name);
  }
  return text::nearest(text::lower(key), known);
}

bool is_table_key(std::string_view key) {
  return key.starts_with("qos_") && kind_of_key(key) != KeyKind::unknown &&
         std::ranges::any_of(kTableNames, [&](const char* name) { return key.ends_with(name); });
}

bool is_known_key(std::string_view key) { return kind_of_key(key) != KeyKind::unknown; }

bool needs_restart(std::string_view key) { return kind_of_key(key) == KeyKind::startup; }

}  // namespace ibwarden::qos::opensm
