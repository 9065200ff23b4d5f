#include <algorithm>
#include <map>
#include <set>

#include "retests.hpp"
#include "speeds.hpp"

namespace ibwarden::fleet {
namespace {

using rounds::Use;

class SpeedSearch {
 public:
  SpeedSearch(Stage& stage, const Ports& wanted)
      : stage_(stage), outlets_(stage.record().outlets), is_wanted_(outlets_.size()) {
    for (const PortId port : wanted) is_wanted_[port] = true;
    for (const Run& run : stage.record().runs) {
      if (run.kind == Run::Kind::loopback) looped_.insert(run.target);
    }
  }

  // Takes the most reliable step that is still possible. Returns false if none is.
  bool step() {
    speeds_ = speeds_in(stage_.record());
    return measure_the_unmeasured() || measure_with_good_partners() || loop_back() ||
           measure_the_hidden() || measure_suspects_apart() || measure_with_new_partners();
  }

  void finish() {
    speeds_ = speeds_in(stage_.record());
    loop_back();
  }

 private:
  template <typename Test>
  std::vector<rounds::Request> requests_where(const Test& is_open) const {
    constexpr unsigned kMostRetests = 3;
    std::vector<rounds::Request> requests;
    for (PortId port = 0; port < outlets_.size(); ++port) {
      const PortSpeed& speed = speeds_.ports[port];
      if (!speed.is_cleared() && speed.retests < kMostRetests && is_open(port, speed))
        requests.push_back({port});
    }
    return requests;
  }

  template <typename Choose>
  std::vector<Use> uses_by(const Choose& choose) const {
    std::vector<Use> uses;
    uses.reserve(outlets_.size());
    for (const PortSpeed& speed : speeds_.ports)
      uses.push_back(speed.may_drop ? Use::nowhere : choose(speed));
    return uses;
  }

  bool measure(std::vector<rounds::Request> requests, rounds::Terms terms) {
    if (requests.empty()) return false;
    const Rounds planned = stage_.plan(Run::Kind::transfer, std::move(requests), std::move(terms));
    stage_.run(Run::Kind::transfer, planned, Pass::retest);
    return !planned.empty();
  }

  // A host died, or a test was disturbed. The second time, only hosts that have done well help.
  bool measure_the_unmeasured() {
    if (++catch_ups_ > 2) return false;
    const auto is_unmeasured = [&](PortId port, const PortSpeed& speed) {
      const bool can_be_judged = stage_.record().setting.has_line_rates || speed.offered == 0;
      return is_wanted_[port] && !speed.was_on_a_slow_way && can_be_judged;
    };
    rounds::Terms terms;
    if (catch_ups_ == 2) terms.uses.assign(2, std::vector(outlets_.size(), Use::anywhere));
    for (PortId port = 0; port < outlets_.size() && !terms.uses.empty(); ++port) {
      if (!rounds::joins_switches(outlets_, port) && !speeds_.ports[port].is_cleared())
        terms.uses[0][port] = Use::only_on_the_way_back;
    }
    return measure(requests_where(is_unmeasured), std::move(terms));
  }

  bool measure_with_good_partners() {
    // A cable that is slow in both directions needs a retest in only one of them.
    const auto is_confirmed = [&](PortId port) {
      const PortSpeed& far = speeds_.ports[rounds::peer_of(port)];
      return speeds_.ports[port].was_isolated &&
             (speeds_.ports[port].retests != 0 ||
              (far.was_isolated && (far.retests != 0 || port % 2 == 1)));
    };
    const auto only_the_good = [](const PortSpeed& speed) {
      return speed.was_on_a_slow_way && !speed.is_cleared() ? Use::only_on_the_way_back
                                                            : Use::anywhere;
    };
    return measure(requests_where([&](PortId port, const PortSpeed& speed) {
                     return speed.was_on_a_slow_way && !is_confirmed(port);
                   }),
                   {.uses = {uses_by(only_the_good)}});
  }

  std::vector<Use> all_but_culprits() const {
    return uses_by([](const PortSpeed& speed) {
      return speed.is_slow && !speed.is_unexplained ? Use::only_on_the_way_back : Use::anywhere;
    });
  }

  // Retests the ports whose every flow so far has also passed a slow adapter or link.
  bool measure_the_hidden() {
    const auto is_hidden = [](PortId, const PortSpeed& speed) {
      return speed.was_on_a_slow_way && !speed.is_slow;
    };
    const auto all_but_the_slow = [](const PortSpeed& speed) {
      return speed.is_slow ? Use::only_on_the_way_back : Use::anywhere;
    };
    return measure(requests_where(is_hidden),
                   {.uses = {uses_by(all_but_the_slow), all_but_culprits()}});
  }

  // Where all adapters are slow, a link may be slower still.
  bool measure_suspects_apart() {
    const auto all_but_suspects = [](const PortSpeed& speed) {
      return speed.is_unexplained ? Use::only_on_the_way_back : Use::anywhere;
    };
    return measure(
        requests_where([](PortId, const PortSpeed& speed) { return speed.is_unexplained; }),
        {.uses = {uses_by(all_but_suspects)}});
  }

  // Of several suspects, two may be good together.
  bool measure_with_new_partners() {
    const rounds::Map& map = stage_.field().map;
    std::vector<rounds::Request> requests =
        requests_where([&](PortId port, const PortSpeed& speed) {
          return speed.is_unexplained && !outlets_[port].on_switch;
        });
    std::multimap<PortId, rounds::MemberId> partners;
    for (const Run& run : stage_.record().runs) {
      for (const Way& way : run.ways) {
        if (!speeds_.ports[way.there.front()].is_unexplained || way.back.empty()) continue;
        partners.emplace(way.there.front(), map.member_with(way.back.front()).value());
      }
    }
    for (rounds::Request& request : requests) {
      for (auto [one, end] = partners.equal_range(request.target); one != end; ++one)
        request.other_than.push_back(one->second);
    }
    return measure(std::move(requests), {.uses = {all_but_culprits()}});
  }

  // The suspects' adapters, and a few good ones of each rate to compare them with.
  bool loop_back() {
    constexpr unsigned kGoodOnes = 3;
    Ports adapters;
    std::map<double, unsigned> good_wanted;
    for (PortId port = 0; port < outlets_.size(); ++port) {
      if (outlets_[port].on_switch || !is_slowed(speeds_, port) || !looped_.insert(port).second)
        continue;
      adapters.push_back(port);
      good_wanted[outlets_[port].bits_per_second] = kGoodOnes;
    }
    if (adapters.empty()) return false;
    for (PortId port = 0; port < outlets_.size(); ++port) {
      unsigned& wanted = good_wanted[outlets_[port].bits_per_second];
      if (wanted == 0 || outlets_[port].on_switch || !is_cleared_both_ways(speeds_, port)) {
        continue;
      }
      adapters.push_back(port);
      --wanted;
    }
    stage_.loop_back(adapters);
    return true;
  }

  Stage& stage_;
  const rounds::Outlets& outlets_;
  std::vector<bool> is_wanted_;
  Speeds speeds_;
  std::set<PortId> looped_;
  unsigned catch_ups_ = 0;
};

}  // namespace

void find_what_is_slow(Stage& stage, const Ports& wanted) {
  constexpr unsigned kMostSteps = 12;
  SpeedSearch search(stage, wanted);
  for (unsigned steps = 0; search.step();) {
    if (++steps == kMostSteps) return search.finish();
  }
}

}  // namespace ibwarden::fleet
