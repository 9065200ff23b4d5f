#pragma once

#include <array>

#include "ibwarden/fabric/report.hpp"

namespace ibwarden::rules {

inline constexpr Rule watch_stale = {
    "watch.stale", Severity::error,
    "The last sweep failed or is overdue, so everything else in the report is out of date. Usually "
    "the local port is down, its driver was unloaded, or so many nodes are silent that a sweep "
    "takes very long. Watch keeps trying, and needs no restart.",
    "check the local port with ibstat, and read the log of 'ibwarden watch'"};

inline constexpr Rule watch_link_down = {
    "watch.link-down", Severity::warning,
    "A link that was up in an earlier sweep is now down. Its cable failed or was pulled, its port "
    "was disabled, or the node at one end is off. The link is reported until it is up again, until "
    "one of its ports is cabled to something else, or until it has been down for longer than "
    "--forget-after.",
    "unless the node was switched off on purpose, check its power and reseat the cable"};

inline constexpr Rule watch_failing = {
    "watch.failing", Severity::warning,
    "Watch still sweeps the fabric, but another part of its work fails. Either it cannot write the "
    "history, usually because the disk is full, or it can no longer read the policy or the "
    "waivers. Watch tries again by itself.",
    "fix the problem that the message names"};

inline constexpr Rule history_worse = {
    "history.worse", Severity::warning,
    "A link is in a worse state than in the period before. It counts cable errors at least twice "
    "as fast, needs ten times the error correction, has ten times the bit error rate, goes down "
    "more often, runs slower, or has gone down and stayed down. A rising trend is the usual "
    "warning of a failing cable or transceiver.",
    "see the link's errors over time with 'ibwarden history port', then clean, reseat or replace "
    "the cable"};

inline constexpr Rule history_no_record = {
    "history.no-record", Severity::error,
    "The history has no data for a time or port that you asked about, so it cannot say whether "
    "there was trouble. Watch was not running, its sweeps failed, a port's counters could not be "
    "read or were saturated, or the time is further back than --keep.",
    "ask about a time when 'ibwarden watch' was running"};

inline constexpr std::array kMonitorRules = {watch_stale, watch_link_down, watch_failing,
                                             history_worse, history_no_record};

}  // namespace ibwarden::rules
