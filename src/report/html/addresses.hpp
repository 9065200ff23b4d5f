#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "ibwarden/fabric/report.hpp"

// What follows "#" in the page's address. People save and share these addresses, so an address must
// mean the same thing in a later report.
namespace ibwarden::report {

// Eight hexadecimal digits, alike in every release and on every machine.
std::string digest_of(std::string_view text);

// "finding-link.degraded-1f2e3d4c", from a finding's rule and places. The finding's position in the
// list has no effect. Its message is used only if the rule and places are not unique.
using FindingIds = std::map<const Finding*, std::string>;
FindingIds ids_of(std::span<const Finding* const> findings);

// "host=gpu07".
std::string host_address(std::string_view host);

std::string link_to(std::string_view address, std::string_view markup);

}  // namespace ibwarden::report
