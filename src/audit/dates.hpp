#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "ibwarden/os/error.hpp"

namespace ibwarden::audit {

// A date as a spreadsheet writes it in any locale: "2027-01-31", "31.01.2027", "1/31/2027",
// "31-Jan-27", "January 31, 2027". A time after it is ignored. Throws Error, naming `where`, on one
// that is not a date or could be two.
std::chrono::sys_days read_date(std::string_view text, const FilePlace& where);

// "2027-01-31".
std::string iso_date(std::chrono::sys_days day);

}  // namespace ibwarden::audit
