#include <algorithm>
#include <set>

#include "checks.hpp"
#include "host_limits.hpp"
#include "ibwarden/fabric/by_cause.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "ibwarden/verify/rules.hpp"

namespace ibwarden::verify {
namespace {

const Rule& rule_for(Miss::Kind kind) {
  switch (kind) {
    case Miss::Kind::shared_lane: return rules::verify_shared_lane;
    case Miss::Kind::latency:
    case Miss::Kind::isolation: return rules::verify_latency;
    case Miss::Kind::paced_rate: return rules::verify_no_traffic;
    default: return rules::verify_share;
  }
}

// If the shares of all senders together are unequal and right, then weights set them, and a slow
// receiver's credits did not.
std::optional<std::string> doubt_about_receiver(const Evidence& evidence, const Misses& misses) {
  const bool is_cleared = std::ranges::count(misses, Miss::Kind::share, &Miss::kind) == 0 &&
                          !shares_were_level(evidence) &&
                          evidence.record.bottleneck.kind != Bottleneck::Kind::sender;
  if (is_cleared || evidence.sound.empty()) return std::nullopt;
  return sign_of_a_slow_receiver(evidence, misses.empty() ? FaintSigns::ignore : FaintSigns::heed);
}

void excuse_receiver(const Evidence& evidence, Misses& misses, Report& report) {
  const auto sign = doubt_about_receiver(evidence, misses);
  if (!sign || std::ranges::any_of(misses, &Miss::no_slow_host_would)) return;
  if (misses.empty() && !shares_were_level(evidence)) return;
  const Record& record = evidence.record;
  const bool has_one_port = record.bottleneck.kind == Bottleneck::Kind::sender;
  report.add(
      rules::verify_slow_host, {record.receiver.place()},
      fmt::format("{}, so {}{} may be slower than the link; a slow host decides the shares and the "
                  "latency, whatever the weights are; {}",
                  *sign, has_one_port ? record.senders.front().label() + " or " : "the receiver ",
                  record.receiver.label(),
                  misses.empty() ? "what was measured proves nothing" : misses.front().what));
  misses.clear();
}

// The sender, if any, that was so slow that it decided the shares instead of the fabric. Other
// senders take the bandwidth that it cannot use, so their shares move too. The port still decides
// the total, as long as it holds any sender back.
Sender slow_sender_behind(const Evidence& evidence, const Miss& miss) {
  const bool any_will_do = miss.kind == Miss::Kind::own_share;
  Sender slow;
  for (std::size_t i = 0; i < evidence.record.senders.size(); ++i) {
    if (!any_will_do && miss.sender.value_or(i) != i) continue;
    const bool flat_out = is_flat_out(evidence, *miss.phase, i);
    if (!flat_out && !any_will_do) return std::nullopt;
    if (flat_out && is_host_limited(evidence, i)) slow = i;
  }
  return slow;
}

void excuse_senders(const Evidence& evidence, Misses& misses, Report& report) {
  std::set<std::size_t> named;
  std::erase_if(misses, [&](const Miss& miss) {
    const Sender slow = slow_sender_behind(evidence, miss);
    if (!slow || !named.insert(*slow).second) return slow.has_value();
    const Party& party = evidence.record.senders[*slow];
    report.add(
        rules::verify_slow_host, {party.place()},
        fmt::format(
            "the sender {} cannot send more than {}, which is below the rate of its links; its "
            "shares may be decided by the slow host or a poor link instead of the weights; {}",
            party.label(),
            text::format_bit_rate(evidence.find(PhaseKind::solo, *slow)->bits_per_second()),
            miss.what));
    return true;
  });
}

// A forced traffic class puts every class in one queue, whatever the fabric does. Returns whether
// any host forces one.
bool report_forced_classes(const Record& record, bool did_harm, Report& report) {
  std::vector<Party> parties = record.senders;
  parties.push_back(record.receiver);
  std::erase_if(parties, [](const Party& party) { return !party.port.forced_traffic_class; });
  for (const Party& party : parties) {
    const unsigned forced = party.port.forced_traffic_class.value();
    report
        .add(rules::verify_forced_class, {party.place()},
             fmt::format("{} sends all its RDMA traffic with the traffic class {} (DSCP {})",
                         party.label(), forced, forced / 4))
        .severity = did_harm ? Severity::error : Severity::warning;
  }
  return !parties.empty();
}

// Makes one finding for each kind of miss. Misses of latency, isolation or paced rate get one for
// each class.
void report_misses(const Record& record, const Misses& misses, Report& report) {
  ByCause<std::pair<Miss::Kind, Classes>, Misses> gathered;
  for (const Miss& miss : misses) {
    gathered[{miss.kind, miss.kind >= Miss::Kind::latency ? miss.classes : Classes{}}].push_back(
        miss);
  }
  for (const auto& [cause, alike] : gathered) {
    const Miss& first = alike.front();
    std::set<Sender> senders;
    for (const Miss& miss : alike) senders.insert(miss.sender);
    const Sender only = senders.size() == 1 ? first.sender : Sender{};
    Suspects suspects = suspects_for(record, only, first.kind == Miss::Kind::latency);
    if (suspects.places.empty()) {
      const bool is_its_own = only && record.senders.size() > 1;
      suspects.places =
          is_its_own ? Places{record.senders[*only].place()} : places_of(record.bottleneck);
      if (record.bottleneck.adaptation) {
        suspects.words = "; the fault may also be at any other port that adaptive routing chose";
      }
    }
    const std::string others =
        senders.size() > 1
            ? ", and the same happened from " + text::counted(senders.size() - 1, "other sender")
            : "";
    report.add(
        rule_for(first.kind), std::move(suspects.places),
        fmt::format("{}{}; likely cause: {}{}", first.what, others, first.cause, suspects.words));
  }
}

}  // namespace

Suspects suspects_for(const Record& record, Sender sender, bool back_too) {
  constexpr std::size_t kMostInWords = 2;
  Suspects suspects;
  const auto take = [&](const std::vector<Hop>& hops) {
    for (const Hop& hop : hops) {
      PortPlace place = hop.place;
      place.note = hop.flaw;
      if (hop.flaw.empty() || std::ranges::count(suspects.places, Place(place)) != 0) continue;
      suspects.places.emplace_back(place);
      if (suspects.places.size() > kMostInWords) continue;
      suspects.words +=
          fmt::format("; {} port {} {}", place.node, place.port.value_or(PortNumber{}), hop.flaw);
    }
  };
  for (const bool back : {false, true}) {
    if (back && (!back_too || !suspects.places.empty())) break;
    for (std::size_t i = 0; i < record.paths.size(); ++i) {
      if (sender.value_or(i) != i) continue;
      const Path& path = record.paths[i];
      take(back ? path.back : path.there);
      if (path.spread) take(back ? path.spread->flawed_back : path.spread->flawed_there);
    }
  }
  return suspects;
}

Misses assign_blame(const Evidence& evidence, Misses misses, Report& report) {
  if (report_forced_classes(evidence.record, !misses.empty(), report)) {
    for (Miss& miss : misses) miss.cause = "a host forces one traffic class on all its QPs";
  } else {
    excuse_receiver(evidence, misses, report);
    excuse_senders(evidence, misses, report);
  }
  report_misses(evidence.record, misses, report);
  return misses;
}

}  // namespace ibwarden::verify
