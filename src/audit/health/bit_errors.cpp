#include <algorithm>
#include <set>

#include "checks.hpp"
#include "counters/suspects.hpp"
#include "health/receivers.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::audit {
namespace {

// One bad block holds many wrong bits, so a short period with fewer may be a single event.
constexpr std::uint64_t kErrorsBeyondABurst = 30;
constexpr std::size_t kFewestLikePorts = 6;

PortRef cable_at(const Fabric& fabric, PortRef port) {
  return std::min(port, fabric.port(port).peer.value());
}

std::string describe_rate(ErrorStage stage, const MeasuredRate& measured) {
  const std::string when = measured.period ? "in the last " + text::format_period(*measured.period)
                                           : "since its counters were cleared";
  return fmt::format("{} bit error rate {:.1e} {}", stage, measured.rate, when);
}

struct Excess {
  double part_of_limit = 0;  // of the worst stage
  bool is_over = false;
  std::string note;
};

std::optional<Excess> excess_of(const Receiver& receiver,
                                const ByStage<std::optional<MeasuredRate>>& rates) {
  Excess excess;
  std::vector<std::string> notes;
  for (const ErrorStage stage : kErrorStages) {
    const auto& measured = rates[stage];
    const auto& limit = receiver.limits.error[stage];
    if (!measured || !limit || !measured->reaches(*limit * kWarningPart)) continue;
    excess.part_of_limit = std::max(excess.part_of_limit, measured->rate / *limit);
    excess.is_over |= measured->rate >= *limit &&
                      measured->errors.value_or(kErrorsBeyondABurst) >= kErrorsBeyondABurst;
    notes.push_back(
        fmt::format("{} (NVIDIA's limit is {:.2g})", describe_rate(stage, *measured), *limit));
  }
  if (notes.empty()) return std::nullopt;
  excess.note = text::join(notes, ", ");
  return excess;
}

// Returns the cables that it reported. Each cable is in one finding, chosen by its worse end.
std::set<PortRef> find_rates_at_their_limit(const Fabric& fabric,
                                            const std::vector<Receiver>& receivers,
                                            Report& report) {
  std::map<PortRef, Excess> excesses;
  std::set<PortRef> cables_over;
  for (const Receiver& receiver : receivers) {
    auto excess = excess_of(receiver, receiver.rates);
    if (!excess) continue;
    if (excess->is_over) cables_over.insert(cable_at(fabric, receiver.port));
    excesses.emplace(receiver.port, std::move(*excess));
  }
  Suspects over(fabric);
  Suspects near(fabric);
  std::set<PortRef> cables;
  for (const auto& [port, excess] : excesses) {
    cables.insert(cable_at(fabric, port));
    Suspects& suspects = cables_over.contains(cable_at(fabric, port)) ? over : near;
    suspects.add(port, excess.part_of_limit, excess.note);
  }
  if (Finding* finding = over.report(report, rules::link_ber, "too many bit errors")) {
    finding->severity = Severity::error;
  }
  near.report(report, rules::link_ber, "many bit errors");
  return cables;
}

// Errors come in bursts, so a quiet period must not hide them altogether.
void list_old_errors(const Fabric& fabric, const std::vector<Receiver>& receivers, Report& report) {
  Suspects suspects(fabric);
  for (const Receiver& receiver : receivers) {
    const auto excess = excess_of(receiver, receiver.lifetime);
    if (excess) suspects.add(receiver.port, excess->part_of_limit, excess->note);
  }
  suspects.report(report, rules::link_ber_past,
                  "had many bit errors, but few since the earlier reading");
}

double raw_rate_of(const Receiver& receiver) { return receiver.rates.raw.value().rate; }

// The 75th percentile of the raw rates of each kind of link. Healthy links differ by orders of
// magnitude, so a comparison with the median would report the noisiest healthy links.
std::map<LinkKind, double> usual_raw_rates(const std::vector<Receiver>& receivers) {
  std::map<LinkKind, std::vector<double>> by_kind;
  for (const Receiver& receiver : receivers)
    by_kind[receiver.kind].push_back(raw_rate_of(receiver));
  std::map<LinkKind, double> usual;
  for (auto& [kind, rates] : by_kind) {
    if (rates.size() < kFewestLikePorts) continue;
    std::ranges::sort(rates);
    usual[kind] = rates[(rates.size() - 1) * 3 / 4];
  }
  return usual;
}

void find_rising_rates(const Fabric& fabric, const std::vector<Receiver>& receivers,
                       const std::map<LinkKind, double>& usual, const Thresholds& thresholds,
                       Report& report) {
  Suspects suspects(fabric);
  for (const Receiver& receiver : receivers) {
    const MeasuredRate& raw = receiver.rates.raw.value();
    const auto& limit = receiver.limits.error.raw;
    if (!raw.reaches(least_outlying_rate(limit))) continue;
    std::vector<std::string> notes = {describe_rate(ErrorStage::raw, raw)};
    if (const auto before = receiver.earlier_raw_rate;
        before &&
        raw.reaches(std::max(*before * thresholds.climb_factor, least_climbing_rate(limit)))) {
      notes.push_back(fmt::format("it was {:.1e} before", *before));
    }
    if (const auto like = usual.find(receiver.kind);
        like != usual.end() && raw.reaches(like->second * thresholds.outlier_factor)) {
      notes.push_back(fmt::format("most similar links have {:.1e} or less", like->second));
    }
    if (notes.size() > 1) suspects.add(receiver.port, raw.rate, text::join(notes, ", and "));
  }
  suspects.report(report, rules::link_ber_rising,
                  "unusually many bit errors, though within the limit");
}

void list_unjudged(const std::vector<Receiver>& receivers, Report& report) {
  const auto list = [&](std::string_view what, std::string why, auto is_so) {
    const std::size_t ports = std::ranges::count_if(receivers, is_so);
    if (ports == 0) return;
    report.not_checked.push_back(
        {fmt::format("{} at {}", what, text::counted(ports, "port")), std::move(why)});
  };
  list("NVIDIA's exact limits for bit errors",
       "their FEC mode or medium is not known or not in NVIDIA's table, so the highest limits that "
       "may apply were used",
       [](const Receiver& each) { return !each.limits.is_exact && each.limits.error.raw; });
  list("a limit for raw bit errors",
       "NVIDIA's table has no limit for their speed, so they were only compared with similar links "
       "and with their own earlier rates",
       [](const Receiver& each) { return !each.limits.error.raw; });
  list("bit errors after correction",
       "their devices did not return both the effective and the symbol bit error rate",
       [](const Receiver& each) { return !each.rates.effective || !each.rates.symbol; });
}

void list_unread_ports(const Snapshot& snapshot, const Options& options, std::size_t read,
                       Report& report) {
  std::size_t ends = 0;
  bool hides_errors = false;
  for (const Link& link : snapshot.fabric.links()) {
    const auto is_inside = [&](PortRef end) {
      return snapshot.fabric.node(end.node).is_aggregation_node();
    };
    if (is_inside(link.a) || is_inside(link.b)) continue;
    ends += 2;
    hides_errors |= link.rate.speed >= Speed::hdr;
  }
  if (!snapshot.link_health.empty()) {
    if (read >= ends) return;
    list_as_not_checked(
        report, unread::link_health,
        fmt::format("this file lacks it for {}", text::counted(ends - read, "port")));
  } else if (options.wants_link_health) {
    list_as_not_checked(report, unread::link_health,
                        "this file does not hold it; save one with 'audit --link-health -o FILE'");
  } else if (hides_errors) {
    list_as_not_checked(report, unread::link_health,
                        "from HDR on, error correction hides a failing cable from the counters; "
                        "--link-health reads the bit error rates from the fabric");
  }
}

void describe_receivers(const Snapshot& snapshot, const std::vector<Receiver>& receivers,
                        Report& report) {
  const Receiver& worst = *std::ranges::max_element(receivers, {}, raw_rate_of);
  std::optional<double> hottest;
  for (const auto& [port, health] : snapshot.link_health)
    hottest = std::max(hottest, health.celsius);
  std::string line = fmt::format("Link health of {}: the highest raw bit error rate is {:.1e}",
                                 text::counted(receivers.size(), "port"), raw_rate_of(worst));
  if (hottest) line += fmt::format(", and the hottest module is at {:.0f} C", *hottest);
  report.headlines.push_back(std::move(line));
  report.summary.emplace_back("link_health",
                              text::Json::Object{{"ports", receivers.size()},
                                                 {"highest_raw_ber", raw_rate_of(worst)},
                                                 {"highest_celsius", hottest}});
}

}  // namespace

void check_bit_errors(const Snapshot& snapshot, const Options& options, Report& report) {
  const Fabric& fabric = snapshot.fabric;
  std::vector<Receiver> receivers = receivers_of(snapshot, options);
  list_unread_ports(snapshot, options, receivers.size(), report);
  if (receivers.empty()) return;
  describe_receivers(snapshot, receivers, report);
  list_unjudged(receivers, report);
  const std::map<LinkKind, double> usual = usual_raw_rates(receivers);
  const std::set<PortRef> named = find_rates_at_their_limit(fabric, receivers, report);
  std::erase_if(receivers,
                [&](const Receiver& each) { return named.contains(cable_at(fabric, each.port)); });
  find_rising_rates(fabric, receivers, usual, options.thresholds, report);
  list_old_errors(fabric, receivers, report);
}

}  // namespace ibwarden::audit
