#pragma once

#include <array>
#include <string_view>

namespace ibwarden::qos {

// A key under `tables:`, and how OpenSM's keys for that type of port begin.
struct TableScope {
  std::string_view name;
  std::string_view key_prefix;
};

inline constexpr std::array<TableScope, 5> kTableScopes = {{{"all", "qos_"},
                                                            {"adapters", "qos_ca_"},
                                                            {"switch_ports", "qos_swe_"},
                                                            {"switch_port0", "qos_sw0_"},
                                                            {"routers", "qos_rtr_"}}};

}  // namespace ibwarden::qos
