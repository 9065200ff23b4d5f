#pragma once

#include <map>
#include <set>

#include "ibwarden/fabric/select.hpp"
#include "ibwarden/lab/inject.hpp"
#include "managers.hpp"

namespace ibwarden::lab {

// Plants faults in a running twin, and mends them. All three arguments must outlive it.
class Faults {
 public:
  Faults(const Fabric& fabric, Ibsim& ibsim, std::list<LabManager>& managers)
      : fabric_(fabric), resolver_(fabric), ibsim_(ibsim), managers_(managers) {}

  // Returns a sentence on what was done. Throws Error, having done nothing, if the request is not
  // valid.
  std::string carry_out(const Injection& injection);

 private:
  std::string set_cable(const std::string& what, bool in);
  std::string set_power(const std::string& what, bool on);
  std::string reset_qos(const std::string& what);
  std::string add_errors(const std::string& what, unsigned count);
  std::string set_manager(const std::string& what, bool running);

  Selection select(const std::string& what) const;
  PortRef cabled_port(const std::string& what) const;
  bool is_up(PortRef port) const;
  void type(std::string_view command, PortRef port, std::string_view rest = "");
  // Brings these ports' links to what the cables and the power allow, and waits for a sweep.
  std::string relink(const std::vector<PortRef>& ports);

  const Fabric& fabric_;
  Resolver resolver_;
  Ibsim& ibsim_;
  std::list<LabManager>& managers_;
  std::set<PortRef> unplugged_;  // here and in `down_`, a cable is its Link's first end
  std::set<PortRef> down_;
  std::set<NodeId> off_;
  std::map<PortRef, unsigned> errors_;
};

}  // namespace ibwarden::lab
