#pragma once

#include <string>
#include <vector>

#include "ibwarden/fabric/by_cause.hpp"
#include "ibwarden/qos/lint.hpp"
#include "ibwarden/qos/rules.hpp"
#include "service_levels.hpp"

// Lint's families of checks, one to a file.
namespace ibwarden::qos {

void lint_files(const Subject& subject, Report& report);
void lint_routing_engine(const Subject& subject, Report& report);
void lint_enhanced_qos(const Subject& subject, Report& report);
void lint_lanes(const Subject& subject, Report& report);
void lint_arbitration(const Subject& subject, Report& report);
void lint_switch_firmware(const Subject& subject, Report& report);
void lint_rules(const Subject& subject, Report& report);
void lint_ipoib_rules(const Subject& subject, const opensm::PolicyFile& file, Report& report);
void find_shadowed_rules(const Subject& subject, const opensm::PolicyFile& file, Report& report);
void lint_partitions(const Subject& subject, Report& report);
void lint_credits(const Subject& subject, Report& report);

// What the subject is, what was assumed, and what its snapshot did not see.
Report report_on_subject(const Subject& subject);

// Whether the files say anything of QoS, be it on or off.
bool configures_qos(const opensm::Config& config);

// The lanes that some SL takes.
Lanes mapped_lanes(const PortService& service);
// "VL0 and VL3".
std::string lane_list(Lanes lanes);

// Maps the places back to the policy, and removes repeats. A place without a line number is used
// only if no place has one.
Places traced_places(const Subject& subject, const std::vector<FilePlace>& places);

// Gathers what is wrong on several kinds of port into one finding for each cause.
class PortFindings {
 public:
  explicit PortFindings(const Subject& subject) : subject_(subject) {}

  struct Cause {
    const Rule* rule;
    Severity severity;
    std::string message;  // it will follow "on adapter ports, "
    std::vector<FilePlace> where;
    std::string fix;        // empty for the rule's
    std::string condition;  // such as "with 8 data lanes"
  };

  void add(const PortProfile& profile, Cause cause);
  void report_to(Report& report) const;

 private:
  struct Gathered {
    Cause cause;
    std::vector<const PortProfile*> profiles;
  };

  std::string which_ports(const Gathered& gathered, Places& places) const;

  const Subject& subject_;
  ByCause<std::tuple<const Rule*, Severity, std::string, std::string>, Gathered> gathered_;
};

// How long a policy's classes wait at one kind of port.
void lint_waits(const Subject& subject, const PortProfile& profile, const PortService& service,
                PortFindings& findings);

}  // namespace ibwarden::qos
