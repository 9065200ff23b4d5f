#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "ibwarden/os/error.hpp"

namespace ibwarden {

inline constexpr std::size_t kMostHosts = 16'384;
Error too_many_hosts();

// Calls `take` with each name of a list as Slurm writes it: "gpu[01-16,20],oss1". It knows no
// fabric. Throws Error, with no place, for a bad range or more than kMostHosts names.
void expand_host_list(std::string_view list, const std::function<void(const std::string&)>& take);

bool may_be_a_host_list(std::string_view words);
// None if the words are not a list, as the glob "gpu[a-c]" is not.
std::vector<std::string> names_of_host_list(std::string_view list);

// Slurm knows a host by its name without the domain.
std::string slurm_name(const std::string& host);
// Of letters, digits, '.', '-' and '_' alone.
bool is_plain_name(std::string_view name);
// Any host can set its own description, and scontrol takes the name "ALL" to mean every node.
bool is_safe_for_slurm(const std::string& host);

// The reverse of expand_host_list(): "login,node[01-04,07]". Each name stands once.
std::string as_host_list(const std::vector<std::string>& names);

}  // namespace ibwarden
