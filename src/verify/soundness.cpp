#include <algorithm>
#include <functional>

#include "checks.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "ibwarden/verify/rules.hpp"

namespace ibwarden::verify {
namespace {

using text::format_bit_rate;

// Parts of the bottleneck's rate. Flow control and acknowledgements take a little of any link.
constexpr double kLeastUtilisation = 0.9;
constexpr double kMostUtilisation = 1.05;
constexpr double kMostOtherTraffic = 0.04;
// A fraction of the window. An empty queue for this long moves a share by at most this much.
constexpr double kLongestDrySpell = 0.02;

using Flaw = std::optional<std::string>;

// An emulated port stops when its machine does, so it can be full and yet send less than its rate.
double part_paused(const Record& record, const Phase& phase) {
  constexpr double kMostExcused = 0.5;
  double least = kMostExcused;
  for (std::size_t i = 0; i < phase.senders.size(); ++i) {
    const std::vector<FlowRecord>& flows = phase.senders[i].flows;
    if (!record.senders[i].port.software || flows.empty()) return 0;
    least = std::min(least, flows.front().result.paused / phase.measured());
  }
  return least;
}

Flaw unsaturated(const Record& record, const Readings& phase) {
  const Bottleneck& link = record.bottleneck;
  if (link.kind == Bottleneck::Kind::none && link.adaptation) {
    return "adaptive routing spreads the flows, so they do not overload any port that all of them "
           "must pass";
  }
  if (link.kind == Bottleneck::Kind::none) {
    return "the senders together are too slow to overload any port";
  }
  const auto floods = [](const Promise& promise) { return promise.share && !promise.is_lossy; };
  if (std::ranges::none_of(record.promises, floods)) {
    return "every class is lossy, so the test limited each to less than its share";
  }
  const double running = 1 - part_paused(record, phase.phase());
  if (phase.utilisation() >= kLeastUtilisation * running && phase.utilisation() <= kMostUtilisation)
    return {};
  const std::string rate =
      fmt::format("the {} that {}", format_bit_rate(link.bits_per_second),
                  link.rate_was_given ? "--link-rate gives" : "the link runs at");
  if (phase.utilisation() > 1) {
    return fmt::format("traffic reached {}, so {} is not what limits it",
                       format_bit_rate(phase.bits_per_second()), rate);
  }
  return fmt::format("the link was not saturated: traffic reached {}, {} of {}",
                     format_bit_rate(phase.bits_per_second()), percent(phase.utilisation()), rate);
}

Flaw short_of_cpu(const Record& record, const Readings& readings) {
  const Phase& phase = readings.phase();
  for (std::size_t i = 0; i < phase.senders.size(); ++i) {
    const std::string sender = record.senders[i].label();
    if (phase.senders[i].out_of_step > phase.lead / 2) {
      return fmt::format("{} may have been {} out of step with the others", sender,
                         text::format_duration(phase.senders[i].out_of_step));
    }
    for (const FlowRecord& flow : phase.senders[i].flows) {
      const double dry = flow.result.ran_dry / phase.measured();
      if (dry <= kLongestDrySpell) continue;
      return fmt::format("{} was short of CPU: {} had nothing posted for up to {} of the time",
                         sender, record.promises[flow.promise].name, percent(dry));
    }
  }
  return {};
}

Flaw shared_with_others(const Record& record, const Readings& phase) {
  // A sender that is short of CPU counts its own traffic late, which would look like another's.
  if (short_of_cpu(record, phase)) return {};
  const auto other = phase.other_traffic();
  if (!other || other->bits_per_second <= kMostOtherTraffic * record.bottleneck.bits_per_second) {
    return {};
  }
  return fmt::format("other traffic took {} at {}, {} of the link",
                     format_bit_rate(other->bits_per_second), other->port,
                     percent(other->bits_per_second / record.bottleneck.bits_per_second));
}

// After a loss, an adapter sends everything since then again, and that counts in no share.
Flaw lost_packets(const Record& record, const Readings& readings) {
  constexpr double kMostLost = 1e-5;
  constexpr double kFew = 10;
  const Phase& phase = readings.phase();
  const double packets =
      readings.bits_per_second() / 8 * phase.measured().count() / record.receiver.port.mtu;
  for (std::size_t i = 0; i <= phase.senders.size(); ++i) {
    const bool sends = i < phase.senders.size();
    const std::uint64_t losses = (sends ? phase.senders[i] : phase.receiver).losses.value_or(0);
    if (static_cast<double>(losses) <= std::max(kFew, kMostLost * packets)) continue;
    return fmt::format("{} counted {} packets that were out of sequence or never acknowledged",
                       (sends ? record.senders[i] : record.receiver).label(),
                       text::with_commas(losses));
  }
  return {};
}

// If the senders' solo rates add up to clearly more than their joint rate, the senders are not the
// limit.
bool is_held_back_by_receiver(const Evidence& evidence) {
  const Readings* together = evidence.find(PhaseKind::together);
  if (together == nullptr || together->utilisation() >= kLeastUtilisation ||
      evidence.record.bottleneck.kind != Bottleneck::Kind::switch_port ||
      evidence.record.receiver.port.software || !ran_cleanly(evidence.record, *together)) {
    return false;
  }
  double offered = 0;
  for (std::size_t i = 0; i < evidence.record.senders.size(); ++i) {
    const Readings* solo = evidence.find(PhaseKind::solo, i);
    offered += solo != nullptr ? solo->bits_per_second() : 0;
  }
  return offered > 1.2 * together->bits_per_second();
}

}  // namespace

bool ran_cleanly(const Record& record, const Readings& phase) {
  return !phase.failure() && !short_of_cpu(record, phase) && !lost_packets(record, phase);
}

Phases sound_phases(const Evidence& evidence, Report& report) {
  const Record& record = evidence.record;
  Phases sound = evidence.contended;
  std::erase_if(sound, [](const Readings* phase) { return phase->failure().has_value(); });
  const Phases finished = sound;
  const auto rule_out = [&](const Rule& rule, Flaw (*flaw_of)(const Record&, const Readings&)) {
    std::vector<std::string> flaws;
    for (const Readings* phase : finished) {
      if (const Flaw flaw = flaw_of(record, *phase)) {
        flaws.push_back(fmt::format("in phase '{}', {}", phase->name(), *flaw));
        std::erase(sound, phase);
      }
    }
    if (flaws.empty()) return;
    if (flaws.size() > 1)
      flaws[0] += "; the same happened in " + text::counted(flaws.size() - 1, "other phase");
    report.add(rule, places_of(record.bottleneck), flaws[0]);
  };
  rule_out(rules::verify_retransmissions, lost_packets);
  if (is_held_back_by_receiver(evidence)) {
    rule_out(rules::verify_slow_host, unsaturated);
    report.findings.back().message += fmt::format(
        "; the senders can send more, so the receiver {}, or a link on the route to it, is slow",
        record.receiver.label());
  } else {
    rule_out(rules::verify_not_saturated, unsaturated);
  }
  rule_out(rules::verify_short_of_cpu, short_of_cpu);
  rule_out(rules::verify_other_traffic, shared_with_others);
  if (std::ranges::any_of(finished,
                          [](const Readings* phase) { return !phase->other_traffic(); })) {
    report.not_checked.push_back({"other traffic of under a tenth of the link",
                                  "the adapters' counters could not be read, or did not move"});
  }
  const auto excused = [](const Readings* phase) {
    return phase->utilisation() < kLeastUtilisation;
  };
  if (std::ranges::any_of(sound, excused)) {
    report.not_checked.push_back(
        {"the link's whole rate",
         "the Soft-RoCE machine kept pausing, and the link was full only while it ran"});
  }
  return sound;
}

}  // namespace ibwarden::verify
