#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ibwarden/fabric/ids.hpp"
#include "ibwarden/os/error.hpp"

namespace ibwarden::qos {

inline constexpr unsigned kEthernetPriorities = 8;

// What the kernel takes from an interface's MTU before it picks the largest RDMA MTU that fits.
inline constexpr unsigned kRoceHeaders = 96;

constexpr unsigned rdma_mtu_within(unsigned interface_mtu) {
  unsigned mtu = 4096;
  while (mtu > 256 && mtu + kRoceHeaders > interface_mtu) mtu /= 2;
  return mtu;
}

// A policy's `roce:` section. Classes are given by their SLs, which are also their Ethernet
// priorities. In a policy that has this section, every class has a DSCP and an SL below 8.
struct Roce {
  std::vector<ServiceLevel> lossless;
  std::vector<ServiceLevel> ecn;
  ServiceLevel rdma_cm_class{};  // of RDMA-CM connections that ask for no ToS
  std::optional<std::uint8_t> cnp_dscp;
  std::optional<unsigned> mtu;  // of the Ethernet interface
  std::optional<std::string> min_firmware;
  FilePlace place;
};

// The numbers of "16.35.2000". Nothing unless the text is two to four numbers with dots between.
std::optional<std::vector<std::uint64_t>> parse_firmware_version(std::string_view text);

}  // namespace ibwarden::qos
