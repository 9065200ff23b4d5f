#pragma once

#include <functional>

#include "schedule.hpp"
#include "speeds.hpp"

// The pieces that the reports of both commands are made from.
namespace ibwarden::fleet {

using State = PortOutcome::State;

Report report_plan(const Field& field, const Schedule& schedule, const Record& opening);
Report report_proof(const Record& record);
Report report_scan(const Record& record);

inline constexpr std::string_view kNoPartner =
    "no other adapter in the list shares a partition with them and has a route to them";

struct Outcome {
  State state = State::planned;
  unsigned round = 0;  // 0 for none
};

// By port. Entries for ports that the test was not asked about are unused.
using Outcomes = std::vector<Outcome>;

enum class PortKind : std::uint8_t { adapter, facing_a_host, between_switches };
inline constexpr std::array<std::string_view, 3> kPortKinds = {"adapters", "ports that face hosts",
                                                               "ports between switches"};
PortKind kind_of(const rounds::Outlets& outlets, PortId port);

// The ports that the test was asked about, in order of node and port number.
Ports listed_ports(const Record& record, Standing from = Standing::planned);
Places places_at(const Record& record, const Ports& ports);
// "a port", or "12 ports".
std::string count_of(const Ports& ports);

// "ports" in the JSON, where `more` adds to each; the map's colours; and their counts.
void list_outcomes(const Record& record, const Outcomes& outcomes,
                   const std::function<void(PortId, text::Json::Object&)>& more, Report& report);
// The notes, the absent hosts, and what was not seen.
void add_circumstances(const Record& record, Report& report);
// Adds the circumstances, the first headline, the summary and the verdict. The report then ends by
// saying which ports the verdict does not cover.
void conclude(const Record& record, const Outcomes& outcomes, Report& report);

// Adds a finding for each slow adapter or link, or one finding for many that are alike.
void report_culprits(const Record& record, const Speeds& speeds, Report& report);
// By port: whether it is certainly slow, with no other port that could be the cause instead.
std::vector<bool> slow_for_sure(const Record& record, const Speeds& speeds);

}  // namespace ibwarden::fleet
