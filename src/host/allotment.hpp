#pragma once

#include <map>

#include "checks.hpp"

namespace ibwarden::host {

// Which of a host's ports stand for which of the expected ones. A port stands for at most one.
class Allotment {
 public:
  // The inventory must outlive it.
  Allotment(const Inventory& inventory, std::vector<ExpectedPorts> expected);

  // Null for a port that fills no place in any expected group.
  const ExpectedPorts* expected_of(const Port& port) const;
  // True of a port that the host is not meant to use: the others are just as expected, and this one
  // has never carried traffic.
  bool is_spare(const Port& port) const;

  void report_to(Findings& findings) const;

 private:
  struct Candidate {
    const Device* device = nullptr;
    const Port* port = nullptr;
  };

  struct Group {
    ExpectedPorts expected;
    std::size_t good = 0;
    std::size_t faulty = 0;   // down or slow
    std::size_t unknown = 0;  // in state or rate

    bool is_met() const { return good == expected.count; }
  };

  void fill(std::size_t index);

  std::vector<Group> groups_;
  std::vector<Candidate> free_;
  std::map<const Port*, std::size_t> group_of_;
};

}  // namespace ibwarden::host
