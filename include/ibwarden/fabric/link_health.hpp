#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "ibwarden/fabric/ids.hpp"

// What an NVIDIA port reports about its physical layer. Anything that it did not report has no
// value.
namespace ibwarden {

// Each is for the bits that this end receives.
enum class ErrorStage : std::uint8_t {
  raw,        // before error correction
  effective,  // after it
  symbol,     // after link-level retransmission too: these damage packets
};
inline constexpr std::array kErrorStages = {ErrorStage::raw, ErrorStage::effective,
                                            ErrorStage::symbol};

template <typename T>
struct ByStage {
  T raw{};
  T effective{};
  T symbol{};

  const T& operator[](ErrorStage stage) const { return this->*member(stage); }
  T& operator[](ErrorStage stage) { return this->*member(stage); }
  bool operator==(const ByStage&) const = default;

 private:
  static constexpr T ByStage::* member(ErrorStage stage) {
    return std::array{&ByStage::raw, &ByStage::effective, &ByStage::symbol}.at(number(stage));
  }
};

// Since the port's counters were last cleared.
struct BitCounts {
  std::uint64_t milliseconds = 0;
  std::uint64_t received = 0;
  ByStage<std::uint64_t> errors;

  double rate_of(ErrorStage stage) const {
    return static_cast<double>(errors[stage]) / static_cast<double>(received);
  }
  bool operator==(const BitCounts&) const = default;
};

// Nothing if the counters were cleared in between, or no bit came.
std::optional<BitCounts> counted_between(const BitCounts& before, const BitCounts& now);

enum class Medium : std::uint8_t { unknown, copper, optical };

// Whose receiver took the link down. The numbers are those of the register PDDR.
enum class Blame : std::uint8_t { unknown, this_end, far_end };

struct LastDrop {
  std::uint8_t reason = 0;  // as PDDR numbers them, where 0 is no drop
  std::uint8_t far_reason = 0;
  Blame blame = Blame::unknown;

  // Whether either end reports a link fault, as opposed to a command or an unplugged cable.
  bool is_a_fault() const;
  bool operator==(const LastDrop&) const = default;
};

// Such as "too many bit errors".
std::string describe_drop_reason(std::uint8_t reason);
// Both reasons, and the side to blame.
std::string describe(const LastDrop& drop);

struct LinkHealth {
  std::uint64_t read_at_ms = 0;  // since 1970; 0 if a file does not say
  // As the device rounds them, since its counters were last cleared. 0 is no errors.
  ByStage<std::optional<double>> rates;
  std::optional<BitCounts> counts;
  std::optional<std::uint16_t> fec_mode;  // as PDDR numbers them
  Medium medium = Medium::unknown;
  std::optional<double> celsius;        // of the module
  std::optional<double> alarm_celsius;  // the module's own limit
  std::optional<LastDrop> last_drop;

  // False also where the device gives a rate of errors, but leaves their count at 0.
  bool has_count_of(ErrorStage stage) const;
  // The rate that the device reports, or else the rate computed from the counts.
  std::optional<double> rate_of(ErrorStage stage) const;
  bool has_rates() const { return rate_of(ErrorStage::raw).has_value(); }
  bool uses_reed_solomon() const;
  // The link itself sends a block again that error correction could not mend, so no packet is lost.
  bool retransmits() const;
  bool operator==(const LinkHealth&) const = default;
};

std::string to_string(ErrorStage stage);
std::string to_string(Medium medium);
std::string to_string(Blame blame);

template <>
inline constexpr bool kFormatsAsString<ErrorStage> = true;
template <>
inline constexpr bool kFormatsAsString<Medium> = true;
template <>
inline constexpr bool kFormatsAsString<Blame> = true;

}  // namespace ibwarden
