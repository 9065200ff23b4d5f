#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ibwarden/fabric/ids.hpp"

// A node's description is whatever its host says. So a policy's host names mean the ports that had
// those names when they were first seen, and a file beside the policy keeps that.
namespace ibwarden::qos {

struct Binding {
  std::string name;  // the adapter's, such as "gpu07 mlx5_3"
  PortNumber port{};
  Guid guid{};  // the port's
  Guid node_guid{};

  bool operator==(const Binding&) const = default;
};

struct Bindings {
  std::string file;  // empty if the policy was not read from a file
  std::vector<Binding> ports;

  bool operator==(const Bindings&) const = default;
};

// "site.bindings.json" for "site.yaml". If the policy is a symbolic link, the file is beside the
// link's target, unless one already exists beside the link.
std::string bindings_path(const std::string& policy_path);

// A file that does not exist gives no bindings. Both functions throw Error if the content is bad.
Bindings read_bindings(const std::string& path);
Bindings parse_bindings(const std::string& name, std::string_view content);

// One port to a line, so that a change shows well in a diff.
std::string to_text(const Bindings& bindings);

}  // namespace ibwarden::qos
