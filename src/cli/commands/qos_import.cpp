#include "commands.hpp"
#include "ibwarden/formats/files.hpp"
#include "ibwarden/os/files.hpp"
#include "ibwarden/qos/import.hpp"
#include "qos_subject.hpp"
#include "reporting.hpp"

namespace ibwarden::cli {
namespace {

// The imported policy has host names where the site's file had GUIDs. The bindings make sure that
// the names keep meaning those GUIDs.
void store_bindings(const std::string& path, const qos::Imported& imported) {
  if (imported.bindings.empty()) return;
  const std::vector<qos::Binding> present = qos::read_bindings(path).ports;
  if (!present.empty() && present != imported.bindings) {
    throw Error(
        {path},
        "this file already binds host names to GUIDs, and its bindings differ from the snapshot",
        "give -o another file name");
  }
  os::replace_file(path, to_text(qos::Bindings{path, imported.bindings}));
}

int run_qos_import(const Arguments& arguments) {
  if (arguments.has("--from") && !arguments.has("--output")) {
    throw Error("--from binds host names to GUIDs, in a file beside the policy", "give -o too");
  }
  const qos::opensm::Config config = read_site_config(*arguments.text("--opensm-conf"), arguments);
  refuse_other_kind_of_file(config.options);
  std::optional<Snapshot> snapshot;
  if (const auto path = arguments.text("--from")) snapshot = formats::read_snapshot(*path);
  const qos::Imported imported = qos::import_policy(config, snapshot ? &snapshot->fabric : nullptr);
  if (const auto path = arguments.text("--output")) {
    store_bindings(qos::bindings_path(*path), imported);
    os::replace_file(*path, imported.policy);
  } else {
    os::write_stdout([&](os::Output& out) { out.write(imported.policy); });
  }
  for (const std::string& note : imported.notes) log(note);
  for (const std::string& loss : imported.losses) log(loss);
  return imported.losses.empty() ? 0 : 1;
}

}  // namespace

Command qos_import_command() {
  return {
      .name = "qos import",
      .summary = "Turn a site's OpenSM files into a policy",
      .description =
          "Prints a policy that emits the same tables as the site's files, as OpenSM reads them, "
          "with their match rules, port groups, partitions and credit settings. If something "
          "cannot be carried over, such as a level's rate limit, it says so and exits with 1.",
      .examples = {"ibwarden qos import --opensm-conf /etc/opensm/opensm.conf -o site.yaml"},
      .options = combined(
          {{{.names = "--opensm-conf",
             .value = "FILE",
             .help = "The site's opensm.conf",
             .required = true},
            {"-o,--output", "FILE", "Write the policy here, not to stdout"},
            {"--from", "FILE", "A snapshot, to name the partitions' members by their hosts"}},
           site_file_options()}),
      .run = run_qos_import};
}

}  // namespace ibwarden::cli
