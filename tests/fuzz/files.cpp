// The readers of QoS files, results and lists.
#include "ibwarden/formats/files.hpp"

#include "ibwarden/fleet/campaign.hpp"
#include "ibwarden/host/cluster.hpp"
#include "ibwarden/perf/review.hpp"
#include "ibwarden/qos/import.hpp"
#include "ibwarden/qos/lint.hpp"
#include "ibwarden/sm/files.hpp"
#include "ibwarden/sweep/keys.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/verify/judge.hpp"
#include "support/builder.hpp"
#include "target.hpp"

namespace ibwarden::fuzz {
namespace {

void judge_qos(const qos::Subject& subject) {
  render(qos::lint(subject));
  render(qos::predict(subject));
}

// opensm.conf, qos-policy.conf and partitions.conf, with a form feed between them.
void read_opensm_files(const std::string& input) {
  const auto parts = text::split(input, '\f');
  qos::opensm::Files files{{"opensm.conf", std::string(parts.empty() ? "" : parts[0])}};
  if (parts.size() > 1) files.policy = {"qos-policy.conf", std::string(parts[1])};
  if (parts.size() > 2) files.partitions = {"partitions.conf", std::string(parts[2])};
  if (files.policy) files.enhanced_qos = {"enhanced.conf", files.policy->bytes};
  const qos::opensm::Config config = qos::opensm::parse_config(files);
  judge_qos(qos::subject_of(config, {}, nullptr));
  qos::import_policy(config);
  Report differences;
  sm::check_files({{config}, {qos::opensm::parse_config({{"stock.conf", ""}})}}, differences);
  render(differences);
}

Seeds opensm_seeds() {
  return {source_file("tests/fuzz/seeds/opensm.conf") + '\f' +
              source_file("tests/fuzz/seeds/qos-policy.conf") + '\f' +
              source_file("tests/fuzz/seeds/partitions.conf"),
          source_file("examples/management-on-vl15/opensm.conf")};
}

void read_policy(const std::string& input) {
  qos::Policy policy = qos::parse_policy("policy.yaml", input);
  qos::Emitted emitted = qos::draft(policy, {.folder = "/emitted"});
  judge_qos(qos::subject_of(std::move(policy), std::move(emitted)));
}

Seeds policy_seeds() {
  Seeds seeds = source_files("policies");
  std::ranges::copy(source_files("tests/samples", "policy"), std::back_inserter(seeds));
  seeds.push_back(source_file("examples/tenants.yaml"));
  return seeds;
}

// What verify and perf saved. Agents and perf's peers send pieces of the same.
void read_result(const std::string& input) {
  const std::string path = as_file(input);
  if (input.find("ibwarden.verify") != std::string::npos) {
    return render(verify::judge(verify::read_record(path)));
  }
  const perf::Session session = perf::read_session(path);
  render(perf::review(session, &session, 0.05));
}

Seeds result_seeds() {
  return {source_file("tests/samples/verify-v1.json"), source_file("tests/samples/perf-v1.json")};
}

// What the tests of many hosts saved.
void read_rounds(const std::string& input) {
  os::TextInput file = os::TextInput::from_string("record.json", input);
  render(judge(fleet::read_record(file)));
}

// Only the first run and its last phases, so that the record fits into an input.
text::Json shortened(const text::Json& json) {
  text::Json::Object object = json.as_object();
  for (auto& [key, value] : object) {
    if (key == "runs") value = text::Json::Array{shortened(value.as_array().front())};
    if (key == "experiment") value = shortened(value);
    if (key == "phases")
      value = text::Json::Array(value.as_array().end() - 3, value.as_array().end());
    if (key == "counts") value = text::Json::Object{{"ports", value.at("ports")}, {"runs", 1}};
  }
  return object;
}

Seeds rounds_seeds() {
  const std::string proof = source_file("tests/samples/verify-hosts-v1.json");
  return {source_file("tests/samples/perf-scan-v1.json"),
          to_string(shortened(text::parse_json(proof, {})))};
}

void read_bindings(const std::string& input) {
  static const qos::Policy tenants =
      qos::parse_policy("policy.yaml", source_file("examples/tenants.yaml"));
  qos::Policy policy = tenants;
  policy.bindings = qos::parse_bindings("bindings.json", input);
  render(qos::lint(qos::subject_of(policy, qos::draft(policy, {.folder = "/emitted"}))));
}

void read_lists(const std::string& input) {
  const std::string path = as_file(input);
  Fabric fabric = testing::fat_tree(2).snapshot.fabric;
  attempt([&] { formats::apply_node_name_map(path, fabric); });
  attempt([&] { sweep::read_keys(path); });
  attempt([&] { host::read_host_file(path); });
  attempt([&] { read_bindings(input); });
  attempt([&] { fleet::site_without_subnet(input); });
}

Seeds list_seeds() {
  return {"# names\n0x0002c90000000010 \"rack 1, top\"\n",
          "0x0002c90000000010 0x0000000000000001\n\n",
          "gpu[01-04,7]-ib,login slots=8 # comment\nr[1-2]n[1-2]\n",
          source_file("tests/samples/bindings-v1.json")};
}

}  // namespace

std::vector<Target> file_targets() {
  return {{"opensm", read_opensm_files, opensm_seeds},
          {"policy", read_policy, policy_seeds},
          {"result", read_result, result_seeds},
          {"rounds", read_rounds, rounds_seeds},
          {"list", read_lists, list_seeds}};
}

}  // namespace ibwarden::fuzz
