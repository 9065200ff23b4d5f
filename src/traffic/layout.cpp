#include "layout.hpp"

#include <algorithm>
#include <bit>

namespace ibwarden::traffic {
namespace {

constexpr std::uint64_t kCacheLine = 64;

std::byte pattern_byte(std::uint32_t seed, std::size_t position) {
  constexpr std::uint32_t kGoldenRatio = 0x9e3779b1;
  return static_cast<std::byte>((static_cast<std::uint32_t>(position) * kGoldenRatio >> 24) + seed +
                                (seed >> 8) + 1);
}

}  // namespace

// A writer can be ahead of its reader by the receives that are posted, and by one more message
// that is waiting for a receive; so one spare slot keeps it off what is still being compared.
Layout::Layout(const FlowSpec& spec)
    : slots_(spec.checked
                 ? std::bit_ceil(std::max(spec.depth, spec.receive_depth) + 1)  // divides 2^32
                 : 1),
      stride_((std::uint64_t{spec.size} + kRoutingHeader + kCacheLine - 1) / kCacheLine *
              kCacheLine),
      half_(stride_ * slots_ * spec.queue_pairs) {}

void fill_pattern(std::span<std::byte> bytes, std::uint32_t seed) {
  for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = pattern_byte(seed, i);
}

void check_pattern(std::span<const std::byte> bytes, std::uint32_t seed) {
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    if (bytes[i] == pattern_byte(seed, i)) continue;
    throw Fault(fmt::format("a payload is corrupt: byte {} of {} is {:#04x}, and should be {:#04x}",
                            i, bytes.size(), std::to_integer<unsigned>(bytes[i]),
                            std::to_integer<unsigned>(pattern_byte(seed, i))),
                "links are guarded by CRCs, so suspect the adapters, their PCIe slots or memory");
  }
}

std::string to_string(Operation operation) {
  return operation == Operation::send ? "send" : operation == Operation::write ? "write" : "read";
}

std::string to_string(Transport transport) {
  return transport == Transport::rc ? "RC" : transport == Transport::uc ? "UC" : "UD";
}

void check_flow(const FlowSpec& spec) {
  const bool reliable = spec.transport == Transport::rc;
  if (!reliable && (spec.operation == Operation::read || spec.read_percent != 0)) {
    throw Error(to_string(spec.transport) + " cannot read", "use RC");
  }
  if (spec.transport == Transport::ud && spec.operation != Operation::send) {
    throw Error("UD can only send", "use RC or UC");
  }
  if (!reliable && spec.checked && spec.operation == Operation::write) {
    throw Error(
        "writes over UC cannot be checked, because UC cannot make the writer wait for the check",
        "use RC");
  }
  if (spec.read_percent != 0 && (spec.operation != Operation::write || spec.checked)) {
    throw Error("reads can be mixed only into unchecked writes", "");
  }
  if (spec.shared_receive_queue && spec.operation != Operation::send) {
    throw Error("only sends use a shared receive queue", "leave it out");
  }
  if (spec.mtu != 0 && (spec.mtu < 256 || spec.mtu > 4096 || !std::has_single_bit(spec.mtu))) {
    throw Error(fmt::format("{} is not an MTU", spec.mtu), "give 256, 512, 1024, 2048 or 4096");
  }
  if (std::max(spec.chain, spec.signal_every) > spec.depth) {
    throw Error(fmt::format("{} requests for each post or completion do not fit a queue of {}",
                            std::max(spec.chain, spec.signal_every), spec.depth),
                "use fewer requests for each post or completion, or a deeper queue");
  }
}

std::uint64_t memory_needed(const FlowSpec& spec) {
  // A work request, its copy in the adapter's queue, and a completion.
  constexpr std::uint64_t kEachEntry = 512;
  const std::uint64_t entries = spec.depth + (consumes_receives(spec) ? spec.receive_depth : 0);
  return Layout(spec).bytes() + entries * spec.queue_pairs * (kEachEntry + spec.inline_size);
}

}  // namespace ibwarden::traffic
