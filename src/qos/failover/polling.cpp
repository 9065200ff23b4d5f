#include <limits>

#include "ibwarden/qos/failover.hpp"
#include "ibwarden/qos/failover_rules.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "opensm/c_reading.hpp"

namespace ibwarden::qos {
namespace {

struct TakeoverHazard {
  std::string_view key;
  Severity severity;
  std::string_view effect;
};

constexpr std::array<TakeoverHazard, 5> kTakeoverHazards = {
    {{"reassign_lids", Severity::error,
      "a new master gives out all LIDs afresh, which breaks the connections of ports that move"},
     {"ignore_other_sm", Severity::error,
      "this manager never looks for others, and becomes master beside them"},
     {"sm_inactive", Severity::warning, "this manager starts inactive, and never takes over"},
     {"honor_guid2lid_file", Severity::warning,
      "a new master assigns the LIDs in its own guid2lid file, so ports' LIDs change unless that "
      "file is kept in step with the master's"},
     {"no_clients_rereg", Severity::warning,
      "a new master does not ask hosts to rejoin their multicast groups, so IPoIB stops unless it "
      "loads a current sa_db_file"}}};

}  // namespace

std::string to_string(const Polling& polling) {
  return fmt::format("every {}, {} {}", text::format_duration(polling.interval), polling.retries,
                     polling.retries == 1 ? "retry" : "retries");
}

std::string time_to_notice(const Polling& polling) {
  return fmt::format("{} to {}", text::format_duration(polling.soonest()),
                     text::format_duration(polling.latest()));
}

std::optional<std::uint64_t> number_in(const opensm::Options& options, std::string_view key,
                                       std::uint64_t most) {
  std::optional<std::uint64_t> value;
  for (const opensm::OptionLine& line : options.lines) {
    if (line.key != key) continue;
    const opensm::CNumber found = opensm::c_number(line.value);
    if (found.length != 0 && found.length == line.value.size() && found.value <= most) {
      value = found.value;
    }
  }
  return value;
}

Polling polling_of(const opensm::Options& options) {
  constexpr std::uint32_t kMost = std::numeric_limits<std::uint32_t>::max();
  Polling polling;
  if (const auto interval = number_in(options, "sminfo_polling_timeout", kMost)) {
    polling.interval = std::chrono::milliseconds(*interval);
  }
  if (const auto retries = number_in(options, "polling_retry_number", kMost)) {
    polling.retries = static_cast<std::uint32_t>(*retries);
  }
  return polling;
}

Priorities priorities_of(const opensm::Options& options) {
  constexpr unsigned kNvidiasMasterPriority = 14;
  const auto priority = [&](std::string_view key, unsigned usual) {
    return static_cast<unsigned>(number_in(options, key, 255).value_or(usual));
  };
  const unsigned own = priority("sm_priority", 0);
  return {own, options.is_nvidias ? priority("master_sm_priority", kNvidiasMasterPriority) : own};
}

void check_polling(const Polling& polling, Places where, Report& report) {
  constexpr std::chrono::seconds kShortestSafeSilence{2};
  if (polling.retries != 0 && polling.soonest() >= kShortestSafeSilence) return;
  report.add(
      rules::sm_hasty_polling, std::move(where),
      fmt::format(
          "a standby starts to take over after {} of silence, which is {}: that risks two masters",
          text::format_duration(polling.soonest()),
          text::counted(polling.retries + 1ULL, "missed poll")));
}

void check_takeover_hazards(const opensm::Options& options,
                            const std::function<FilePlace(const FilePlace&)>& origin,
                            Report& report) {
  for (const TakeoverHazard& hazard : kTakeoverHazards) {
    const opensm::OptionLine* line = options.find(hazard.key);
    if (line == nullptr || line->value != "TRUE") continue;
    report
        .add(rules::sm_config_hazard, {origin({options.file, line->line})},
             fmt::format("{} is TRUE: {}", hazard.key, hazard.effect))
        .severity = hazard.severity;
  }
}

}  // namespace ibwarden::qos
