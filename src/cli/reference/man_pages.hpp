#pragma once

#include <string>
#include <vector>

namespace ibwarden::cli {

struct ManPage {
  std::string name;  // "ibwarden-qos-emit"
  unsigned section = 1;
  std::string roff;
};

// ibwarden(1), then a page for each command, then ibwarden-rules(7).
std::vector<ManPage> man_pages();

// Of "qos emit", "ibwarden-qos-emit".
std::string page_name(std::string_view command);

}  // namespace ibwarden::cli
