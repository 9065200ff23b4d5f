#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ibwarden/fabric/node.hpp"
#include "ibwarden/fabric/qos_tables.hpp"
#include "ibwarden/qos/opensm/surprise.hpp"

// opensm.conf.
namespace ibwarden::qos::opensm {

// OpenSM has one set of tables for each of these, and none for a single port.
enum class PortKind : std::uint8_t { adapter, switch_external, switch_management, router };

inline constexpr std::array kPortKinds = {PortKind::adapter, PortKind::switch_external,
                                          PortKind::switch_management, PortKind::router};

// "qos_ca_", "qos_swe_", "qos_sw0_", "qos_rtr_".
std::string_view key_prefix(PortKind kind);
// "adapter ports", "switch ports", "switch management ports", "router ports".
std::string to_string(PortKind kind);

// As parsed, before a port's lanes fold them or its capacity cuts them.
struct TableSet {
  Setting<SlToVl> sl_to_vl;
  Setting<ArbitrationTable> high;  // the entries that were written, 64 at most
  Setting<ArbitrationTable> low;
  Setting<std::uint8_t> high_limit;
};

// A line that has a key, known or not. Its value may be a secret, such as m_key's.
struct OptionLine {
  std::string key;
  std::string value;
  std::size_t line = 0;
};

// How an OpenSM was built and started.
struct Startup {
  // What its command line sets, by the keys of opensm.conf. That wins over the file.
  std::map<std::string, std::string> settings;
  // Where it looks for a file that opensm.conf does not name. Empty if that is not known.
  std::string folder;

  bool operator==(const Startup&) const = default;
};

// Numbers are as OpenSM holds them: a port keeps only as many bits as its field has.
struct Options {
  std::string file;
  Setting<bool> qos;
  std::array<TableSet, kPortKinds.size()> table_sets;  // after falling back to qos_* and defaults
  Setting<std::uint8_t> max_op_vls;                    // a code: see data_vls_of_code()
  // NVIDIA's. Each takes the place of max_op_vls on its type of node, unless it is 0.
  Setting<std::uint8_t> max_op_vls_ca;
  Setting<std::uint8_t> max_op_vls_sw;
  Setting<std::uint8_t> max_op_vls_rtr;
  Setting<std::uint8_t> head_of_queue_lifetime;
  Setting<std::uint8_t> leaf_head_of_queue_lifetime;
  Setting<std::uint8_t> vl_stall_count;
  Setting<std::uint8_t> leaf_vl_stall_count;
  Setting<std::uint8_t> packet_life_time;
  Setting<std::uint8_t> subnet_timeout;
  Setting<std::uint8_t> local_phy_errors_threshold;
  Setting<std::uint8_t> overrun_errors_threshold;
  Setting<std::uint8_t> sm_sl;
  Setting<std::uint8_t> nue_max_num_vls;
  Setting<bool> allow_both_pkeys;
  Setting<Enforcement> part_enforce;  // off with no_partition_enforcement too
  Setting<bool> use_optimized_slvl;
  Setting<bool> congestion_control;
  Setting<std::string> routing_engine;  // this and the next are empty for "(null)"
  Setting<std::string> qos_policy_file;
  Setting<std::string> partition_config_file;
  Setting<std::string> enhanced_qos_policy_file;  // NVIDIA's; empty if there is none

  std::vector<OptionLine> lines;  // then the command line's settings, as line 0
  bool is_nvidias = false;  // it has a key or a routing engine that only NVIDIA's OpenSM knows
  Surprises surprises;

  const TableSet& tables(PortKind kind) const { return table_sets.at(number(kind)); }
  // The last line with this key, or null.
  const OptionLine* find(std::string_view key) const;
};

// `bytes` are the file's own, undecoded. Empty bytes give the defaults. Never throws.
Options parse_options(const std::string& file, std::string_view bytes, const Startup& startup = {});

// Where Debian, DOCA and upstream keep OpenSM's files, and where RHEL does.
inline constexpr std::string_view kUsualFolder = "/etc/opensm";
inline constexpr std::string_view kRhelFolder = "/etc/rdma";

// Whether it is where a package, a build or UFM keeps a real manager's files.
bool is_installed_path(std::string_view path);

// The path that this OpenSM takes for "qos-policy.conf" or "partitions.conf" unless it is told.
std::string default_path(std::string_view name, const std::string& opensm_conf,
                         const Startup& startup);

// Whether upstream OpenSM or NVIDIA's OpenSM knows the key.
bool is_known_key(std::string_view key);
// qos_sl2vl, qos_ca_max_vls and the like, with NVIDIA's qos_sw2sw_*.
bool is_table_key(std::string_view key);
// Whether a running OpenSM ignores a change to this key.
bool needs_restart(std::string_view key);

// The defaults of max_op_vls: upstream's, and NVIDIA's.
inline constexpr std::uint8_t kAllLanesCode = 5;
inline constexpr std::uint8_t kNvidiasLaneCode = 2;

// Codes 1 to 5 are 1, 2, 4, 8 and 15 data VLs. Higher codes are 15, and 0 is 0.
unsigned data_vls_of_code(unsigned code);
// The lowest code that gives at least this many.
unsigned code_of_data_vls(unsigned data_vls);

// An engine in `routing_engine` that is not known to leave SLs and lanes alone.
struct SlOwner {
  enum class Way : std::uint8_t {
    chooses_sls,  // to avoid deadlock, and relies on the lanes that they have
    torus,        // keeps one bit of each SL, and writes the SL-to-VL tables
    unknown,      // it may do either
  };

  std::string engine;
  Way way{};
  bool rewrites_tables = false;  // or may
};

// "the routing engine lash chooses paths' SLs itself, to avoid deadlock".
std::string to_string(const SlOwner& owner);

// If several engines are listed, this gives the one that overrides the most of opensm.conf.
std::optional<SlOwner> sl_owner(const Options& options);

// As opensm.conf spells them: "0,1,2,..." and "0:64,1:192".
std::string spelled(const SlToVl& lanes);
std::string spelled(const ArbitrationTable& table);

}  // namespace ibwarden::qos::opensm
