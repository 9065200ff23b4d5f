#pragma once

#include <map>
#include <vector>

#include "speeds.hpp"

namespace ibwarden::fleet {

// A port that has carried this much more was not what held a flow back.
inline constexpr double kClearlyMore = 1.15;

// Too little moved, and one or more of these ports are why. Each has what it carried meanwhile.
using Symptom = std::map<PortId, double>;

// Adds the culprits, and marks their ports.
void blame_for(std::vector<Symptom> symptoms, const rounds::Outlets& outlets, Speeds& speeds);

}  // namespace ibwarden::fleet
