#include "ibwarden/rounds/fewest.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

namespace ibwarden::rounds {
namespace {

// Takes out all the symptoms that overlap with the first, directly or through others.
Suspects group_from(std::size_t first, std::vector<Suspects>& symptoms,
                    const std::map<std::uint32_t, std::vector<std::size_t>>& seen_in,
                    Overlap overlap) {
  std::map<std::uint32_t, std::size_t> counts;
  std::size_t taken = 0;
  for (std::vector<std::size_t> open = {first}; !open.empty();) {
    const Suspects symptom = std::exchange(symptoms[open.back()], {});
    open.pop_back();
    taken += symptom.empty() ? 0 : 1;
    for (const std::uint32_t suspect : symptom) {
      if (++counts[suspect] > 1) continue;
      open.insert(open.end(), seen_in.at(suspect).begin(), seen_in.at(suspect).end());
    }
  }
  Suspects all;
  Suspects common;
  for (const auto& [suspect, count] : counts) {
    all.push_back(suspect);
    if (count == taken) common.push_back(suspect);
  }
  return common.empty() || overlap == Overlap::all ? all : common;
}

}  // namespace

std::vector<Suspects> fewest_that_explain(std::vector<Suspects> symptoms, Overlap overlap) {
  std::set<std::uint32_t> certain;
  for (const Suspects& symptom : symptoms) {
    if (symptom.size() == 1) certain.insert(symptom.front());
  }
  std::vector<Suspects> groups;
  groups.reserve(certain.size());
  for (const std::uint32_t suspect : certain) groups.push_back({suspect});
  std::erase_if(symptoms, [&](const Suspects& symptom) {
    return std::ranges::any_of(symptom, [&](std::uint32_t one) { return certain.contains(one); });
  });
  std::map<std::uint32_t, std::vector<std::size_t>> seen_in;
  for (std::size_t i = 0; i < symptoms.size(); ++i) {
    for (const std::uint32_t suspect : symptoms[i]) seen_in[suspect].push_back(i);
  }
  for (std::size_t i = 0; i < symptoms.size(); ++i) {
    if (!symptoms[i].empty()) groups.push_back(group_from(i, symptoms, seen_in, overlap));
  }
  return groups;
}

}  // namespace ibwarden::rounds
