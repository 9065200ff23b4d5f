#pragma once

#include <set>
#include <string_view>

#include "ibwarden/qos/opensm/options.hpp"

namespace ibwarden::qos::opensm {

// Fills in Options::lines and is_nvidias, with the surprises that do not depend on a key's type.
void split_option_lines(std::string_view bytes, Options& options);

// `ignored` are the lines whose values OpenSM refuses, which therefore override nothing.
void note_repeated_keys(Options& options, const std::set<const OptionLine*>& ignored);

}  // namespace ibwarden::qos::opensm
