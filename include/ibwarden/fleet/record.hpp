#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ibwarden/rounds/outlets.hpp"
#include "ibwarden/verify/judge.hpp"
#include "ibwarden/verify/rig.hpp"

// What a test of many hosts found. Its report is a function of this alone.
namespace ibwarden::fleet {

using rounds::PortId;
using rounds::Ports;

enum class Purpose : std::uint8_t { proof, scan };

enum class Standing : std::uint8_t {
  outside,    // the test was not asked about this port
  unchanged,  // --changed-since spares it a traffic test, but its tables are judged
  planned,
  isolated,      // on the cable of an adapter that no other in the list can reach
  beyond_reach,  // these hosts cannot load it as the test needs
  unsteerable    // flows cannot be steered through it
};

enum class Tables : std::uint8_t { unread, right, wrong };

struct Entry {
  Standing standing = Standing::outside;
  Tables tables = Tables::unread;
  std::string flaw;  // what is wrong with the tables, in words that follow the port's name

  bool operator==(const Entry&) const = default;
};

// The output ports on one flow's route, starting with the sender's, and on its replies' route.
struct Way {
  Ports there;
  Ports back;
  // With adaptive routing, `there` and `back` hold the ports that every packet takes, and these two
  // hold the other ports that a packet may take.
  Ports maybe_there;
  Ports maybe_back;

  bool operator==(const Way&) const = default;
};

// One test of one port.
struct Run {
  enum class Kind : std::uint8_t {
    contention,  // the experiment of verify
    transfer,    // writes, as fast as they go
    loopback     // the same, from an adapter to itself
  };

  Kind kind = Kind::transfer;
  unsigned round = 0;  // from 1
  PortId target = 0;
  std::vector<Way> ways;
  bool is_retest = false;
  bool is_steered = true;     // if not, it may have taken other links between the switches
  std::string failure;        // an agent's failure, which says nothing about the fabric
  std::vector<double> rates;  // of a transfer or a loopback: by way, in bits a second
  std::string disturbance;    // why the rates may be too low although the route is sound
  verify::Ruling ruling;      // of an experiment

  bool operator==(const Run&) const = default;
};

// What is known before the first round.
struct Setting {
  Purpose purpose = Purpose::scan;
  std::string started;
  std::string version;
  std::string policy_file;
  std::string policy_text;
  std::string medium;
  bool is_simulated = false;
  std::size_t hosts = 0;
  std::size_t adapters = 0;
  unsigned planned_rounds = 0;
  bool has_line_rates = true;         // Soft-RoCE's are made up
  bool is_told_to_adapt = false;      // the user said that the routes adapt
  std::uint16_t adaptive_levels = 0;  // a bit for each SL that the switches say they adapt for, if
                                      // they do for any of the test's
  std::vector<std::string> notes;     // for the head of the report

  bool operator==(const Setting&) const = default;
};

// What is known after the last round.
struct Ending {
  unsigned rounds = 0;
  double seconds = 0;  // of a simulation, what the rounds would take on hardware
  bool routes_adapt = false;
  std::vector<verify::Absentee> absentees;
  std::vector<NotChecked> blind_spots;  // each makes the report incomplete
  std::vector<NotChecked> not_checked;
  std::optional<verify::Model> model;

  bool operator==(const Ending&) const = default;
};

struct Record {
  Setting setting;
  rounds::Outlets outlets;
  std::vector<Entry> entries;  // by port
  std::vector<Run> runs;
  Ending ending;

  bool operator==(const Record&) const = default;
};

// Once any flow has left its planned route, no run counts as steered: the counters that seemed to
// confirm it may have counted stray flows.
inline bool was_steered(const Record& record, const Run& run) {
  return run.is_steered && !record.ending.routes_adapt;
}

Report judge(const Record& record);

}  // namespace ibwarden::fleet
