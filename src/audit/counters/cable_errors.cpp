#include <algorithm>

#include "counts.hpp"
#include "ibwarden/audit/bit_error_limits.hpp"
#include "ibwarden/audit/rules.hpp"
#include "ibwarden/text/strings.hpp"
#include "suspects.hpp"

namespace ibwarden::audit {
namespace {

// Each count means at least one wrong bit. These counters may count the same bits, so they are not
// added up.
constexpr std::array kBitErrors = {Counter::symbol_errors, Counter::receive_errors,
                                   Counter::fec_uncorrectable_blocks};
constexpr std::array kLinkUpsets = {Counter::link_error_recoveries,
                                    Counter::local_link_integrity_errors,
                                    Counter::buffer_overrun_errors};

// Returns 0 if the link's rate or the elapsed time is not known.
double bits_received(const CounterReview& review, PortRef port, const Counts& counts) {
  if (!counts.activity()) return 0;
  return review.fabric().port(port).rate.bits_per_second() * review.activity()->elapsed().count();
}

// Symbol errors and recoveries come in bursts while a link goes down and trains.
bool is_training_noise(const CounterReview& review, PortRef port, const Counts& counts,
                       Counter counter) {
  const auto peer = review.fabric().port(port).peer;
  return (counter == Counter::symbol_errors || counter == Counter::link_error_recoveries) &&
         (review.recabled(port) ||
          (peer && review.restarted(*peer) && counts.of(Counter::link_downed) != 0));
}

struct ErrorVerdict {
  std::vector<Counter> counters;  // that have moved
  std::uint64_t bit_errors = 0;
  double bit_error_rate = 0;  // 0 for a total
  bool at_fault = false;
};

ErrorVerdict judge_errors(const CounterReview& review, PortRef port, const Counts& counts) {
  const Thresholds& limits = review.limits;
  ErrorVerdict verdict;
  const auto moved = [&](Counter counter) {
    const bool kept = counts.of(counter) != 0 && !is_training_noise(review, port, counts, counter);
    if (kept) verdict.counters.push_back(counter);
    return kept ? counts.of(counter) : 0;
  };
  for (const Counter counter : kBitErrors) {
    if (counter == Counter::fec_uncorrectable_blocks && review.retransmits(port)) continue;
    verdict.bit_errors = std::max(verdict.bit_errors, moved(counter));
  }
  if (const double bits = bits_received(review, port, counts); bits > 0) {
    const bool fast = review.fabric().port(port).rate.speed >= Speed::hdr;
    verdict.bit_error_rate = static_cast<double>(verdict.bit_errors) / bits;
    verdict.at_fault =
        verdict.bit_errors >= kFewestBitErrors &&
        verdict.bit_error_rate >= (fast ? limits.hdr_bit_error_rate : limits.bit_error_rate);
  } else {
    verdict.at_fault = static_cast<double>(verdict.bit_errors) >= limits.errors;
  }
  // A baseline from 'discover --counters' has no FEC counters, and must not hide what they show.
  for (const Counter counter : kBitErrors) {
    if (counter == Counter::fec_uncorrectable_blocks && review.retransmits(port)) continue;
    if (static_cast<double>(counts.total_without_baseline(counter)) < limits.errors) continue;
    verdict.counters.push_back(counter);
    verdict.at_fault = true;
  }
  for (const Counter counter : kLinkUpsets) {
    const double limit = counter == Counter::link_error_recoveries ? limits.recoveries : 1;
    verdict.at_fault |= static_cast<double>(moved(counter)) >= limit;
  }
  return verdict;
}

// A switch that has begun to send a packet on when it finds the damage marks it as bad, and every
// later hop counts it as a remote error. Returns how many such ports lie beyond `culprit`.
std::size_t explain_echoes(CounterReview& review, PortRef culprit) {
  const Fabric& fabric = review.fabric();
  std::size_t echoes = 0;
  for (std::vector<NodeId> pending = {culprit.node}; !pending.empty();) {
    const NodeId node = pending.back();
    pending.pop_back();
    if (!fabric.node(node).is_switch()) continue;
    for (const PortRef port : fabric.ports_of(node)) {
      const auto next = review.at_far_end(port);
      if (!next || next->of(Counter::remote_physical_errors) == 0) continue;
      const PortRef peer = fabric.port(port).peer.value();
      if (review.explained(peer, Counter::remote_physical_errors)) continue;
      review.explain(peer, Counter::remote_physical_errors);
      pending.push_back(peer.node);
      ++echoes;
    }
  }
  return echoes;
}

std::string accuse(CounterReview& review, PortRef port, const Counts& counts,
                   const ErrorVerdict& verdict) {
  std::vector<std::string> notes;
  bool lower_bound = false;
  for (const Counter counter : verdict.counters) {
    notes.push_back(counts.describe(counter));
    review.explain(port, counter);
    lower_bound |= counts.activity() && !counts.activity()->per_second(counter);
  }
  if (verdict.bit_error_rate > 0) {
    notes.push_back(fmt::format("bit error rate {}{:.1e}", lower_bound ? "at least " : "",
                                verdict.bit_error_rate));
  }
  if (review.activity() && !counts.activity()) notes.emplace_back("in total");
  if (const std::size_t echoes = verdict.bit_errors != 0 ? explain_echoes(review, port) : 0) {
    notes.push_back(fmt::format("damaged packets seen at {}", text::counted(echoes, "later port")));
  }
  return text::join(notes, ", ");
}

void find_strained_fec(CounterReview& review) {
  Suspects suspects(review.fabric());
  std::size_t unknown = 0;
  for (const auto& [port, counts] : review.eventful) {
    const Counter mended = counts.has(Counter::fec_corrected_symbols)
                               ? Counter::fec_corrected_symbols
                               : Counter::fec_corrected_blocks;
    const double bits = bits_received(review, port, counts);
    if (bits <= 0) continue;
    const double rate = static_cast<double>(counts.of(mended)) / bits;
    if (rate >= review.limits.corrected_error_rate) {
      suspects.add(port, rate,
                   fmt::format("{}, bit error rate before correction at least {:.1e}",
                               counts.describe(mended), rate));
    } else if (counts.saturated(mended)) {
      ++unknown;
    }
  }
  suspects.report(review.report, rules::link_fec,
                  "needed much error correction" + review.in_period());
  if (unknown != 0) {
    review.report.not_checked.push_back(
        {"corrected errors at " + text::counted(unknown, "port"), "their counters are saturated"});
  }
}

}  // namespace

void find_cable_errors(CounterReview& review) {
  Suspects suspects(review.fabric());
  for (const auto& [port, counts] : review.eventful) {
    const ErrorVerdict verdict = judge_errors(review, port, counts);
    if (!verdict.at_fault) continue;
    suspects.add(port, static_cast<double>(verdict.bit_errors),
                 accuse(review, port, counts, verdict));
  }
  Finding* finding = suspects.report(review.report, rules::link_errors,
                                     "counted cable errors" + review.in_period());
  if (finding != nullptr && !review.activity()) {
    finding->fix =
        "these totals may be old: if they rise with --sample 60s, clean, reseat or replace the "
        "cable";
  }
  find_strained_fec(review);
}

}  // namespace ibwarden::audit
