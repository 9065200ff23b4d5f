#include <algorithm>

#include "ibwarden/sm/watch.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::sm {
namespace {

std::string names_and_guids(const std::vector<KnownManager>& managers) {
  std::vector<std::string> names;
  names.reserve(managers.size());
  for (const KnownManager& each : managers)
    names.push_back(fmt::format("{} [{}]", each.node, each.guid));
  return text::listed(names);
}

}  // namespace

std::string to_string(Event::Kind kind) {
  constexpr std::array kNames = {"master", "standbys",  "split", "lost",
                                 "outage", "recovered", "blind", "command"};
  return kNames.at(number(kind));
}

bool Watchdog::would_raise_alarm(const Look& look, sweep::Instant now) const {
  return !in_outage_ && look.kind == Look::Kind::unserved && kind_ == look.kind &&
         now - since_ >= times_.grace;
}

std::vector<Event> Watchdog::observe(const Look& look, sweep::Instant now) {
  std::vector<Event> events;
  const bool alarm = would_raise_alarm(look, now);
  const bool changed = kind_ != look.kind;
  if (changed) since_ = now;
  kind_ = look.kind;
  const std::string lasted = text::format_duration(now - since_);
  if (look.kind == Look::Kind::served) {
    note_managers(look, changed, events);
    if (in_outage_ && now - since_ >= times_.recovery) {
      in_outage_ = false;
      events.push_back(
          {Event::Kind::recovered, "the outage is over: a master has served for " + lasted});
    }
  } else if (changed) {
    events.push_back(
        look.kind == Look::Kind::blind
            ? Event{Event::Kind::blind, look.why + ", so the state of the managers is not known"}
            : Event{Event::Kind::lost, look.why});
  } else if (alarm) {
    in_outage_ = true;
    events.push_back({Event::Kind::outage, fmt::format("for {}, {}", lasted, look.why)});
  }
  return events;
}

void Watchdog::note_managers(const Look& look, bool resumed, std::vector<Event>& events) {
  const bool was_split = std::exchange(split_, look.masters.size() > 1);
  if (split_ && !was_split) {
    events.push_back({Event::Kind::split, names_and_guids(look.masters) + " are master at once"});
  }
  if (look.masters.size() != 1) return;
  const KnownManager& master = look.masters.front();
  const bool is_new = master_ && master_->guid != master.guid;
  if (resumed || was_split || is_new || !master_) {
    events.push_back({Event::Kind::master,
                      fmt::format("{} is master{}", names_and_guids({master}),
                                  is_new ? "; it was " + names_and_guids({*master_}) : "")});
  }
  master_ = master;
  if (standbys_ == look.standbys) return;
  standbys_ = look.standbys;
  events.push_back({Event::Kind::standbys, look.standbys.empty()
                                               ? "there is no standby"
                                               : "standing by: " + names_and_guids(look.standbys)});
}

}  // namespace ibwarden::sm
