#include "path_terms.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "ibwarden/fabric/addressed.hpp"
#include "ibwarden/qos/failover.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::qos::drift {
namespace {

// As OpenSM counts it, which takes FDR10 for QDR and FDR's lanes for 14 Gb/s.
unsigned path_gigabits(LinkRate rate) {
  if (rate.speed == Speed::fdr) return 14 * lanes(rate.width);
  if (rate.speed == Speed::fdr10) rate.speed = Speed::qdr;
  return static_cast<unsigned>(std::lround(rate.bits_per_second() / 1e9));
}

// For a port that does not claim to know the codes that came with HDR, OpenSM takes an older one.
unsigned lowest_code_for(unsigned gigabits) {
  if (gigabits == 28) return 16;
  return gigabits == 50 ? 32 : std::min(gigabits, 300U);
}

}  // namespace

void TermJudge::Capacity::narrow_to(const Fabric& fabric, PortRef port) {
  const Port& seen = fabric.port(port);
  if (seen.settings && seen.settings->mtu_capability != 0) {
    mtu = std::min<unsigned>(mtu, seen.settings->mtu_capability);
  }
  if (seen.rate.known()) rate = std::min(rate, path_gigabits(seen.rate));
}

TermJudge::TermJudge(const Intent& intent, const Snapshot& snapshot, const opensm::PathModel& model)
    : intent_(intent), snapshot_(snapshot) {
  const Fabric& fabric = snapshot.fabric;
  for (const auto& [a, b, rate] : fabric.links()) {
    if (!fabric.node(b.node).is_switch() || a.node == b.node) continue;
    weakest_trunk_.narrow_to(fabric, a);
    weakest_trunk_.narrow_to(fabric, b);
  }
  if (!snapshot.paths) return;
  for (const PathAnswer& answer : *snapshot.paths) {
    if (!answer.terms) continue;
    highest_rate_ = std::max(highest_rate_, gigabits_of_rate_code(answer.terms->rate));
  }
  find_lifetime(model);
}

// It is subnet_timeout. If the policy leaves that to the site, the ports tell it, or else most of
// the answers.
void TermJudge::find_lifetime(const opensm::PathModel& model) {
  const auto& timeout = intent_.config.options.subnet_timeout;
  lifetime_ = timeout.value & 0x3fU;
  if (intent_.knows_site || timeout.given()) return;
  if (snapshot_.origin.local_port && !snapshot_.origin.forgets_settings()) {
    const auto& own = snapshot_.fabric.port(addressed_local_port(snapshot_)).settings;
    if (own) lifetime_ = own->subnet_timeout;
    if (own) return;
  }
  std::map<unsigned, std::size_t> votes;
  for (const auto& [query, sl, terms] : snapshot_.paths.value()) {
    if (!terms || query.source == query.destination || model.predict(query).rule != nullptr)
      continue;
    if (++votes[terms->lifetime] > votes[lifetime_]) lifetime_ = terms->lifetime;
  }
}

void TermJudge::judge_capacity(const PathAnswer& answer, const opensm::Level* level,
                               std::vector<Mismatch>& mismatches) {
  const Fabric& fabric = snapshot_.fabric;
  const PathQuery& query = answer.query;
  const PortRef first = fabric.port(query.source).peer.value_or(query.source);
  const PortRef last = fabric.port(query.destination).peer.value_or(query.destination);
  Capacity most;
  for (const PortRef port : {query.source, first, last, query.destination}) {
    most.narrow_to(fabric, port);
  }
  // OpenSM 3.3.23 has no code for NDR, and a site may hold back the newer codes.
  const bool is_newer_than_hdr = fabric.port(query.source).rate.speed > Speed::hdr;
  const auto highest_code = number_in(intent_.config.options, "max_rate_enum", 255);
  const bool may_be_capped = is_newer_than_hdr || highest_code.value_or(63) < 24;
  if (level != nullptr && level->mtu_limit) {
    most.mtu = std::min(most.mtu, bytes_of_mtu_code(*level->mtu_limit));
  }
  if (level != nullptr && level->rate_limit) {
    most.rate = std::min(most.rate, gigabits_of_rate_code(*level->rate_limit));
  }
  Capacity least = most;
  if (first.node != last.node && first != query.destination) {
    least = {std::min(most.mtu, weakest_trunk_.mtu), std::min(most.rate, weakest_trunk_.rate)};
  }
  least.rate = std::min(lowest_code_for(least.rate), may_be_capped ? highest_rate_ : UINT32_MAX);

  const auto judge = [&](unsigned found, unsigned low, unsigned high, std::string_view words,
                         std::string_view unit) {
    if (found == high || found == 0 || high == UINT32_MAX) return;
    if (found >= low && found < high) {
      ++maybe_limited_;
      return;
    }
    mismatches.push_back(
        {fmt::format("{} {}{}", words, found, unit), fmt::format("{}{}", high, unit)});
  };
  const PathTerms& terms = answer.terms.value();
  judge(bytes_of_mtu_code(terms.mtu), least.mtu, most.mtu, "an MTU of", "");
  judge(gigabits_of_rate_code(terms.rate), least.rate, most.rate, "a rate of", " Gb/s");
}

std::vector<Mismatch> TermJudge::judge(const PathAnswer& answer,
                                       const opensm::PathPrediction& path) {
  std::vector<Mismatch> mismatches;
  if (!answer.terms) {
    ++without_terms_;
    return mismatches;
  }
  const std::uint16_t pkey = opensm::base_pkey(answer.terms->pkey);
  if (intent_.knows_site &&
      std::ranges::count(path.partitions, pkey, &opensm::Partition::pkey) == 0) {
    mismatches.push_back({fmt::format("the P_Key {:#06x}", pkey),
                          fmt::format("{:#06x}", path.partitions.at(0)->pkey)});
  }
  // A port's path to itself crosses no cable, and has no lifetime.
  if (answer.query.source == answer.query.destination) return mismatches;
  judge_capacity(answer, path.level, mismatches);
  const bool level_sets_it = path.level != nullptr && path.level->packet_life;
  const unsigned lifetime = level_sets_it ? *path.level->packet_life & 0x3fU : lifetime_;
  if (answer.terms->lifetime != lifetime) {
    mismatches.push_back({fmt::format("a packet lifetime of {:#x}", answer.terms->lifetime),
                          fmt::format("{:#x}", lifetime)});
  }
  return mismatches;
}

void TermJudge::add_doubts(Report& report) const {
  if (without_terms_ != 0) {
    report.not_checked.push_back(
        {"the MTU, rate, lifetime and P_Key of paths", "this snapshot holds only their SLs"});
  }
  if (maybe_limited_ != 0) {
    report.not_checked.push_back(
        {"whether a level limits " + text::counted(maybe_limited_, "path"),
         "the SA gives less than their hosts' links carry, which a weaker cable between switches "
         "or an older code for the rate may explain"});
  }
  const auto& timeout = intent_.config.options.subnet_timeout;
  if (snapshot_.paths && lifetime_ != (timeout.value & 0x3fU)) {
    report.not_checked.push_back({fmt::format("the paths' packet lifetime of {:#x}", lifetime_),
                                  "the policy does not state subnet_timeout; give --base"});
  }
}

}  // namespace ibwarden::qos::drift
