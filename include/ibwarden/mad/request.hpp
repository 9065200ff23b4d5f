#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ibwarden/mad/transport.hpp"

namespace ibwarden::mad {

// The ports by which a packet leaves each node, from the local one on.
class DirectedRoute {
 public:
  static constexpr std::size_t kMostHops = 63;

  std::span<const PortNumber> ports() const { return {ports_.data(), hops_}; }
  // Nothing if that would be more hops than the packet has room for.
  std::optional<DirectedRoute> then(PortNumber port) const;

 private:
  std::array<PortNumber, kMostHops> ports_{};
  std::uint8_t hops_ = 0;
};

// "0,1,5", as smpquery -D takes it.
std::string to_string(const DirectedRoute& route);

enum class ManagementClass : std::uint8_t {
  subnet_administration = 0x03,
  performance = 0x04,
  mellanox = 0x0a,
  directed_route = 0x81,
};

// A Get. This program has no way to send a Set, so it cannot change a port or clear a counter.
struct Request {
  ManagementClass management_class = ManagementClass::directed_route;
  std::uint16_t attribute = 0;
  std::uint32_t modifier = 0;
  std::vector<std::uint8_t> data;    // the start of the attribute, for a Get that selects by it
  std::size_t reply_size = 64;       // a reply with less data than this was truncated
  std::uint64_t component_mask = 0;  // of subnet administration
  bool may_be_ignored = false;       // a device may not reply, so it gets few tries

  DirectedRoute route;  // of a directed route, as is the key
  std::uint64_t m_key = 0;
  Address address;  // of the other classes

  Request by_route(const DirectedRoute& path, std::uint64_t key) &&;
  Request by_lid(Lid lid, ServiceLevel sl) &&;
};

using Data = std::span<const std::uint8_t>;

struct Reply {
  enum class Outcome : std::uint8_t { answered, silent, busy, garbled, refused };

  Outcome outcome = Outcome::silent;
  std::uint16_t status = 0;  // of a refusal
  Data data;                 // of an answer; it lasts as long as the handler runs

  explicit operator bool() const { return outcome == Outcome::answered; }
  // The node says that it does not have this attribute.
  bool unsupported() const;
  // A general service wants the request sent elsewhere.
  bool redirects() const;
  // Why there is no answer, such as "no reply".
  std::string failure() const;
};

}  // namespace ibwarden::mad
