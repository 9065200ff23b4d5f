#include "ibwarden/fabric/link_health.hpp"

#include <algorithm>

namespace ibwarden {
namespace {

struct DropReason {
  std::uint8_t code;
  bool is_a_fault;
  std::string_view words;
};

// The codes are those of local_reason_opcode in mstflint's register_access_table.adb.
constexpr std::array kDropReasons = std::to_array<DropReason>({
    {0, false, "no drop"},
    {1, false, "an unknown cause"},
    {2, true, "too many bit errors"},
    {3, true, "loss of block lock"},
    {4, true, "loss of lane alignment"},
    {5, true, "loss of FEC sync"},
    {6, true, "loss of PLL lock"},
    {7, true, "a FIFO overflow"},
    {8, true, "a false SKIP"},
    {9, true, "too many minor errors"},
    {10, true, "a retransmission that timed out"},
    {11, true, "heartbeat errors"},
    {12, true, "the credit watchdog"},
    {13, true, "too many link integrity errors"},
    {14, true, "a buffer overrun"},
    {15, false, "an out-of-band command"},
    {16, true, "an out-of-band command, while it had many bit errors"},
    {17, false, "an in-band command"},
    {18, true, "an in-band command, while it had many bit errors"},
    {19, false, "a vendor's test"},
    {20, false, "a fault signal from the other end"},
    {21, false, "a request from the other end to retrain"},
    {22, false, "a management command"},
    {23, false, "an unplugged cable"},
    {24, true, "a module that could not be read"},
    {25, true, "an overheated module"},
    {26, true, "a fault in the module's current"},
    {27, true, "the limit on modules' power"},
    {28, true, "the limit on the raw bit error rate"},
    {29, true, "the limit on the effective bit error rate"},
    {30, true, "the limit on the symbol error rate"},
    {31, true, "the credit watchdog of fast recovery"},
    {32, false, "the other end going to sleep"},
    {33, false, "the other end being disabled"},
    {34, false, "the other end being disabled and locked"},
    {35, true, "the other end overheating"},
    {36, false, "the other end being forced down"},
    {37, false, "a reset of the other end"},
    {38, false, "a reset"},
    {39, true, "too many retransmissions"},
    {40, false, "an event that the hardware forced"},
    {42, true, "a failure to wake from power saving"},
    {43, true, "too many error recoveries"},
    {44, false, "contain mode"},
    {45, true, "too much lost bandwidth"},
    {46, true, "a laser fault"},
    {47, true, "too many symbol errors"},
    {48, false, "an NMX command"},
    {49, true, "a bit error rate out of bounds as it came up"},
    {50, true, "a local fault signal"},
    {51, false, "a link interruption signal"},
    {52, false, "debug mode"},
    {53, false, "a recovery on command"},
    {58, true, "too much bandwidth lost to recoveries"},
    {59, false, "contain mode at the other end"},
    {60, true, "a module that reset itself"},
    {61, false, "contain mode of its receiver"},
    {62, false, "contain mode of its sender"},
});

const DropReason* find_drop_reason(std::uint8_t code) {
  const auto found = std::ranges::find(kDropReasons, code, &DropReason::code);
  return found == kDropReasons.end() ? nullptr : &*found;
}

}  // namespace

std::optional<BitCounts> counted_between(const BitCounts& before, const BitCounts& now) {
  if (now.milliseconds < before.milliseconds || now.received <= before.received)
    return std::nullopt;
  BitCounts counted{now.milliseconds - before.milliseconds, now.received - before.received};
  for (const ErrorStage stage : kErrorStages) {
    if (now.errors[stage] < before.errors[stage]) return std::nullopt;
    counted.errors[stage] = now.errors[stage] - before.errors[stage];
  }
  return counted;
}

bool LastDrop::is_a_fault() const {
  return std::ranges::any_of(std::array{reason, far_reason}, [](std::uint8_t code) {
    const DropReason* known = find_drop_reason(code);
    return known != nullptr && known->is_a_fault;
  });
}

std::string describe_drop_reason(std::uint8_t reason) {
  const DropReason* known = find_drop_reason(reason);
  return known != nullptr ? std::string(known->words) : fmt::format("reason {}", reason);
}

std::string describe(const LastDrop& drop) {
  std::string words = "last dropped";
  if (drop.reason != 0) words += " because of " + describe_drop_reason(drop.reason);
  if (drop.far_reason != 0 && drop.far_reason != drop.reason) {
    words += fmt::format(" (its peer reports {})", describe_drop_reason(drop.far_reason));
  }
  if (drop.blame == Blame::this_end) words += ", and its own receiver is to blame";
  if (drop.blame == Blame::far_end) words += ", and its peer's receiver is to blame";
  return words;
}

bool LinkHealth::has_count_of(ErrorStage stage) const {
  if (!counts || counts->received == 0) return false;
  return counts->errors[stage] != 0 || rates[stage] == 0;
}

std::optional<double> LinkHealth::rate_of(ErrorStage stage) const {
  if (rates[stage] || !has_count_of(stage)) return rates[stage];
  return counts.value().rate_of(stage);
}

bool LinkHealth::uses_reed_solomon() const { return fec_mode >= 2 && fec_mode <= 18; }

bool LinkHealth::retransmits() const {
  const bool has_such_a_mode = fec_mode == 5 || fec_mode == 8 || (fec_mode >= 11 && fec_mode <= 18);
  // With retransmission, the effective error rate is judged instead of the uncorrectable blocks. If
  // that rate is unknown, the blocks must still be judged.
  return has_such_a_mode && rate_of(ErrorStage::effective);
}

std::string to_string(ErrorStage stage) {
  constexpr std::array kNames = {"raw", "effective", "symbol"};
  return kNames.at(number(stage));
}

std::string to_string(Medium medium) {
  constexpr std::array kNames = {"unknown", "copper", "optical"};
  return kNames.at(number(medium));
}

std::string to_string(Blame blame) {
  constexpr std::array kNames = {"unknown", "this end", "far end"};
  return kNames.at(number(blame));
}

}  // namespace ibwarden
