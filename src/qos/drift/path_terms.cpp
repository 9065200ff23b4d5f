#include "path_terms.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "ibwarden/fabric/addressed.hpp"
#include "ibwarden/qos/failover.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::qos::drift {
namespace {

// The rate as OpenSM counts it: FDR10 counts as QDR, and each FDR lane as 14 Gb/s.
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

// OpenSM 3.3.23 has no code for NDR, and goes by the port's field for SDR, DDR and QDR instead.
bool is_old_code_for(Widths widths, unsigned gigabits) {
  return std::ranges::any_of(kWidths, [&](Width width) {
    const unsigned sdr = 2 * lanes(width);
    return widths.has(width) && (gigabits == sdr || gigabits == 2 * sdr || gigabits == 4 * sdr);
  });
}

}  // namespace

void TermJudge::Capacity::narrow_to(const Fabric& fabric, PortRef port) {
  const Port& seen = fabric.port(port);
  if (seen.settings && seen.settings->mtu_capability != 0) {
    mtu = std::min<unsigned>(mtu, seen.settings->mtu_capability);
  }
  if (seen.rate.known()) rate = std::min(rate, path_gigabits(seen.rate));
  if (seen.rate.speed > Speed::hdr) newer_than_hdr.add(seen.rate.width);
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
  find_lifetime(model);
  constexpr unsigned kNewestCode = 24;
  if (number_in(intent.config.options, "max_rate_enum", 255).value_or(63) >= kNewestCode) return;
  ceiling_ = 0;
  for (const auto& [query, sl, terms] : *snapshot.paths) {
    if (terms) ceiling_ = std::max(ceiling_, gigabits_of_rate_code(terms->rate));
  }
}

// A path's lifetime is subnet_timeout. If the policy does not state that, it is read from the local
// port, or else taken from the majority of the SA's answers.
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
  if (level != nullptr && level->mtu_limit) {
    most.mtu = std::min(most.mtu, bytes_of_mtu_code(*level->mtu_limit));
  }
  if (level != nullptr && level->rate_limit) {
    most.rate = std::min(most.rate, gigabits_of_rate_code(*level->rate_limit));
  }
  const bool has_trunks = first.node != last.node && first != query.destination;
  const Capacity trunk = has_trunks ? weakest_trunk_ : Capacity();
  const auto note = [&](bool is_explained, const std::string& found, const std::string& wanted) {
    if (is_explained) {
      maybe_limits_.insert(found);
    } else {
      mismatches.push_back({found, wanted});
    }
  };
  const unsigned mtu = bytes_of_mtu_code(answer.terms.value().mtu);
  if (mtu != most.mtu && mtu != 0 && most.mtu != UINT32_MAX) {
    note(mtu < most.mtu && mtu >= trunk.mtu, fmt::format("an MTU of {}", mtu),
         std::to_string(most.mtu));
  }
  const unsigned rate = gigabits_of_rate_code(answer.terms.value().rate);
  if (rate != most.rate && rate != 0 && most.rate != UINT32_MAX) {
    const unsigned least = std::min(lowest_code_for(std::min(most.rate, trunk.rate)), ceiling_);
    const bool may_be_lower = rate >= least || is_old_code_for(most.newer_than_hdr, rate) ||
                              is_old_code_for(trunk.newer_than_hdr, rate);
    note(rate < most.rate && may_be_lower, "a rate of " + path_rate_words(rate),
         path_rate_words(most.rate));
  }
}

std::vector<Mismatch> TermJudge::judge(const PathAnswer& answer,
                                       const opensm::PathPrediction& path) {
  std::vector<Mismatch> mismatches;
  if (!answer.terms) {
    ++without_terms_;
    return mismatches;
  }
  const std::uint16_t pkey = opensm::base_pkey(answer.terms->pkey);
  if (intent_.knows_partitions &&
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
  for (const std::string& limit : maybe_limits_) {
    report.not_checked.push_back(
        {"whether a qos-level limits paths to " + limit,
         "some paths have that limit although their hosts' links carry more; the reason could also "
         "be a weaker link between switches, or an OpenSM that has no code for the links' rate"});
  }
  const auto& timeout = intent_.config.options.subnet_timeout;
  if (snapshot_.paths && lifetime_ != (timeout.value & 0x3fU)) {
    report.not_checked.push_back({fmt::format("the paths' packet lifetime of {:#x}", lifetime_),
                                  "the policy does not state subnet_timeout; give --base"});
  }
}

}  // namespace ibwarden::qos::drift
