// slow-links [FILE]: the ports to walk to, in a saved fabric or else in the live one.
#include <fmt/format.h>
#include <ibwarden/audit/audit.hpp>
#include <ibwarden/formats/files.hpp>
#include <ibwarden/sweep/sweep.hpp>
#include <ibwarden/text/strings.hpp>

int main(int argc, char** argv) try {
  using namespace ibwarden;
  const Snapshot snapshot =
      argc > 1 ? formats::read_snapshot(argv[1]) : sweep::sweep(*mad::open_umad({}), {});
  fmt::print("{} nodes, {} links\n", snapshot.fabric.nodes().size(),
             snapshot.fabric.links().size());

  const Report report = audit::audit(snapshot);
  for (const Finding& finding : report.findings) {
    if (finding.rule != "link.degraded") continue;
    for (const Place& place : finding.where) {
      const auto* end = std::get_if<PortPlace>(&place);
      // A node may call itself anything, terminal escapes too.
      if (end != nullptr && end->port) {
        fmt::print("{} port {}\n", text::printable(end->node), number(*end->port));
      }
    }
  }
  return report.complete ? 0 : 3;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
