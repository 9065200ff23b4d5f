#include <algorithm>
#include <cmath>

#include "checks.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "ibwarden/verify/rules.hpp"

namespace ibwarden::verify {
namespace {

using Classes = std::vector<std::size_t>;

struct Deviation {
  const Readings* phase = nullptr;
  Estimate share;
  double off = 0;
};

// The phase in which a class is furthest from its share: for certain, or at worst.
Deviation furthest(const Record& record, const Phases& phases, std::size_t promise, bool certain) {
  Deviation worst;
  for (const Readings* phase : phases) {
    const Estimate share = phase->share(promise);
    const double off = std::abs(share.value - *record.promises[promise].share) +
                       (certain ? -share.margin : share.margin);
    if (worst.phase == nullptr || off > worst.off) worst = {phase, share, off};
  }
  return worst;
}

std::string names_of(const Record& record, const Classes& classes) {
  std::vector<std::string> names;
  names.reserve(classes.size());
  for (const std::size_t promise : classes) names.push_back(record.promises[promise].name);
  return text::listed(names);
}

// The classes whose shares move with the aggressor, which weights would not allow.
Classes unsteady(const Record& record, const Phases& sound, const Classes& shared) {
  Classes moving;
  for (const std::size_t promise : shared) {
    const auto share_in = [&](const Readings* phase) { return phase->share(promise).value; };
    const auto [least, most] = std::ranges::minmax(sound, {}, share_in);
    if (share_in(most) - share_in(least) > record.tolerance) moving.push_back(promise);
  }
  return moving;
}

std::string cause_of_shares(const Record& record, const Phases& sound, const Classes& shared,
                            const Classes& wrong) {
  if (const Classes moving = unsteady(record, sound, shared); moving.size() > 1) {
    const auto unmarked = std::ranges::count_if(moving, [&](std::size_t promise) {
      return record.promises[promise].dscp.value_or(0) == 0;
    });
    return fmt::format("{} wait in one queue, where more QPs win more: {}",
                       names_of(record, moving),
                       !record.receiver.port.ethernet ? "their SLs share a lane, or QoS is off"
                       : unmarked > 1 ? "the policy does not give each a DSCP, which RoCE needs"
                                      : "the port does not tell their DSCPs apart");
  }
  if (sound.size() == 1) return "the port has other weights than the policy, or none";
  const auto got_share_of = [&](std::size_t one, std::size_t other) {
    return std::abs(sound.front()->share(one).value - *record.promises[other].share) <=
           record.tolerance;
  };
  if (wrong.size() == 2 && got_share_of(wrong[0], wrong[1]) && got_share_of(wrong[1], wrong[0])) {
    return fmt::format("the weights or lanes of {} are swapped", names_of(record, wrong));
  }
  return "the port keeps the classes apart, but with other weights than the policy's";
}

// One that cannot send a little more than its share may get less through no fault of the port.
bool report_weak_classes(const Record& record, const Phases& alone, const Classes& shared,
                         Report& report) {
  bool any = false;
  for (const std::size_t promise : shared) {
    const double share = *record.promises[promise].share;
    const double reached = alone[promise] != nullptr ? alone[promise]->bits_per_second(promise) : 0;
    if (reached >= std::min(share * 1.1, 0.85) * record.bottleneck.bits_per_second) continue;
    any = true;
    report.add(rules::verify_weak_class, {},
               fmt::format("alone, {} sent only {}, {} of the link, and its share is {}",
                           record.promises[promise].name, text::format_bit_rate(reached),
                           percent(reached / record.bottleneck.bits_per_second), percent(share)));
  }
  return any;
}

}  // namespace

void check_shares(const Record& record, const Phases& alone, const Phases& sound, Report& report) {
  Classes shared;
  Classes wrong;
  std::vector<std::string> broken;
  std::vector<std::string> unclear;
  for (std::size_t i = 0; i < record.promises.size() && !sound.empty(); ++i) {
    const Promise& promise = record.promises[i];
    if (!promise.share) continue;
    shared.push_back(i);
    if (const Deviation worst = furthest(record, sound, i, true); worst.off > record.tolerance) {
      wrong.push_back(i);
      broken.push_back(fmt::format("{} got {} instead of {} in phase '{}'", promise.name,
                                   percent(worst.share.value), percent(*promise.share),
                                   worst.phase->name()));
    } else if (const Deviation near = furthest(record, sound, i, false);
               near.off > record.tolerance) {
      unclear.push_back(fmt::format("{} got {} give or take {:.1f} points in phase '{}', for {}",
                                    promise.name, percent(near.share.value),
                                    100 * near.share.margin, near.phase->name(),
                                    percent(*promise.share)));
    }
  }
  if (broken.empty() && unclear.empty()) return;
  if (report_weak_classes(record, alone, shared, report)) return;
  if (!broken.empty()) {
    report.add(rules::verify_share, places_of(record.bottleneck),
               fmt::format("{}; likely cause: {}", text::join(broken, "; "),
                           cause_of_shares(record, sound, shared, wrong)));
  } else {
    report.add(rules::verify_uncertain, {},
               fmt::format("{}; the tolerance is {:g} points", text::join(unclear, "; "),
                           100 * record.tolerance));
  }
}

void check_paced_rates(const Record& record, const Phases& sound, Report& report) {
  std::vector<bool> reported(record.promises.size());
  for (const Readings* phase : sound) {
    for (const Contribution& sender : phase->phase().senders) {
      for (const FlowRecord& flow : sender.flows) {
        const double due = flow.messages_per_second * phase->phase().measured().count();
        const double sent = static_cast<double>(bytes_in(flow)) / flow.spec.size;
        // A late thread loses a little. Half is lost only to a port.
        if (sent + 2 >= due / 2 || reported[flow.promise]) continue;
        reported[flow.promise] = true;
        report.add(
            rules::verify_no_traffic, places_of(record.bottleneck),
            fmt::format("{} sent {} of its paced rate in phase '{}'; likely cause: it does "
                        "not have priority at the port",
                        record.promises[flow.promise].name, percent(sent / due), phase->name()));
      }
    }
  }
}

}  // namespace ibwarden::verify
