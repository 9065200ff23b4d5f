#pragma once

#include "ibwarden/fabric/by_cause.hpp"
#include "ibwarden/host/check.hpp"

namespace ibwarden::host {

class Allotment;

// Adds to a report, so that one cause is one finding however many places have it.
class Findings {
 public:
  explicit Findings(Report& report) : report_(report) {}

  Finding& add(const Rule& rule, Place place, const std::string& message,
               std::string_view fix = {});
  // `subject`, such as a device, joins the others for which `what` was not checked.
  void not_checked(const std::string& what, const std::string& subject, const std::string& why);
  // The same, for something without which the host cannot pass: a port's state, or what an option
  // asked to have checked. `subject` is empty if `what` says it all.
  void lack_evidence(const std::string& what, const std::string& subject, const std::string& why);
  // Call it once the findings have their final severities.
  void finish();

  Report& report() { return report_; }

 private:
  // The subjects, by what was not checked and why.
  using Gaps = ByCause<std::pair<std::string, std::string>, std::vector<std::string>>;

  Report& report_;
  Gaps gaps_;
  Gaps lacking_;
};

PortPlace place_of(const Device& device, std::string note = {});
PortPlace place_of(const Device& device, const Port& port, std::string note = {});
// Sets the host of every port and device among the places.
void name_host(const std::string& host, Places& places);

// The physical function of a virtual one, if the inventory has it.
const Device* parent_of(const Inventory& inventory, const Device& device);
// One chip is sold on boards of several rates.
inline bool are_like_adapters(const Device& a, const Device& b) {
  return a.board && b.board ? a.board == b.board : a.model == b.model;
}

std::string why_unknown(const Inventory& inventory);
// "x16 at 32 GT/s".
std::string to_string(const PcieLink& link);
// "symbol_error 3, link_downed 255 (saturated)".
std::string error_counts(const Port& port);

void describe(const Inventory& inventory, Report& report);
void check_port_state(const Inventory& inventory, const Allotment& allotment, const Device& device,
                      const Port& port, Findings& findings);
void check_rates(const Inventory& inventory, const Allotment& allotment,
                 const Expectations& expectations, Findings& findings);
void check_firmware(const Inventory& inventory, const Expectations& expectations,
                    Findings& findings);
void check_roce(const Inventory& inventory, const qos::Policy& policy, Findings& findings);

}  // namespace ibwarden::host
