#include "ibwarden/fabric/counters.hpp"

namespace ibwarden {

std::array<Counter, kCounterCount> all_counters() {
  std::array<Counter, kCounterCount> all{};
  for (unsigned i = 0; i < kCounterCount; ++i) all[i] = static_cast<Counter>(i);
  return all;
}

std::array<Counter, kCounterCountWithOptional> all_counters_with_optional() {
  std::array<Counter, kCounterCountWithOptional> all{};
  for (unsigned i = 0; i < all.size(); ++i) all[i] = static_cast<Counter>(i);
  return all;
}

std::string_view name_of(Counter counter) {
  static constexpr std::array<std::string_view, kCounterCountWithOptional> kNames = {
      "SymbolErrorCounter",
      "LinkErrorRecoveryCounter",
      "LinkDownedCounter",
      "PortRcvErrors",
      "PortRcvRemotePhysicalErrors",
      "PortRcvSwitchRelayErrors",
      "PortXmitDiscards",
      "PortXmitConstraintErrors",
      "PortRcvConstraintErrors",
      "LocalLinkIntegrityErrors",
      "ExcessiveBufferOverrunErrors",
      "VL15Dropped",
      "PortXmitWait",
      "PortXmitData",
      "PortRcvData",
      "PortXmitPkts",
      "PortRcvPkts",
      "PortFECCorrectableBlockCounter",
      "PortFECUncorrectableBlockCounter",
      "PortFECCorrectedSymbolCounter",
      "PortInactiveDiscards",
      "PortNeighborMTUDiscards",
      "PortSwLifetimeLimitDiscards",
      "PortSwHOQLifetimeLimitDiscards"};
  return kNames.at(number(counter));
}

}  // namespace ibwarden
