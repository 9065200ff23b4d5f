#include "routes/credit_loops.hpp"

#include <algorithm>
#include <bit>

#include "ibwarden/audit/route_rules.hpp"
#include "ibwarden/fabric/tiers.hpp"
#include "ibwarden/text/strings.hpp"
#include "routes/lanes.hpp"

namespace ibwarden::audit::routes {
namespace {

std::string numbered(std::string_view prefix, unsigned bits) {
  std::vector<unsigned> numbers;
  for (unsigned bit = 0; bits >> bit != 0; ++bit) {
    if ((bits >> bit & 1U) != 0) numbers.push_back(bit);
  }
  return fmt::format("{}{}", prefix, text::ranges(numbers));
}

// What is known of one knot of channels.
struct CreditLoop {
  const Knot* shown = nullptr;
  unsigned lanes = 0;  // a bit for each; none if the tables were not read
  Severity severity = Severity::error;
  std::string remark;
};

class CreditLoopReporter {
 public:
  CreditLoopReporter(const Network& network, const Turns& turns, const ChannelKnots& knots)
      : network_(network), turns_(turns), knots_(knots), tiers_(network.fabric), levels_(network) {
    if (!network.snapshot.qos) return;
    with_any_level_ = lane_knots(network, knots, {});
    if (levels_.all() != 0) with_given_levels_ = lane_knots(network, knots, levels_);
  }

  std::size_t report_to(Report& report) {
    // The two directions of a ring are two knots, and one fault.
    std::map<std::pair<std::set<SwitchIndex>, Severity>, std::pair<CreditLoop, unsigned>> loops;
    for (std::uint32_t knot = 0; knot < knots_.all.size(); ++knot) {
      const auto loop = judge(knot);
      if (!loop) continue;
      std::set<SwitchIndex> switches;
      for (const Dependency& each : knots_.all[knot]) switches.insert(channel(each.from).from);
      auto& [first, count] = loops.try_emplace({switches, loop->severity}, *loop, 0).first->second;
      first.lanes |= loop->lanes;
      ++count;
    }
    std::size_t serious = 0;
    for (const auto& [key, entry] : loops) {
      add_finding(report, entry.first, key.first.size(), entry.second);
      if (key.second != Severity::info) ++serious;
    }
    add_limits(report, serious != 0);
    return serious;
  }

 private:
  const Channel& channel(Buffer buffer) const { return network_.channels[channel_of(buffer)]; }

  std::optional<CreditLoop> judge(std::uint32_t knot) {
    if (!with_any_level_ || with_any_level_->unread.contains(knot)) {
      lanes_unread_ = true;
      return CreditLoop{&knots_.all[knot]};
    }
    if (!with_any_level_->within.contains(knot)) return std::nullopt;
    CreditLoop loop = on_lanes(with_any_level_->within.at(knot));
    if (!with_given_levels_) return loop;
    const std::string levels = numbered("SL", levels_.all());
    if (!with_given_levels_->within.contains(knot)) {
      loop.severity = Severity::info;
      loop.remark = fmt::format(
          "; the SLs that the subnet administrator gives these routes ({}) break the loop, so it "
          "affects only programs that choose their own SL",
          levels);
    } else if (with_given_levels_->every_level_given) {
      loop.shown = &with_given_levels_->within.at(knot).front();
      loop.remark = fmt::format("; the subnet administrator gives these routes {}", levels);
    } else if (std::popcount(levels_.all()) > 1) {
      loop.severity = Severity::warning;
      loop.remark = fmt::format(
          "; the subnet administrator spreads the routes that it was asked about over {}, which "
          "may break the loop",
          levels);
    }
    return loop;
  }

  // Default SL-to-VL tables may map to lanes that the port does not run. Such lanes are not listed.
  CreditLoop on_lanes(const std::vector<Knot>& knots) const {
    const auto runs = [&](const Dependency& each) {
      const auto& settings = network_.fabric.port(channel(each.from).port).settings;
      return !settings || number(lane_of(each.from)) < settings->operational_vls;
    };
    CreditLoop loop{&knots.front()};
    for (const Knot& knot : knots) {
      if (&knot != loop.shown && std::ranges::none_of(knot, runs)) continue;
      for (const Dependency& each : knot) loop.lanes |= 1U << number(lane_of(each.from));
    }
    return loop;
  }

  // A route that goes down a tree and up again is what closes the cycle. Failing that, the turn
  // that fewest routes take is the likeliest mistake.
  const Dependency& likeliest_cause(const Knot& knot) const {
    const auto tier = [&](SwitchIndex at) { return tiers_.of(network_.switches[at].node); };
    return *std::ranges::min_element(knot, {}, [&](const Dependency& each) {
      const Channel& in = channel(each.from);
      const bool valley = tier(in.from) > tier(in.to) && tier(channel(each.to).to) > tier(in.to);
      return std::pair(!valley, turns_.routes(channel_of(each.from), channel_of(each.to)));
    });
  }

  std::string note_on(const Dependency& step, bool with_lane) const {
    const Destination& to = network_.destinations[step.witness.destination];
    return fmt::format("{}the route from {} to {} (LID {}) goes on by port {}",
                       with_lane ? to_string(lane_of(step.from)) + "; " : "",
                       endpoint_name(network_.fabric, network_.sender_at(step.witness.origin, to)),
                       endpoint_name(network_.fabric, to.port), to.lid, channel(step.to).port.port);
  }

  void add_finding(Report& report, const CreditLoop& loop, std::size_t switches,
                   unsigned knots) const {
    Places places;
    std::vector<PortRef> outputs;
    for (const Dependency& step : cycle_through(*loop.shown, likeliest_cause(*loop.shown))) {
      outputs.push_back(channel(step.from).port);
      add_cable(places, network_.fabric, outputs.back(), note_on(step, loop.lanes != 0));
    }
    const bool is_alone = knots == 1 && loop.shown->size() == outputs.size();
    Finding& finding = report.add(
        rules::route_credit_loop, std::move(places),
        fmt::format(
            "a credit loop on {}: {}{}{}",
            loop.lanes == 0 ? "any lane that its routes share" : numbered("VL", loop.lanes),
            cycle_text(network_.fabric, outputs),
            is_alone ? ""
                     : fmt::format(", one of several among {}", text::counted(switches, "switch")),
            loop.remark));
    finding.severity = loop.severity;
    if (loop.severity == Severity::error) return;
    finding.fix = "have MPI and NCCL take their SL from the subnet administrator, or use updn";
  }

  void add_limits(Report& report, bool has_loop) const {
    if (lanes_unread_) {
      report.not_checked.push_back({"the lanes of the credit loop",
                                    "its SL-to-VL tables are not known; a live audit reads them"});
    }
    if (with_any_level_ && with_any_level_->assumed) {
      report.not_checked.push_back({"lanes that depend on the input port",
                                    "only some SL-to-VL tables were read, and they were assumed to "
                                    "hold for every input port"});
    }
    if (has_loop && !(with_given_levels_ && with_given_levels_->every_level_given)) {
      report.not_checked.push_back(
          {"the SL of each route",
           "every route was assumed to use any SL, but lash, dfsssp, nue and torus-2QoS can break "
           "a loop by giving routes different SLs"});
    }
  }

  const Network& network_;
  const Turns& turns_;
  const ChannelKnots& knots_;
  Tiers tiers_;
  GivenLevels levels_;
  std::optional<LaneKnots> with_any_level_;
  std::optional<LaneKnots> with_given_levels_;
  bool lanes_unread_ = false;
};

}  // namespace

std::size_t report_credit_loops(const Network& network, const Turns& turns, Report& report) {
  const ChannelKnots knots(network, turns.dependencies());
  return knots.all.empty() ? 0 : CreditLoopReporter(network, turns, knots).report_to(report);
}

}  // namespace ibwarden::audit::routes
