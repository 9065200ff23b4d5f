#include "routing.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ibwarden/text/strings.hpp"

namespace ibwarden::qos::opensm {
namespace {

// no_fallback is not an engine, but routing_engine lists it among them.
constexpr auto kEnginesThatLeaveLanesAlone =
    std::to_array<std::string_view>({"minhop", "updn", "dnup", "file", "ftree", "dor", "sssp",
                                     "ar_updn", "ar_ftree", "pqft", "no_fallback"});

constexpr auto kNvidiasEngines =
    std::to_array<std::string_view>({"ar_updn", "ar_ftree", "ar_torus", "ar_dor", "dfp", "dfp2",
                                     "kdor-hc", "kdor-ghc", "chain", "pqft"});

std::vector<std::string> engines_in(const Options& options) {
  std::string names = options.routing_engine.value;
  std::ranges::replace_if(names, [](char c) { return c == ' ' || c == '\t'; }, ',');
  std::vector<std::string> engines;
  for (const std::string_view name : text::split(names, ',')) {
    if (!name.empty()) engines.emplace_back(name);
  }
  return engines;
}

std::optional<SlOwner::Way> way_of(std::string_view engine, const Options& options) {
  const bool keeps_to_one_lane = engine == "nue" && options.nue_max_num_vls.value == 1;
  if (keeps_to_one_lane || std::ranges::count(kEnginesThatLeaveLanesAlone, engine) != 0) {
    return std::nullopt;
  }
  if (engine == "torus-2QoS") return SlOwner::Way::torus;
  if (engine == "lash" || engine == "dfsssp" || engine == "nue") return SlOwner::Way::chooses_sls;
  return SlOwner::Way::unknown;
}

}  // namespace

bool names_nvidias_engine(const Options& options) {
  return std::ranges::any_of(engines_in(options), [](const std::string& engine) {
    return std::ranges::count(kNvidiasEngines, engine) != 0;
  });
}

std::optional<SlOwner> sl_owner(const Options& options) {
  std::optional<SlOwner> owner;
  for (const std::string& engine : engines_in(options)) {
    const auto way = way_of(engine, options);
    if (way && (!owner || *way > owner->way)) {
      owner = {engine, *way, *way != SlOwner::Way::chooses_sls};
    }
  }
  return owner;
}

std::string to_string(const SlOwner& owner) {
  constexpr std::array kWays = {"chooses paths' SLs itself, to avoid deadlock",
                                "chooses paths' SLs and their lanes itself, to avoid deadlock",
                                "may choose SLs and lanes itself, as far as ibwarden knows"};
  return fmt::format("the routing engine {} {}", owner.engine.substr(0, 80),
                     kWays.at(number(owner.way)));
}

}  // namespace ibwarden::qos::opensm
