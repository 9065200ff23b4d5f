#include "host_limits.hpp"

#include <algorithm>

#include "ibwarden/text/units.hpp"

namespace ibwarden::verify {
namespace {

// Fractions of a link's rate. Flow control and the physical layer take up to 1%.
constexpr double kFull = 0.985;
constexpr double kSurelyFull = 0.995;

// With a sender no faster than the port, only something slower behind it makes a queue.
bool could_show_a_queue(const Evidence& evidence, const Readings& solo, std::size_t sender,
                        const Readings& together) {
  return evidence.record.senders[sender].port.bits_per_second <=
             1.01 * evidence.record.bottleneck.bits_per_second &&
         solo.bits_per_second() >= 0.98 * together.bits_per_second();
}

// In its adapter, a probe waits for a few packets of each class. In full buffers it waits longer.
bool shows_a_queue(const Evidence& evidence, const Readings& solo, std::size_t sender) {
  const Classes shared = classes_with_shares(evidence.record);
  double packets = 0;
  for (const FlowRecord& flow : solo.phase().senders[sender].flows) {
    if (flow.messages_per_second == 0) packets += 2 * flow.spec.queue_pairs;
  }
  const auto usual = evidence.time_for(packets * evidence.mtu_of(sender) + 16384, sender);
  return std::ranges::all_of(shared, [&](std::size_t promise) {
    return evidence.added_wait(solo, sender, promise).value > usual;
  });
}

// Whether a sender alone makes a queue on its route. Nothing if no sender could show that.
std::optional<bool> one_sender_makes_a_queue(const Evidence& evidence, const Readings& together) {
  const std::size_t senders = evidence.record.senders.size();
  std::optional<bool> queues;
  for (std::size_t i = 0; i < senders; ++i) {
    const Readings* solo = senders == 1 ? &together : evidence.find(PhaseKind::solo, i);
    if (solo == nullptr || !could_show_a_queue(evidence, *solo, i, together)) continue;
    queues = queues.value_or(true) && shows_a_queue(evidence, *solo, i);
  }
  // Ethernet's own queues are deep.
  return evidence.record.receiver.port.ethernet && queues == true ? std::nullopt : queues;
}

}  // namespace

std::optional<std::string> sign_of_a_slow_receiver(const Evidence& evidence, FaintSigns faint) {
  const Record& record = evidence.record;
  const Readings* together = evidence.find(PhaseKind::together);
  // An emulated port has no credits, and its rate is only roughly what was asked.
  if (together == nullptr || record.receiver.port.software) return std::nullopt;
  const double used = together->utilisation();
  const std::string not_full = "traffic filled only " + percent(used) + " of the link";
  if (record.format == 1) return used < kFull ? std::optional(not_full) : std::nullopt;
  const std::optional<bool> queues = one_sender_makes_a_queue(evidence, *together);
  if (queues == true) return "packets queued on the route even when only one sender was sending";
  return used < (queues || faint == FaintSigns::ignore ? kFull : kSurelyFull)
             ? std::optional(not_full)
             : std::nullopt;
}

bool is_host_limited(const Evidence& evidence, std::size_t sender) {
  const Readings* solo = evidence.find(PhaseKind::solo, sender);
  return solo != nullptr && solo->bits_per_second() < kFull * evidence.path_rate(sender);
}

bool is_flat_out(const Evidence& evidence, const Readings& phase, std::size_t sender) {
  const Readings* solo = evidence.find(PhaseKind::solo, sender);
  return solo != nullptr && phase.sent_by(sender) >= 0.9 * solo->bits_per_second();
}

bool shares_were_level(const Evidence& evidence) {
  const Readings* together = evidence.find(PhaseKind::together);
  const Classes shared = classes_with_shares(evidence.record);
  if (together == nullptr) return true;
  const auto rate_of = [&](std::size_t promise) { return together->bits_per_second(promise); };
  const auto [least, most] = std::ranges::minmax(shared, {}, rate_of);
  return rate_of(most) < 1.15 * rate_of(least);
}

}  // namespace ibwarden::verify
