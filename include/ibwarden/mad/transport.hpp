#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "ibwarden/fabric/ids.hpp"
#include "ibwarden/os/clock.hpp"

namespace ibwarden::mad {

inline constexpr std::size_t kMadSize = 256;
inline constexpr Lid kPermissiveLid{0xffff};

struct Address {
  Lid lid = kPermissiveLid;
  std::uint32_t queue_pair = 0;
  std::uint32_t q_key = 0;
  ServiceLevel sl{};
};

struct Packet {
  Address address;
  std::array<std::uint8_t, kMadSize> bytes{};
  std::size_t length = kMadSize;
  bool returned = false;  // our own request, handed back because no reply came
};

// The firmware version that a port of `lab`'s twin reports. A bare ibsim's reports 1.
inline constexpr std::uint64_t kTwinFirmware = 0x1ab;

struct LocalPort {
  std::string device;
  PortNumber number{};
  Guid guid{};
  bool simulated = false;
  bool limited_member = false;  // of the default partition
  unsigned planes = 1;          // a directed route stays in its own plane
  bool twin = false;            // simulated by `lab`
};

// The one seam between this program and a subnet. Tests put a fake subnet behind it.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual const LocalPort& local_port() const = 0;
  // A reply is accepted until `timeout` has passed. The transport never repeats a request.
  virtual void send(const Packet& packet, std::chrono::milliseconds timeout) = 0;
  // May give nothing before `until`, so that the caller can look for a signal.
  virtual std::optional<Packet> receive(os::Clock::time_point until) = 0;
  virtual os::Clock::time_point now() const = 0;
};

struct PortChoice {
  std::string device;  // empty: any
  std::optional<PortNumber> port;
};

// Opens the first active InfiniBand port that fits, or failing that the one nearest to active.
// Throws Error if there is none, or it may not be opened.
std::unique_ptr<Transport> open_umad(const PortChoice& choice);

}  // namespace ibwarden::mad
