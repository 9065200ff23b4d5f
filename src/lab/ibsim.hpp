#pragma once

#include <optional>

#include "ibwarden/fabric/snapshot.hpp"
#include "port_file.hpp"
#include "programs.hpp"

namespace ibwarden::lab {

// What ibsim calls a node, such as S-0002c90200000003.
std::string ibsim_label(const Node& node);

// A twin in ibsim, with its files in `folder`.
class Ibsim {
 public:
  Ibsim(const Snapshot& twin, const std::string& folder);

  // The environment variables that attach a program to this simulator.
  const Environment& client_environment() const { return client_environment_; }
  PortFile& ports() { return ports_; }
  // Types a line at its console, and returns the answer.
  std::string type(const std::string& line);
  // ibsim notices by itself that a client was killed only when it has a packet for it.
  void forget_client(pid_t process);

 private:
  Environment client_environment_;
  PortFile ports_;
  os::Descriptor console_;
  Log log_;
  std::optional<os::Process> process_;
};

}  // namespace ibwarden::lab
