#include "health/repairs.hpp"

#include "ibwarden/audit/bit_error_limits.hpp"
#include "ibwarden/audit/rules.hpp"

namespace ibwarden::audit {
namespace {

// Since the baseline, or since the counters were cleared if that was later.
std::optional<BitCounts> counted_since(const LinkHealth& before, const LinkHealth& now,
                                       ErrorStage stage) {
  if (!now.has_count_of(stage)) return std::nullopt;
  const auto between =
      before.counts ? counted_between(*before.counts, now.counts.value()) : std::nullopt;
  return between ? between : now.counts;
}

std::optional<std::string> doubt_about_stage(const LinkHealth& before, const LinkHealth& now,
                                             ErrorStage stage, std::optional<double> limit,
                                             double sound_below) {
  const auto lifetime = now.rate_of(stage);
  if (!lifetime) return fmt::format("its {} bit error rate was not read now", stage);
  const auto period = counted_since(before, now, stage);
  if (period && !is_long_enough(*period, limit)) {
    return fmt::format(
        "too little time has passed to measure its {} bit error rate; try again later", stage);
  }
  const double rate = period ? period->rate_of(stage) : *lifetime;
  if (rate < sound_below) return std::nullopt;
  return fmt::format("its {} bit error rate is still {:.1e}", stage, rate);
}

}  // namespace

std::optional<std::string> doubt_about_repair(std::string_view rule, const Snapshot& baseline,
                                              PortRef port, const LinkHealth* now) {
  const LinkHealth& before = baseline.link_health.at(port);
  if (now == nullptr) return "its link health was not read now";
  if (rule == rules::link_hot.name) {
    const bool is_unread = before.celsius && !now->celsius && now->medium != Medium::copper;
    return is_unread ? std::optional<std::string>("its temperature was not read now")
                     : std::nullopt;
  }
  if (!baseline.fabric.port(port).peer) return std::nullopt;
  // Uses the baseline's limits, because today's would be higher if the medium or FEC mode was not
  // read.
  const BitErrorLimits limits = limits_for(kind_of_link(baseline, port));
  for (const ErrorStage stage : kErrorStages) {
    const auto was = before.rate_of(stage);
    const auto& limit = limits.error[stage];
    std::optional<double> sound_below;
    if (was && limit && *was >= *limit * kWarningPart) sound_below = *limit * kWarningPart;
    // link.ber-rising also disappears when similar links become just as bad, so the rate must have
    // fallen.
    const bool stood_out = rule == rules::link_ber_rising.name && stage == ErrorStage::raw &&
                           was >= least_outlying_rate(limit);
    if (stood_out) sound_below = std::max(was.value() / 2, least_outlying_rate(limit));
    if (!sound_below) continue;
    if (auto why = doubt_about_stage(before, *now, stage, limit, *sound_below)) return why;
  }
  return std::nullopt;
}

}  // namespace ibwarden::audit
