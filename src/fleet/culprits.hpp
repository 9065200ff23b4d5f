#pragma once

#include <map>
#include <vector>

#include "speeds.hpp"

namespace ibwarden::fleet {

// A port that has carried this much more was not what held a flow back.
inline constexpr double kClearlyMore = 1.15;

// The suspects for one slow run: at least one of these ports caused it. Each maps to the rate that
// it carried in that run.
using Symptom = std::map<PortId, double>;

// Adds the culprits, and marks their ports.
void blame_for(std::vector<Symptom> symptoms, const rounds::Outlets& outlets, Speeds& speeds);

}  // namespace ibwarden::fleet
