#include <algorithm>
#include <cmath>

#include "checks.hpp"
#include "ibwarden/fabric/adaptive.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "ibwarden/verify/rules.hpp"

namespace ibwarden::verify {
namespace {

// A class that cannot send clearly more than its share would look right with any larger weight, and
// may get less through no fault of the port.
Classes strong_classes(const Evidence& evidence, Report& report) {
  const Record& record = evidence.record;
  Classes strong;
  for (const std::size_t promise : classes_with_shares(record)) {
    const double share = *record.promises[promise].share;
    const Readings* alone = evidence.alone[promise];
    const double reached = alone != nullptr ? alone->bits_per_second(promise) : 0;
    const double part = reached / record.bottleneck.bits_per_second;
    // An emulated machine may pause, but has no limit on one class.
    const double needed =
        record.receiver.port.software ? share / 2 : share + 1.5 * record.tolerance;
    if (record.promises[promise].is_lossy || alone == nullptr || part >= std::min(needed, 0.85)) {
      strong.push_back(promise);
      continue;
    }
    report.add(rules::verify_weak_class, {},
               fmt::format("alone, {} sent only {}, {} of the link, and its share is {}",
                           record.promises[promise].name, text::format_bit_rate(reached),
                           percent(part), percent(share)));
  }
  return strong;
}

// The shares of all senders together, or of one, in some phases.
class Split {
 public:
  Split(const Record& record, const Classes& judged, Phases phases, Sender sender)
      : record_(record), judged_(judged), phases_(std::move(phases)), sender_(sender) {}

  std::optional<Miss> miss(Miss::Kind kind) const {
    Miss miss = {kind, {}, sender_, nullptr};
    std::vector<std::string> broken;
    for (const std::size_t promise : judged_) {
      const Deviation worst = furthest(promise, true);
      const bool starves =
          !sender_ && worst.phase != nullptr && is_starved(worst.share, worst.wanted);
      if (worst.off <= record_.tolerance && !starves) continue;
      miss.classes.push_back(promise);
      if (miss.phase == nullptr) miss.phase = worst.phase;
      broken.push_back(fmt::format("{} got {} instead of {} in phase '{}'",
                                   record_.promises[promise].name, percent(worst.share.value),
                                   percent(worst.wanted), worst.phase->name()));
    }
    miss.what = whose() + text::join(broken, "; ");
    return broken.empty() ? std::nullopt : std::optional(std::move(miss));
  }

  // Empty if every confidence interval is within the tolerance.
  std::string doubt() const {
    std::vector<std::string> unclear;
    for (const std::size_t promise : judged_) {
      const Deviation near = furthest(promise, false);
      if (near.off <= record_.tolerance) continue;
      unclear.push_back(
          fmt::format("{} got {} give or take {:.1f} points in phase '{}', and its share is {}",
                      record_.promises[promise].name, percent(near.share.value),
                      100 * near.share.margin, near.phase->name(), percent(near.wanted)));
    }
    return unclear.empty() ? "" : whose() + text::join(unclear, "; ");
  }

 private:
  struct Deviation {
    const Readings* phase = nullptr;
    Estimate share;
    double wanted = 0;
    double off = 0;
  };

  std::string whose() const {
    return sender_ ? fmt::format("of what {} sent, ", record_.senders[*sender_].label()) : "";
  }

  // The phase in which a class is furthest from its share. If `certain`, the confidence margin is
  // subtracted from the distance, and otherwise added. The judged classes divide the bandwidth that
  // the weak classes leave.
  Deviation furthest(std::size_t promise, bool certain) const {
    const Classes all = classes_with_shares(record_);
    Deviation worst;
    for (const Readings* phase : phases_) {
      double promised = 0;
      double left = 0;
      for (const std::size_t each : judged_) {
        promised += *record_.promises[each].share;
        left +=
            judged_ == all ? *record_.promises[each].share : phase->share(each, all, sender_).value;
      }
      const double wanted = *record_.promises[promise].share * left / promised;
      const Estimate share = phase->share(promise, all, sender_);
      const double off = std::abs(share.value - wanted) + (certain ? -share.margin : share.margin);
      if (worst.phase == nullptr || off > worst.off) worst = {phase, share, wanted, off};
    }
    return worst;
  }

  const Record& record_;
  const Classes& judged_;
  Phases phases_;
  Sender sender_;
};

// The classes whose shares move with the aggressor, which weights would not allow.
Classes unsteady(const Record& record, Phases phases) {
  std::erase_if(phases, [](const Readings* each) { return each->phase().kind == PhaseKind::push; });
  Classes moving;
  for (const std::size_t promise : phases.empty() ? Classes{} : classes_with_shares(record)) {
    const auto share_in = [&](const Readings* phase) { return phase->share(promise).value; };
    const auto [least, most] = std::ranges::minmax(phases, {}, share_in);
    if (share_in(most) - share_in(least) > record.tolerance) moving.push_back(promise);
  }
  return moving;
}

// A slow host levels the shares. It never adds to the largest, or favours one class over another
// that is promised as much.
bool favours_the_wrong_class(const Evidence& evidence) {
  const Record& record = evidence.record;
  const Readings* together = evidence.find(PhaseKind::together);
  if (std::ranges::count(evidence.sound, together) == 0 || record.format == 1) return false;
  const Classes shared = classes_with_shares(record);
  const std::size_t largest =
      std::ranges::max(shared, {}, [&](std::size_t i) { return record.promises[i].share; });
  if (together->share(largest).value > *record.promises[largest].share + record.tolerance)
    return true;
  return std::ranges::any_of(shared, [&](std::size_t one) {
    return std::ranges::any_of(shared, [&](std::size_t other) {
      return record.promises[one].share <= record.promises[other].share &&
             together->share(one).value > together->share(other).value + record.tolerance;
    });
  });
}

std::string why_in_one_queue(const Record& record, const Classes& classes) {
  if (!record.receiver.port.ethernet) return "their SLs share a lane, or QoS is off";
  const auto unmarked = std::ranges::count_if(
      classes, [&](std::size_t promise) { return record.promises[promise].dscp.value_or(0) == 0; });
  return unmarked > 1 ? "the policy does not give each class a DSCP, which RoCE needs"
                      : "the port does not tell their DSCPs apart";
}

void explain_totals(const Evidence& evidence, Miss& miss) {
  const Record& record = evidence.record;
  const Classes moving = unsteady(record, evidence.sound);
  const bool has_one_port = record.bottleneck.kind == Bottleneck::Kind::sender;
  miss.no_slow_host_would =
      favours_the_wrong_class(evidence) || (moving.size() > 1 && !has_one_port);
  const auto got_share_of = [&](std::size_t one, std::size_t other) {
    return std::abs(evidence.sound.front()->share(one).value - *record.promises[other].share) <=
           record.tolerance;
  };
  const Classes& wrong = miss.classes;
  if (moving.size() > 1) {
    miss.cause =
        fmt::format("{} wait in one queue, where the class with more {} gets more bandwidth: {}",
                    names_of(record, moving), has_one_port ? "QPs" : "senders or QPs",
                    why_in_one_queue(record, moving));
  } else if (evidence.sound.size() == 1) {
    miss.cause = "the port has other weights than the policy, or none";
  } else if (wrong.size() == 2 && got_share_of(wrong[0], wrong[1]) &&
             got_share_of(wrong[1], wrong[0])) {
    miss.cause = fmt::format("the weights or lanes of {} are swapped", names_of(record, wrong));
  } else {
    miss.cause = "the port keeps the classes apart, but with other weights than the policy's";
  }
}

// Splits the classes into statically and adaptively routed ones. There is one group if all are
// routed alike.
std::vector<Classes> by_routing(const Record& record, const Classes& classes) {
  const auto& adaptation = record.bottleneck.adaptation;
  std::vector<Classes> groups(2);
  for (const std::size_t promise : classes) {
    const bool adapts =
        adaptation && (adaptation->levels & level_bit(record.promises[promise].sl)) != 0;
    groups[adapts ? 1 : 0].push_back(promise);
  }
  if (groups[0].empty() || groups[1].empty()) groups.assign(1, classes);
  return groups;
}

// Checks the shares in several ways, starting with the check that says most about the cause.
class ShareCheck {
 public:
  ShareCheck(const Evidence& evidence, Misses& misses, Report& report)
      : evidence_(evidence),
        record_(evidence.record),
        misses_(misses),
        report_(report),
        judged_(strong_classes(evidence, report)) {
    std::ranges::copy_if(evidence.sound, std::back_inserter(symmetric_), &Readings::is_symmetric);
  }

  void run() {
    if (totals_miss(symmetric_, evidence_.sound) || senders_miss() ||
        totals_miss(evidence_.sound, evidence_.sound) || solos_miss() || doubt_.empty()) {
      return;
    }
    report_.add(rules::verify_uncertain, {},
                fmt::format("{}; the tolerance is {:g} points", doubt_, 100 * record_.tolerance));
  }

 private:
  std::optional<Miss> look_at(const Classes& classes, const Phases& phases, Sender sender,
                              Miss::Kind kind) {
    const Split split(record_, classes, phases, sender);
    if (doubt_.empty()) doubt_ = split.doubt();
    return split.miss(kind);
  }

  bool totals_miss(const Phases& decisive, const Phases& told) {
    const auto miss = look_at(judged_, decisive, {}, Miss::Kind::share);
    if (!miss) return false;
    if (routes_may_set_the_shares()) {
      doubt_the_ways(*miss);
      return true;
    }
    explain_totals(evidence_,
                   misses_.emplace_back(look_at(judged_, told, {}, Miss::Kind::share).value()));
    return true;
  }

  // A class that adapts comes to the contended port by more inputs than one that does not, and so
  // is divided among the senders in another way.
  std::vector<Classes> routed_alike() {
    std::vector<Classes> groups = by_routing(record_, judged_);
    if (groups.size() == 1) return groups;
    report_.not_checked.push_back(
        {"how each sender's bandwidth is split between adaptively routed classes and the others",
         "these classes take different paths, so only the total of all senders is judged"});
    std::erase_if(groups, [](const Classes& group) { return group.size() < 2; });
    return groups;
  }

  // Classes that keep to one narrow or slow link get less there, while the others go around it.
  bool routes_may_set_the_shares() const { return by_routing(record_, judged_).size() > 1; }

  // The switches' choices alone can move shares so far, so that is no miss.
  void doubt_the_ways(const Miss& miss) {
    const Suspects suspects = suspects_for(record_, miss.sender, false);
    report_.add(rules::verify_some_ways, suspects.places,
                miss.what +
                    "; the cause is either a port on one of the paths, or how adaptive routing "
                    "spread the packets" +
                    suspects.words);
  }

  // The total can be right while one sender's classes are not told apart.
  bool senders_miss() {
    const std::size_t before = misses_.size();
    if (record_.senders.size() == 1) return false;
    for (const Classes& classes : routed_alike()) {
      for (std::size_t i = 0; i < record_.senders.size(); ++i) {
        auto miss = look_at(classes, symmetric_, i, Miss::Kind::own_share);
        if (!miss) continue;
        if (record_.bottleneck.adaptation) {
          doubt_the_ways(*miss);
          return false;
        }
        miss->cause = "the classes share a lane on this sender's route, before the contended port";
        misses_.push_back(std::move(*miss));
      }
    }
    return misses_.size() > before;
  }

  // Alone, a sender contends the narrowest port of its own path.
  bool solos_miss() {
    const std::size_t before = misses_.size();
    for (std::size_t i = 0; i < record_.senders.size(); ++i) {
      const Readings* solo = evidence_.find(PhaseKind::solo, i);
      if (solo == nullptr) continue;
      if (!ran_cleanly(record_, *solo) ||
          std::ranges::any_of(record_.promises, &Promise::is_lossy)) {
        report_.not_checked.push_back(
            {"the weights of " + record_.senders[i].label(),
             "when it was the only sender, it did not keep its own port busy with every class"});
      } else if (auto miss = look_at(judged_, {solo}, i, Miss::Kind::solo_share)) {
        if (routes_may_set_the_shares()) {
          doubt_the_ways(*miss);
          return true;
        }
        miss->cause =
            "the sender's adapter, or the slowest port on its route, has other weights than the "
            "policy or ignores its weights";
        misses_.push_back(std::move(*miss));
      }
    }
    return misses_.size() > before;
  }

  const Evidence& evidence_;
  const Record& record_;
  Misses& misses_;
  Report& report_;
  Classes judged_;
  Phases symmetric_;
  std::string doubt_;
};

}  // namespace

void check_shares(const Evidence& evidence, Misses& misses, Report& report) {
  if (!evidence.sound.empty()) ShareCheck(evidence, misses, report).run();
}

}  // namespace ibwarden::verify
