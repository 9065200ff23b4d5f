#include <algorithm>

#include "checks.hpp"
#include "host_limits.hpp"
#include "ibwarden/text/units.hpp"
#include "ibwarden/verify/rules.hpp"

// Classes that share a lane get the same bandwidth, which may be just what the policy promises
// them. So each pair must be seen apart on each sender's path.
namespace ibwarden::verify {
namespace {

using std::chrono::nanoseconds;

enum class Queues { apart, shared, unclear };

constexpr double kLargestEntry = 16384;

// How many of the longest entries a high-priority class may have to wait for.
double turns_before(const Promise& high) {
  return high.turns ? std::max(1.0, high.turns->wait_bytes / kLargestEntry) : 1;
}

// The most that a probe in a lane of its own waits: some packets, the other class's turn at the
// arbiter, and what the hosts add when they are busy.
nanoseconds wait_in_own_lane(const Evidence& evidence, std::size_t sender, double turns) {
  nanoseconds hosts = std::chrono::microseconds(2);
  if (const Readings* solo = evidence.find(PhaseKind::solo, sender)) {
    for (const std::size_t promise : classes_with_shares(evidence.record)) {
      hosts = std::min(hosts, evidence.added_wait(*solo, sender, promise).value);
    }
  }
  const double entry =
      evidence.record.receiver.port.ethernet ? evidence.mtu_of(sender) : kLargestEntry;
  return evidence.time_for(6.0 * evidence.mtu_of(sender) + entry * turns, sender) +
         std::max(hosts, nanoseconds(300));
}

// A class that shares the lane on one hop of five waits a fifth as long as the loaded one.
Queues by_waits(Observation quiet, nanoseconds loaded, nanoseconds usual) {
  if (quiet.least > usual && quiet.value > loaded / 6) return Queues::shared;
  return quiet.most <= std::max(usual, loaded / 10) ? Queues::apart : Queues::unclear;
}

class Separation {
 public:
  Separation(const Evidence& evidence, std::size_t sender)
      : evidence_(evidence), record_(evidence.record), sender_(sender) {}

  // Whether `quiet` got more bandwidth than it could have got in one queue with `loaded`.
  bool rates_differ(std::size_t quiet, std::size_t loaded) const {
    const bool qps_would_win =
        record_.bottleneck.kind == Bottleneck::Kind::sender || record_.receiver.port.ethernet;
    return std::ranges::any_of(evidence_.sound, [&](const Readings* phase) {
      const FlowRecord* one = phase->flow(sender_, quiet);
      const FlowRecord* other = phase->flow(sender_, loaded);
      if (one == nullptr || other == nullptr || one->messages_per_second != 0 ||
          other->messages_per_second != 0 || one->spec.queue_pairs > other->spec.queue_pairs ||
          other->spec.read_percent != 0) {
        return false;
      }
      const Estimate part = phase->share(quiet, {quiet, loaded}, sender_);
      const bool was_outnumbered = one->spec.queue_pairs < other->spec.queue_pairs;
      return part.value - part.margin > (qps_would_win && was_outnumbered ? 0.35 : 0.52);
    });
  }

  // Finds a phase in which this sender was the only one to send `quiet`, and one of several to send
  // `loaded`, yet sent no more of `quiet`. With separate lanes it would have sent more.
  std::optional<Miss> tie(std::size_t quiet, std::size_t loaded) const {
    if (*record_.promises[quiet].share < 0.85 * *record_.promises[loaded].share)
      return std::nullopt;
    for (const Readings* phase : evidence_.sound) {
      if (!carries(*phase, quiet, loaded) || is_flat_out(evidence_, *phase, sender_) ||
          phase->bits_per_second(loaded, sender_) > 0.67 * phase->bits_per_second(loaded)) {
        continue;
      }
      return Miss{
          Miss::Kind::shared_lane,
          {quiet},
          sender_,
          phase,
          fmt::format("in phase '{}', {} sent no more {} traffic than {} traffic, although it was "
                      "the only sender of the first class and one of several for the second",
                      phase->name(), record_.senders[sender_].label(), record_.promises[quiet].name,
                      record_.promises[loaded].name),
          "the two classes share a lane on this sender's route, so one holds the other back",
          true};
    }
    return std::nullopt;
  }

  bool carries(const Readings& phase, std::size_t quiet, std::size_t loaded) const {
    return !phase.is_symmetric() && phase.phase().subject == loaded &&
           phase.flow(sender_, quiet) != nullptr && !record_.promises[quiet].is_lossy;
  }

  Queues waits(std::size_t quiet, std::size_t loaded, bool to_victim = false) const {
    const Readings* phase = evidence_.alone[loaded];
    if (phase == nullptr || record_.promises[loaded].is_lossy || !ran_cleanly(record_, *phase)) {
      return Queues::unclear;
    }
    return by_waits(evidence_.added_wait(*phase, sender_, quiet, to_victim),
                    evidence_.added_wait(*phase, sender_, loaded).value, own_wait(quiet, loaded));
  }

  // Where packets take several ways, a shared lane on one of them leaves the median as it was.
  std::optional<nanoseconds> wait_of_the_unlucky(std::size_t quiet, std::size_t loaded) const {
    constexpr double kUnlucky = 0.9;
    const Readings* idle = evidence_.find(PhaseKind::idle);
    const Readings* phase = evidence_.alone[loaded];
    if (idle == nullptr || phase == nullptr || !ran_cleanly(record_, *phase)) return std::nullopt;
    const nanoseconds usual = evidence_.observe(*idle, sender_, quiet, kUnlucky).value;
    const Observation seen = evidence_.observe(*phase, sender_, quiet, kUnlucky);
    const Observation added = {seen.least - usual, seen.value - usual};
    const Queues queues = by_waits(added, evidence_.added_wait(*phase, sender_, loaded).value,
                                   own_wait(quiet, loaded));
    return queues == Queues::shared ? std::optional(added.value) : std::nullopt;
  }

  Miss miss(Miss::Kind kind, std::size_t quiet, std::size_t loaded, const Readings& phase) const {
    const Promise& promise = record_.promises[quiet];
    Miss miss = {kind, {quiet}, sender_, &phase};
    miss.what =
        fmt::format("{}{} waited {} longer than without load in phase '{}', from {}", promise.name,
                    promise.high_priority ? " has high priority, but" : "",
                    text::format_duration(evidence_.added_wait(phase, sender_, quiet).value),
                    phase.name(), record_.senders[sender_].label());
    miss.cause = "it waits in one queue with " + record_.promises[loaded].name;
    const Queues to_victim = waits(quiet, loaded, true);
    miss.no_slow_host_would = to_victim == Queues::shared;
    if (to_victim != Queues::unclear) {
      miss.cause += to_victim == Queues::shared
                        ? ", at a port before the routes to the receiver and the victim diverge"
                        : ", at a port after the routes to the receiver and the victim diverge";
    }
    return miss;
  }

  std::optional<Miss> high_class_in_a_queue(std::size_t high) const {
    const Classes shared = classes_with_shares(record_);
    for (const std::size_t loaded : shared) {
      if (waits(high, loaded) != Queues::shared) continue;
      return miss(Miss::Kind::isolation, high, loaded, *evidence_.alone[loaded]);
    }
    for (const Readings* phase : evidence_.sound) {
      if (phase->phase().kind == PhaseKind::push) continue;
      const Observation own = evidence_.added_wait(*phase, sender_, high);
      const auto wait_of = [&](std::size_t promise) {
        return evidence_.added_wait(*phase, sender_, promise).value;
      };
      const std::size_t nearest = std::ranges::min(shared, {}, [&](std::size_t promise) {
        return std::chrono::abs(wait_of(promise) - own.value);
      });
      const double turns = turns_before(record_.promises[high]);
      if (own.least > wait_in_own_lane(evidence_, sender_, turns) &&
          own.value > wait_of(nearest) / 2 && phase->is_symmetric()) {
        return miss(Miss::Kind::isolation, high, nearest, *phase);
      }
    }
    return std::nullopt;
  }

 private:
  nanoseconds own_wait(std::size_t quiet, std::size_t loaded) const {
    const auto share = record_.promises[quiet].share;
    const double turns = share ? *record_.promises[loaded].share / std::max(*share, 0.001)
                               : turns_before(record_.promises[quiet]);
    return wait_in_own_lane(evidence_, sender_, std::max(turns, 1.0));
  }

  const Evidence& evidence_;
  const Record& record_;
  std::size_t sender_;
};

// Returns a pair of classes that were shown neither to share a lane nor to be separate, if any.
Classes check_pairs(const Evidence& evidence, std::size_t sender, Misses& misses, Report& report) {
  const Separation path(evidence, sender);
  const Classes shared = classes_with_shares(evidence.record);
  const auto is_lossy = [&](std::size_t i) { return evidence.record.promises[i].is_lossy; };
  Classes unclear;
  for (const std::size_t one : shared) {
    for (const std::size_t other : shared) {
      if (one == other || (is_lossy(one) && is_lossy(other)) || path.rates_differ(one, other) ||
          path.rates_differ(other, one)) {
        continue;
      }
      const Queues queues = path.waits(one, other);
      const std::optional<Miss> miss =
          queues == Queues::shared
              ? path.miss(Miss::Kind::shared_lane, one, other, *evidence.alone[other])
              : path.tie(one, other);
      if (miss) {
        misses.push_back(*miss);
        return {};
      }
      if (queues == Queues::unclear && path.waits(other, one) == Queues::unclear)
        unclear = {one, other};
      const NotChecked limit = {
          "whether classes with equal shares have a common lane that delays no probe",
          "that takes a sender that carries one class alone while all senders send the other, and "
          "some sender could not do so"};
      if (std::ranges::count(report.not_checked, limit) == 0) report.not_checked.push_back(limit);
    }
  }
  return unclear;
}

// Returns whether it found a sign of a shared lane.
bool check_every_way(const Evidence& evidence, std::size_t sender, Report& report) {
  const Record& record = evidence.record;
  if (record.paths.empty() || !record.paths[sender].spread) return false;
  for (const std::size_t loaded : classes_with_shares(record)) {
    for (std::size_t quiet = 0; quiet < record.promises.size(); ++quiet) {
      if (quiet == loaded ||
          (!record.promises[quiet].share && !record.promises[quiet].high_priority))
        continue;
      const auto wait = Separation(evidence, sender).wait_of_the_unlucky(quiet, loaded);
      if (!wait) continue;
      const Suspects suspects = suspects_for(record, sender, false);
      report.add(
          rules::verify_some_ways, suspects.places,
          fmt::format(
              "from {0}, a tenth of the probes of {1} waited {2} longer while {3} was sending; the "
              "two classes may share a lane at one of the ports that adaptive routing chose{4}",
              record.senders[sender].label(), record.promises[quiet].name,
              text::format_duration(*wait), record.promises[loaded].name, suspects.words));
      return true;
    }
  }
  return false;
}

bool has_miss_of(const Misses& misses, Miss::Kind kind, std::size_t promise) {
  return std::ranges::any_of(misses, [&](const Miss& miss) {
    return miss.kind == kind && std::ranges::count(miss.classes, promise) != 0;
  });
}

}  // namespace

void check_separation(const Evidence& evidence, Misses& misses, Report& report) {
  if (evidence.sound.empty()) return;
  const Record& record = evidence.record;
  // If the shares are wrong, that finding already covers a shared lane.
  const bool shares_hold = std::ranges::none_of(misses, [](const Miss& miss) {
    return miss.kind == Miss::Kind::share || miss.kind == Miss::Kind::own_share;
  });
  bool warned = false;
  for (std::size_t sender = 0; sender < record.senders.size(); ++sender) {
    for (std::size_t i = 0; i < record.promises.size(); ++i) {
      if (!record.promises[i].high_priority || has_miss_of(misses, Miss::Kind::latency, i))
        continue;
      if (auto miss = Separation(evidence, sender).high_class_in_a_queue(i)) {
        misses.push_back(std::move(*miss));
      }
    }
    const Classes unclear = shares_hold ? check_pairs(evidence, sender, misses, report) : Classes{};
    if (unclear.empty() || std::exchange(warned, true)) continue;
    report.add(rules::verify_not_shown, places_of(record.bottleneck),
               fmt::format("from {}, {} got about the same bandwidth in every phase, as they would "
                           "in one lane, and no probe showed that their lanes are separate",
                           record.senders[sender].label(), names_of(record, unclear)));
  }
  for (std::size_t sender = 0; sender < record.senders.size() && misses.empty(); ++sender) {
    if (check_every_way(evidence, sender, report)) break;
  }
}

}  // namespace ibwarden::verify
