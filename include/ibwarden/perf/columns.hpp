#pragma once

#include <string>

#include "ibwarden/perf/peers.hpp"

// perftest's table, whose columns people's scripts read by position.
namespace ibwarden::perf {

// What is run and between whom, down to the line of column names.
std::string heading(const Session& session, const Trial& trial, const Result& first, bool gigabits);
std::string row(const Trial& trial, const Result& result, bool gigabits);
// The tables of --report-both. Empty unless both ends sent.
std::string each_direction(const Trial& trial, const Result& result, bool is_server, bool gigabits);
std::string closing_rule();

// What its --out_json saves.
text::Json perftest_json(const Session& session, const Trial& trial, const Result& result,
                         bool is_server, bool gigabits);

// In perftest's MB/sec, where MB is 2^20 bytes, or in Gb/sec.
double bandwidth_in(double bytes_per_second, bool gigabits);

}  // namespace ibwarden::perf
