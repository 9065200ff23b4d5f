#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "lint/checks.hpp"

namespace ibwarden::qos {
namespace {

constexpr double kSecondsPerMetre = 5e-9;  // in fibre; copper is a little faster
constexpr double kCreditBytes = 64;

// The most lanes that share a buffer on any port.
unsigned lanes_sharing_a_buffer(const Subject& subject) {
  unsigned lanes = 1;
  for (const PortProfile& profile : subject.target.profiles) {
    if (!profile.carries_data()) continue;
    lanes = std::max(lanes, opensm::lanes_given(subject.config.options, profile.facts));
  }
  return lanes;
}

std::string remedy_for_credits(double buffer_credits, double needed, std::size_t classes) {
  for (const unsigned lanes : {8U, 4U, 2U, 1U}) {
    if (std::floor(buffer_credits / lanes) < needed) continue;
    return fmt::format(
        "set 'operational_vls: {}' under 'credits'{}", lanes,
        classes > lanes ? fmt::format(", and merge the classes into {}", lanes) : "");
  }
  return "even a single lane would have too few credits: use a shorter cable, or ports with larger "
         "buffers";
}

// A credit returns only after the packet has crossed the cable, been received whole, and the
// update has waited behind a packet going the other way and crossed back.
void check_bandwidth_delay(const Subject& subject, const Credits& credits, Report& report) {
  const Target& target = subject.target;
  const unsigned lanes = lanes_sharing_a_buffer(subject);
  const double in_flight = target.link_rate / 8 * 2 * *credits.cable_metres * kSecondsPerMetre;
  const double needed = std::ceil((in_flight + 2.0 * target.mtu) / kCreditBytes);
  const double buffer_credits = static_cast<double>(*credits.buffer_bytes) / kCreditBytes;
  const double granted = std::floor(buffer_credits / lanes);
  const double reach = granted * kCreditBytes < target.mtu ? 0 : std::min(1.0, granted / needed);
  const std::string link =
      fmt::format("{:g} m at {}{}", *credits.cable_metres, text::format_bit_rate(target.link_rate),
                  target.rate_assumed ? " (assumed)" : "");
  Table table{fmt::format("Credits of 64 bytes over {}, with the buffer split evenly among {}",
                          link, text::counted(lanes, "lane")),
              {"class", "credits", "needed to fill the link", "can reach", "covered"}};
  std::vector<std::string> below_share;
  for (const TrafficClass& traffic : subject.policy->classes) {
    table.rows.push_back({traffic.name, fmt::format("{:.0f}", granted),
                          fmt::format("{:.0f}", needed), as_percent({reach, reach}),
                          reach < 1 ? "no" : "yes"});
    if (traffic.share > reach) below_share.push_back("'" + traffic.name + "'");
  }
  report.tables.push_back(std::move(table));
  report.details.emplace_back("credits", text::Json::Object{{"lanes", lanes},
                                                            {"per_lane", std::llround(granted)},
                                                            {"needed", std::llround(needed)},
                                                            {"reachable_share", reach},
                                                            {"covered", reach >= 1}});
  if (reach >= 1) return;
  report
      .add(rules::qos_credits_short, {credits.place},
           fmt::format(
               "each lane has {:.0f} credits, and the bandwidth-delay product of {} needs {:.0f}, "
               "so one lane can fill only {} of the link{}",
               granted, link, needed, as_percent({reach, reach}),
               below_share.empty() ? "" : ", less than the share of " + text::listed(below_share)))
      .fix = remedy_for_credits(buffer_credits, needed, subject.policy->classes.size());
}

}  // namespace

void lint_credits(const Subject& subject, Report& report) {
  if (!subject.policy) return;
  const Credits& credits = subject.policy->credits;
  if (!credits.per_lane_values.empty()) {
    report.add(
        rules::qos_credits_unsettable, traced_places(subject, credits.per_lane_values),
        "no subnet manager can set a lane's initial credit or high water mark, so these values are "
        "left out: credits follow from the port's buffer and how many lanes share it");
  }
  if (credits.cable_metres && credits.buffer_bytes) check_bandwidth_delay(subject, credits, report);
}

}  // namespace ibwarden::qos
