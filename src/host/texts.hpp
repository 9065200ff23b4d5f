#pragma once

#include "plan.hpp"

// The files that emit writes.
namespace ibwarden::host {

std::string script_text(const RocePlan& plan, const std::vector<std::string>& devices);
std::string comware_text(const RocePlan& plan);
std::string cumulus_text(const RocePlan& plan);

}  // namespace ibwarden::host
