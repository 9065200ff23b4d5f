#include "ibwarden/qos/bindings.hpp"

#include <filesystem>
#include <set>

#include "ibwarden/fabric/fabric.hpp"
#include "ibwarden/os/input.hpp"
#include "ibwarden/text/fields.hpp"
#include "ibwarden/text/json_writer.hpp"

namespace ibwarden::qos {
namespace {

void declare_binding(text::Fields& fields, Binding& binding) {
  fields.required("name", binding.name);
  fields.required("port", binding.port, text::Range{1, kHighestPortNumber});
  fields.required("guid", binding.guid);
  fields.required("node_guid", binding.node_guid);
  fields.check(binding.guid != Guid{}, "0 is not a port GUID");
}

void declare_bindings(text::Fields& fields, Bindings& bindings) {
  fields.constant("schema", "ibwarden.bindings/1");
  fields.required("ports", bindings.ports, text::List(0, Fabric::kMostNodes, &declare_binding));
  std::set<Guid> seen;
  for (const Binding& binding : bindings.ports) {
    if (seen.insert(binding.guid).second) continue;
    fields.check(false, fmt::format("the port {} is bound twice", binding.guid));
  }
}

}  // namespace

std::string bindings_path(const std::string& policy_path) {
  namespace fs = std::filesystem;
  const fs::path beside = fs::path(policy_path).replace_extension("bindings.json");
  std::error_code missing;
  if (fs::exists(beside, missing) || !fs::is_symlink(policy_path, missing)) return beside;
  return fs::weakly_canonical(policy_path, missing).replace_extension("bindings.json");
}

Bindings read_bindings(const std::string& path) {
  std::error_code error;
  const auto type = std::filesystem::symlink_status(path, error).type();
  if (type == std::filesystem::file_type::not_found) return {path};
  return parse_bindings(path, os::read_text(path, 16 * os::kMiB));
}

Bindings parse_bindings(const std::string& name, std::string_view content) {
  try {
    auto bindings = text::decode<Bindings>(text::parse_json(content, {name}), &declare_bindings);
    bindings.file = name;
    return bindings;
  } catch (const Error& error) {
    const Problem& problem = error.problems().front();
    throw Error(
        {name, problem.where.line, problem.where.column}, problem.cause,
        "repair this bindings file, or restore it from a copy; if you remove it, every host is "
        "bound again by the name in its node description, which the host can set freely");
  }
}

std::string to_text(const Bindings& bindings) {
  return os::write_to_string([&](os::Output& out) {
    text::JsonWriter(out, 2).value(text::encode(bindings, &declare_bindings));
    out.write("\n");
  });
}

}  // namespace ibwarden::qos
