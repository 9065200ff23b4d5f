#include "qos_subject.hpp"

#include <algorithm>

#include "ibwarden/fabric/names.hpp"
#include "ibwarden/formats/files.hpp"
#include "ibwarden/rollout/manager_process.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::cli {
namespace {

std::unique_ptr<Snapshot> snapshot_of_target(const Arguments& arguments) {
  const auto path = arguments.text("--from");
  return path ? std::make_unique<Snapshot>(formats::read_snapshot(*path)) : nullptr;
}

qos::opensm::Files read_site_files(const std::string& opensm_conf,
                                   const qos::opensm::FileOverrides& overrides) {
  qos::opensm::Files files =
      qos::opensm::read_files(opensm_conf, overrides, rollout::startup_on(opensm_conf));
  const bool is_in_use_here = files.startup != qos::opensm::Startup();
  if (!is_in_use_here) qos::opensm::note_unread_copies(files);
  return files;
}

void take_stated_lanes(const Arguments& arguments, qos::FabricFacts& facts) {
  if (const auto lanes = arguments.number("--data-vls", 1, 15)) {
    facts.data_vls = static_cast<unsigned>(*lanes);
  }
}

}  // namespace

Options target_options() {
  return {{"--from", "FILE", "A snapshot, for its ports' lanes, table sizes, MTU and link rate"},
          {"--data-vls",
           "N",
           "The number of data lanes on the smallest port; ignored if the --from snapshot has it",
           "",
           {"1", "2", "4", "8", "15"}}};
}

Options site_file_options() {
  return {{"--policy-file", "FILE",
           "Read this qos-policy.conf, instead of the one that opensm.conf names"},
          {"--partitions-file", "FILE",
           "Read this partitions.conf, instead of the one that opensm.conf names"}};
}

Options subject_options() {
  return combined({{{"POLICY", "", "A policy, as ibwarden-policy(5) describes"},
                    {"--opensm-conf", "FILE", "A site's opensm.conf, instead of a policy"},
                    {"--base", "OPENSM_CONF", "Judge the policy as merged into this opensm.conf"}},
                   site_file_options(),
                   target_options()});
}

Option accept_option() {
  return {.names = "--accept",
          .value = "GUID",
          .help =
              "Confirm that this adapter belongs to the host in its node description, so that it "
              "gets that host's partitions",
          .repeatable = true};
}

std::vector<Guid> accepted_guids(const Arguments& arguments) {
  std::vector<Guid> guids;
  for (const std::string& list : arguments.all("--accept")) {
    for (const std::string_view word : text::split(list, ',')) {
      const auto guid = parse_guid(text::trim(word));
      if (!guid)
        throw Error(fmt::format("--accept wants a GUID, not '{}'", word),
                    "write it like 0x0002c90300a1b2c3");
      guids.push_back(*guid);
    }
  }
  return guids;
}

qos::opensm::FileOverrides site_file_overrides(const Arguments& arguments) {
  return {arguments.text("--policy-file"), arguments.text("--partitions-file")};
}

qos::opensm::Config read_site_config(const std::string& opensm_conf, const Arguments& arguments) {
  return qos::opensm::parse_config(read_site_files(opensm_conf, site_file_overrides(arguments)));
}

std::optional<qos::opensm::Files> base_files(const Arguments& arguments) {
  const auto partitions = arguments.text("--partitions-file");
  if (const auto base = arguments.text("--base")) {
    return read_site_files(*base, {.partitions = partitions});
  }
  if (partitions) {
    throw Error(
        "--partitions-file replaces a file that opensm.conf names, but no opensm.conf is given",
        "give --base too");
  }
  return std::nullopt;
}

void refuse_unclear_subject(const Arguments& arguments) {
  const auto conf = arguments.text("--opensm-conf");
  if (arguments.has("POLICY") == conf.has_value()) {
    throw Error(conf ? "both a policy and --opensm-conf are given" : "there is nothing to read",
                "give either POLICY or --opensm-conf FILE; to merge a policy into a site's "
                "opensm.conf, give POLICY --base FILE");
  }
  if (arguments.has(conf ? "--base" : "--policy-file")) {
    throw Error(conf ? "--base goes with a policy" : "--policy-file goes with --opensm-conf",
                "leave it out");
  }
}

void refuse_other_kind_of_file(const qos::opensm::Options& options) {
  const auto is_setting = [](const auto& line) { return qos::opensm::is_known_key(line.key); };
  if (options.lines.empty() || std::ranges::any_of(options.lines, is_setting)) return;
  throw Error({options.file, options.lines.front().line},
              "no line of this file is a setting of OpenSM's",
              "give opensm.conf; 'ibwarden qos lint --opensm-conf' says how OpenSM reads a file");
}

LoadedSubject load_policy_subject(const Arguments& arguments, qos::EmitOptions options,
                                  Emitter emitter) {
  qos::Policy policy = qos::read_policy(*arguments.text("POLICY"));
  take_stated_lanes(arguments, policy.fabric);
  auto snapshot = snapshot_of_target(arguments);
  options.snapshot = snapshot.get();
  options.base = base_files(arguments);
  qos::Emitted emitted = emitter(policy, options);
  return {std::move(snapshot), qos::subject_of(std::move(policy), std::move(emitted))};
}

LoadedSubject load_subject(const Arguments& arguments) {
  const auto conf = arguments.text("--opensm-conf");
  refuse_unclear_subject(arguments);
  if (!conf) return load_policy_subject(arguments, {.folder = "/emitted"}, qos::draft);
  qos::opensm::Config config = read_site_config(*conf, arguments);
  qos::FabricFacts stated;
  take_stated_lanes(arguments, stated);
  auto snapshot = snapshot_of_target(arguments);
  qos::Subject subject = qos::subject_of(std::move(config), stated, snapshot.get());
  return {std::move(snapshot), std::move(subject)};
}

}  // namespace ibwarden::cli
