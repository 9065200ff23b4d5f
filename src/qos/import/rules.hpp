#pragma once

#include <array>
#include <string>
#include <vector>

#include "ibwarden/qos/import.hpp"

namespace ibwarden::qos {

// The part of an imported policy that decides a path's SL, as YAML.
struct ImportedRules {
  ServiceLevel default_sl{};
  std::array<std::vector<std::string>, kServiceLevels> matches;  // both are indexed by SL
  std::array<std::string, kServiceLevels> level_names;
  std::string port_groups;
};

ImportedRules import_rules(const opensm::Config& config, Imported& result);

// The section, or nothing if the site has no partitions.conf in force.
std::string import_partitions(const opensm::Config& config, const Fabric* fabric, Imported& result);

// In double quotes.
std::string yaml_string(std::string_view text);

}  // namespace ibwarden::qos
