#include "stage.hpp"

#include <algorithm>

#include "ibwarden/sm/rules.hpp"
#include "ibwarden/text/units.hpp"
#include "status/checks.hpp"

namespace ibwarden::sm {

void StageRecorder::update() {
  stage_.ended = poller_.now();
  if (!stage_.status) {
    stage_.status = action_.status();
    command_ended_ = stage_.ended;
  }
  stage_.masters = poller_.masters();
  stage_.settled = poller_.is_settled();
  stage_.blind = poller_.was_blind();
  // If a manager stops being master and then becomes master again, the loss counts from when it
  // first stopped.
  const sweep::PolledManager& old = poller_.polled(outgoing_);
  if (!stage_.lost && !old.is(ManagerState::master)) {
    stage_.lost = std::max(old.last_master, stage_.began);
    stage_.handed_over = old.is(ManagerState::standby);
  } else if (stage_.lost && old.is(ManagerState::master) && !old.returned && !old.discovering) {
    stage_.lost = std::nullopt;
  }
  const sweep::Readiness& readiness = poller_.readiness();
  if (readiness.since <= stage_.began) return;
  stage_.readiness = readiness;
  const std::optional<Instant> discovering = poller_.polled(readiness.master).discovering;
  stage_.discovering = discovering >= stage_.began ? discovering : std::nullopt;
  // After a spell with two masters, the time counts from the moment that there were two.
  if (stage_.lost) stage_.lost = std::min(*stage_.lost, readiness.since);
}

std::string how_it_ended(const Stage& stage) {
  return stage.status ? fmt::format("exited with status {}", *stage.status)
                      : fmt::format("had not ended after {}",
                                    text::format_duration(stage.ended - stage.began));
}

void add_doubt(Report& report, std::string message, std::string_view fix) {
  Finding& finding = report.add(rules::sm_drill_inconclusive, {}, std::move(message));
  if (!fix.empty()) finding.fix = fix;
}

Places places_of_masters(const Stage& stage, const Fabric& fabric) {
  Places where;
  for (const PortRef port : stage.masters) where.emplace_back(place_of(fabric, port, "master"));
  return where;
}

std::string what_is_unsettled(const Stage& stage, const Fabric& fabric) {
  if (stage.masters.empty()) return "no manager is master";
  if (stage.masters.size() > 1) return fmt::format("{} managers are master", stage.masters.size());
  const bool pointing = stage.readiness && stage.readiness->pointing;
  return fmt::format("{} is master, but {}", name_of(fabric, stage.masters[0]),
                     pointing ? "its SA does not answer" : "ports do not point at it");
}

void add_moments_of_readiness(const Stage& stage, const Stage& takeover, const std::string& who,
                              bool budgeted, Timeline& timeline) {
  const auto at = [&](std::optional<Instant> when) {
    return when ? std::optional(on_timeline(takeover, *when)) : std::nullopt;
  };
  const sweep::Readiness readiness = stage.readiness.value_or(sweep::Readiness{});
  timeline.moments.push_back(
      {who + " is master", stage.readiness ? at(readiness.since) : std::nullopt});
  // A step that had not happened when the watching ended is late only if the budget had passed by
  // then.
  const bool cut_short = budgeted && on_timeline(takeover, stage.ended) <= timeline.budget;
  const auto add = [&](std::string name, std::optional<Instant> when) {
    const bool is_open = cut_short && !when;
    timeline.moments.push_back({std::move(name), at(when),
                                is_open ? "the drill ended before the budget had passed" : "",
                                budgeted && !is_open});
  };
  add("ports point at it", readiness.pointing);
  add("its SA answers", readiness.answering);
}

text::Json seconds_or_null(std::optional<Duration> time) {
  return time ? text::Json(FractionalSeconds(*time).count()) : text::Json();
}

}  // namespace ibwarden::sm
