#include <gmock/gmock.h>

#include "ibwarden/qos/import.hpp"
#include "policy_support.hpp"
#include "support/programmed.hpp"

namespace ibwarden::qos {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using testing::error_of;
using testing::findings_of;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::keys;
using ::testing::Not;

constexpr const char* kTenants = R"(partitions:
  - {name: default, full: [sm1], limited: [all], ipoib: true}
  - {name: blue, pkey: 0x10, full: ['gpu[1-2]'], class: gpu, ipoib: {mtu: 4096, rate: 100Gbit}}
  - {name: red, pkey: 0x20, full: ['gpu[3-4]']}
  - {name: storage, pkey: 0x30, full: [oss1], limited: ['gpu[1-4]'], class: storage}
)";

std::string tenants_with(const std::string& from, const std::string& to) {
  std::string text = kTenants;
  return text.replace(text.find(from), from.size(), to);
}

class Partitions : public ::testing::Test {
 protected:
  Partitions() {
    tree.add_switch("leaf", 12);
    for (const char* host : {"sm1", "gpu1", "gpu2", "gpu3", "gpu4", "oss1", "spare"})
      add_host(host);
    tree.snapshot.origin.local_port = port("sm1");
    testing::program_fabric(tree.snapshot, opensm::parse_options("", ""));
    testing::program_partitions(tree.snapshot, opensm::parse_partitions("", std::nullopt, true));
  }

  void add_host(const std::string& host) {
    tree.add_adapter(host + " mlx5_0").cable(host + " mlx5_0/1", fmt::format("leaf/{}", ++hosts));
  }
  PortRef port(const std::string& host) const { return tree.ref(host + " mlx5_0/1"); }
  Guid guid(const std::string& host) const { return tree.snapshot.fabric.port(port(host)).guid; }

  Policy policy(const std::string& text = kTenants) const {
    Policy read = four_classes(text);
    read.bindings = bindings;
    return read;
  }
  // It keeps the bindings, as the commands do.
  Emitted emitted(const std::string& text = kTenants, std::vector<Guid> accepted = {}) {
    Emitted files =
        emit(policy(text),
             {.folder = "/out", .snapshot = &tree.snapshot, .accepted = std::move(accepted)});
    bindings = parse_bindings("p.bindings.json", to_text(files.members.bindings));
    return files;
  }
  static PartitionTable keys_from(const Emitted& files, Guid port) {
    const opensm::Config config = opensm::parse_config(files.files);
    return opensm::KeyTables(config.partitions).keys_of({port}).table;
  }
  Report linted(const std::string& text, std::optional<opensm::Files> base = {}) const {
    return lint(drafted(policy(text), {.base = std::move(base), .snapshot = &tree.snapshot}));
  }
  static Report lint_of_site(const std::string& partitions, const std::string& options = "") {
    return lint(subject_of(opensm::parse_config(site_files(options, "", partitions)), {}, nullptr));
  }
  void load(const Emitted& files) {
    const opensm::Config config = opensm::parse_config(files.files);
    testing::program_fabric(tree.snapshot, config.options);
    testing::program_partitions(tree.snapshot, config.partitions);
    testing::answer_paths(tree.snapshot, config,
                          drift::path_queries(drift::intent_of(config), tree.snapshot));
  }
  Report checked(const std::string& text = kTenants) const {
    return drift::check(drift::intent_of(policy(text), std::nullopt, tree.snapshot), tree.snapshot);
  }
  static std::string message_of(const Report& report, const char* rule) {
    const auto found = findings_of(report, rule);
    return found.empty() || found.front().severity == Severity::info ? "none"
                                                                     : found.front().message;
  }

  testing::Builder tree;
  unsigned hosts = 0;
  Bindings bindings{"p.bindings.json"};
};

TEST_F(Partitions, GiveEachHostItsKeysAndEachClassItsRule) {
  const Emitted files = emitted();
  EXPECT_EQ(keys_from(files, guid("gpu1")), keys({0x8010, 0x0030, 0x7fff}));
  EXPECT_EQ(keys_from(files, guid("oss1")), keys({0x8030, 0x7fff}));
  EXPECT_EQ(keys_from(files, guid("sm1")), keys({0xffff}));
  EXPECT_THAT(files.files.partitions.value().bytes,
              HasSubstr("blue=0x0010, ipoib, mtu=5, rate=16, sl=1:"));
  EXPECT_THAT(files.files.policy.value().bytes,
              HasSubstr("pkey: 0x10\n    qos-level-name: \"class gpu\""));
  EXPECT_THAT(files.files.options.bytes, HasSubstr("partition_config_file /out/partitions.conf"));
  EXPECT_EQ(files.environments.back().name, "/out/storage.partition.env");
  EXPECT_EQ(linted(kTenants).exit_status(), 0);
}

TEST_F(Partitions, AMatchByNameDoesWhatAClassDoes) {
  const Policy matched =
      parse_policy("p.yaml",
                   "classes: [{name: a, sl: 0}, {name: b, sl: 4, match: [{partition: Blue}]}]\n"
                   "partitions: [{name: blue, pkey: 0x8010, full: [all]}]\n");
  EXPECT_THAT(matched.classes[1].matches.at(0).pkeys, ElementsAre(IdRange{0x10, 0x10}));
  EXPECT_EQ(matched.partitions.at(0).multicast_sl, ServiceLevel{4});
}

TEST_F(Partitions, TheNarrowerListWinsAndThenFull) {
  const Emitted files = emitted(fmt::format(
      "port_groups: {{some: {{guids: [{}], ports: ['gpu3 mlx5_0/P1']}}}}\n"
      "partitions: [{{name: a, pkey: 1, full: [all, gpu2], limited: ['gpu[1-2]', some]}}]\n",
      guid("gpu4")));
  for (const char* host : {"gpu1", "gpu3", "gpu4"})
    EXPECT_EQ(keys_from(files, guid(host)), keys({1, 0x7fff})) << host;
  for (const char* host : {"gpu2", "oss1"})
    EXPECT_EQ(keys_from(files, guid(host)), keys({0x8001, 0x7fff})) << host;
}

TEST_F(Partitions, APolicyWithoutThemLeavesTheSitesFile) {
  const Emitted files =
      emit(four_classes(), {.folder = "/out", .base = site_files("", "", "a=1: ALL;\n")});
  EXPECT_EQ(files.files.partitions.value().bytes, "a=1: ALL;\n");
  EXPECT_THAT(files.files.options.bytes, Not(HasSubstr("partition_config_file")));
}

TEST_F(Partitions, BadInputGetsItsLineAndCause) {
  const std::vector<std::array<std::string, 3>> cases = {
      {"'gpu[3-4]'", "'gpu[3-5]'", "p.yaml:9:36: gpu5 is unknown"},
      {"'gpu[3-4]'", "leaf", "leaf is unknown"},
      {"0x20", "0x8010", "p.yaml:9:23: the P_Key 0x0010 is repeated: 'blue' on line 8"},
      {"name: red", "name: BLUE", "p.yaml:9:12: the name 'blue' is repeated"},
      {"['gpu[3-4]']", "[]", "p.yaml:9:35: 'full' is an empty list"},
      {"'gpu[3-4]'", "' , '", "p.yaml:9:36: this host list is empty"},
      {", full: ['gpu[3-4]']", "", "p.yaml:9:5: this partition has no members"},
      {"'gpu[3-4]'", "'gpu*'", "is a pattern"},
      {"'gpu[3-4]'", "'gpu[4-3]'", "is not a range"},
      {"pkey: 0x20, ", "", "has no 'pkey'"},
      {"0x20", "0x8000", "a P_Key from 0x1"},
      {"name: red", "name: 'a;b'", "up to 31 letters"},
      {"name: default,", "name: default, pkey: 5,", "has the P_Key 0x7fff"},
      {"class: gpu", "class: gpus", "did you mean 'gpu'"},
      {"100Gbit", "99Gbit", "a link's rate"},
      {"name: red,", "name: red, mtu: 4096,", "IPoIB is not turned on"},
      {"'gpu[3-4]'", to_string(tree.node("gpu3 mlx5_0").guid), "is the GUID of the node"}};
  for (const auto& [from, to, message] : cases) {
    const std::string text = tenants_with(from, to);
    EXPECT_THAT(error_of([&] { emitted(text); }), HasSubstr(message));
  }
  EXPECT_THAT(error_of([&] { emit(policy(), {.folder = "/out"}); }), HasSubstr("give --from"));
}

TEST_F(Partitions, AnAmbiguousNameIsAnError) {
  const NodeId spare = port("spare").node;
  for (const char* name : {"gpu1 mlx5_0", "GPU1  mlx5_0"}) {
    tree.snapshot.fabric.node(spare).description = name;
    EXPECT_THAT(error_of([&] { emitted(); }), HasSubstr("'gpu1' is ambiguous"));
  }
  tree.snapshot.fabric.node(spare).description = "oss1.b mlx5_0";
  tree.node("oss1 mlx5_0").description = "oss1.a mlx5_0";
  EXPECT_THAT(error_of([&] { emitted(); }), HasSubstr("'oss1' is ambiguous"));
  EXPECT_THAT(
      error_of([&] {
        emitted("port_groups: {gpu1: [0x5]}\npartitions: [{name: a, pkey: 1, full: gpu1}]\n");
      }),
      HasSubstr("both a port group and a host"));
}

TEST_F(Partitions, AHostThatIsOffKeepsItsTenant) {
  const std::string first = emitted().files.partitions.value().bytes;
  tree.cut("gpu2 mlx5_0/1");
  EXPECT_EQ(emitted().files.partitions.value().bytes, first);
  EXPECT_EQ(emit(policy(), {.folder = "/out"}).files.partitions.value().bytes, first);
}

TEST_F(Partitions, NoHostEntersOneByRenamingItself) {
  const std::string first = emitted().files.partitions.value().bytes;
  add_host("new");
  for (const char* host : {"gpu3", "spare", "new"}) {
    Node& node = tree.node(std::string(host) + " mlx5_0");
    const std::string own = node.description;
    for (const char* name :
         {"gpu1 mlx5_0", "gpu1 mlx5_7", "gpu1", "GPU1.other mlx5_0", "gpu1:", "gpu1/1", "x@gpu1"}) {
      node.description = name;
      const Bindings kept = bindings;
      EXPECT_EQ(emitted().files.partitions.value().bytes, first) << host << " as " << name;
      bindings = kept;
    }
    node.description = "gpu1 mlx5_1";
    EXPECT_THAT(message_of(linted(kTenants), "partition.unaccepted"),
                HasSubstr("calls itself 'gpu1 mlx5_1'"));
    node.description = own;
  }
}

TEST_F(Partitions, ARenamedHostIsNotTakenForANewOne) {
  emitted();
  const Guid spare = guid("spare");
  tree.node("spare mlx5_0").description = "gpu5 mlx5_0";
  const std::string wider = tenants_with("gpu[3-4]", "gpu[3-5]");
  EXPECT_THAT(error_of([&] { emitted(wider); }),
              AllOf(HasSubstr("is bound as 'spare mlx5_0'"), HasSubstr("--accept")));
  EXPECT_EQ(keys_from(emitted(wider, {spare}), spare), keys({0x8020, 0x7fff}));
}

TEST_F(Partitions, AnAcceptedAdapterTakesTheOldOnesPlace) {
  emitted();
  const Guid old = guid("gpu1");
  tree.cut("gpu1 mlx5_0/1");
  add_host("new");
  const Guid fresh = guid("new");
  tree.node("new mlx5_0").description = "gpu1 mlx5_0";
  EXPECT_EQ(keys_from(emitted(), fresh), keys({0x7fff}));
  EXPECT_THAT(error_of([&] { emitted(kTenants, {Guid{5}}); }),
              HasSubstr("--accept 0x0000000000000005"));
  emitted(kTenants, {fresh});
  EXPECT_EQ(keys_from(emitted(), fresh), keys({0x8010, 0x0030, 0x7fff}));
  EXPECT_EQ(keys_from(emitted(), old), keys({0x7fff}));
}

TEST_F(Partitions, DamagedBindingsAreRefused) {
  const std::string text = to_text(emitted().members.bindings);
  const auto error_for = [](const std::string& bytes) {
    return error_of([&] { parse_bindings("b.json", bytes); });
  };
  EXPECT_THAT(error_for(text.substr(0, text.size() / 2)), HasSubstr("repair this bindings file"));
  EXPECT_THAT(error_for(""), HasSubstr("b.json"));
  EXPECT_THAT(error_for(std::string(text).replace(text.find("/1"), 2, "/2")),
              HasSubstr("ibwarden.bindings/1"));
  bindings.ports.push_back(bindings.ports.front());
  EXPECT_THAT(error_for(to_text(bindings)), HasSubstr("is bound twice"));
}

TEST_F(Partitions, LintFindsTenantsThatMeet) {
  for (const char* full : {"full: [all]", "full: [sm1, gpu1]"}) {
    EXPECT_THAT(message_of(linted(tenants_with("full: [sm1]", full)), "partition.tenants-meet"),
                HasSubstr("of which gpu"));
  }
  EXPECT_THAT(message_of(lint(drafted(policy(tenants_with("full: [sm1]", "full: [all]")))),
                         "partition.tenants-meet"),
              HasSubstr("gpu[1-2] can talk to gpu[3-4]"));
  EXPECT_EQ(message_of(linted(tenants_with("full: [sm1]", "full: [sm1, oss1]")),
                       "partition.tenants-meet"),
            "none");
  EXPECT_NE(message_of(lint_of_site(
                           "Default=0x7fff, ipoib: ALL=full;\na=1: 0x11=full;\nb=2: 0x12=full;\n"),
                       "partition.tenants-meet"),
            "none");
}

TEST_F(Partitions, OpeningAnotherPartitionTooDoesNotHideThatTenantsMeet) {
  const std::string open =
      tenants_with("full: [sm1]", "full: [all]") + "  - {name: more, pkey: 9, full: [all]}\n";
  EXPECT_NE(message_of(linted(open), "partition.tenants-meet"), "none");
}

TEST_F(Partitions, ATenantInStoragesClassIsNoStorage) {
  EXPECT_EQ(
      linted(std::string(kTenants) + "  - {name: backup, pkey: 9, full: [spare], class: storage}\n")
          .exit_status(),
      0);
}

TEST_F(Partitions, TheMasterStaysFullWhereItIsNamedSo) {
  const opensm::Config config = opensm::parse_config(
      emitted("partitions: [{name: a, pkey: 1, full: sm1, limited: self}]\n").files);
  EXPECT_EQ(
      opensm::KeyTables(config.partitions).keys_of({.guid = guid("sm1"), .is_manager = true}).table,
      keys({0x8001, 0xffff}));
}

TEST_F(Partitions, LintFindsWhoIsCutOff) {
  EXPECT_THAT(message_of(linted(tenants_with("full: [sm1], ", "")), "partition.cut-off"),
              HasSubstr("does not make sm1 a full member"));
  EXPECT_EQ(message_of(linted(tenants_with("[sm1]", "[self]")), "partition.cut-off"), "none");
  EXPECT_THAT(
      message_of(lint_of_site("Default=0x7fff, ipoib: ALL=limited;\n"), "partition.cut-off"),
      HasSubstr("the master is only a limited member"));
  EXPECT_THAT(message_of(linted(tenants_with(", limited: ['gpu[1-4]']", "")), "partition.cut-off"),
              HasSubstr("the storage on oss1"));
  EXPECT_THAT(message_of(linted(tenants_with("full: ['gpu[3-4]']", "limited: ['gpu[3-4]']")),
                         "partition.no-full-member"),
              HasSubstr("0x0020 (red)"));
}

TEST_F(Partitions, LintFindsWhereIpoibWouldStop) {
  EXPECT_THAT(message_of(linted(tenants_with(", ipoib: true", "")), "partition.ipoib"),
              HasSubstr("0x7fff (default) would vanish"));
  EXPECT_EQ(message_of(linted(tenants_with("ipoib: true", "ipoib: false")), "partition.ipoib"),
            "none");
  EXPECT_THAT(message_of(linted(kTenants, site_files("", "", "red=0x20, ipoib: ALL;\n")),
                         "partition.ipoib"),
              HasSubstr("0x0020 (red) would vanish"));
  EXPECT_THAT(message_of(linted(kTenants, site_files("", "", "red=0x20, Q_Key=5: ALL;\n")),
                         "partition.ipoib"),
              HasSubstr("Q_Key"));
  EXPECT_THAT(message_of(linted(tenants_with("100Gbit", "200Gbit")), "partition.ipoib"),
              HasSubstr("gpu[1-2] cannot join"));
  EXPECT_THAT(message_of(lint_of_site("a=1: ALL=full;\n"), "partition.ipoib"),
              HasSubstr("no ipoib flag"));
}

TEST_F(Partitions, LintFindsFullTablesAndEnforcementThatIsOff) {
  for (const char* line :
       {"part_enforce off\n", "part_enforce in\n", "no_partition_enforcement TRUE\n"}) {
    EXPECT_NE(message_of(linted(kTenants, site_files(line)), "partition.unenforced"), "none")
        << line;
  }
  tree.node("leaf").partition_capacity = 2;
  EXPECT_THAT(message_of(linted(kTenants), "partition.table-full"),
              HasSubstr("turns enforcement off"));
  tree.node("leaf").partition_capacity = 3;
  EXPECT_EQ(message_of(linted(kTenants), "partition.table-full"), "none");
  tree.node("gpu1 mlx5_0").partition_capacity = 2;
  EXPECT_THAT(message_of(linted(kTenants), "partition.table-full"),
              HasSubstr("leaves some partitions out"));
}

TEST_F(Partitions, CheckFindsEveryKindOfDrift) {
  load(emitted());
  ASSERT_EQ(checked().exit_status(), 0);
  const Snapshot right = tree.snapshot;
  const PortRef host = port("gpu3");
  const PortRef filter = right.fabric.port(host).peer.value();
  const auto drift_after = [&](const std::function<void(Snapshot&)>& change) {
    change(tree.snapshot);
    const Report report = checked();
    tree.snapshot = right;
    return message_of(report, "partition.drift");
  };
  EXPECT_EQ(drift_after([&](Snapshot& s) {
              testing::give_keys(s, host, keys({0x8010, 0x8020, 0x30, 0x7fff}));
            }),
            "gpu3 is a full member of 0x0010 (blue), but should not be a member");
  EXPECT_THAT(drift_after([&](Snapshot& s) {
                s.partitions.value()[host] = keys({0x8020, 0x30, 0x7fff, 0xffff});
              }),
              HasSubstr("a full member of 0x7fff (default), but should be a limited member"));
  EXPECT_THAT(drift_after([&](Snapshot& s) {
                s.partitions.value()[filter].push_back(PartitionKey{0x8010});
              }),
              HasSubstr("P_Key table says that the host is"));
  EXPECT_THAT(drift_after([&](Snapshot& s) {
                s.partitions.value()[{filter.node, kManagementPort}] = keys({0xffff});
              }),
              HasSubstr("leaf is a full member"));
  EXPECT_THAT(drift_after([&](Snapshot& s) { s.first_keys[host] = PartitionKey{0x8020}; }),
              HasSubstr("index 0"));
  EXPECT_THAT(drift_after([&](Snapshot& s) {
                s.fabric.port(filter).settings.value().enforces_partitions = false;
              }),
              HasSubstr("is 'off', and should be 'both'"));
  EXPECT_THAT(drift_after([&](Snapshot& s) {
                s.fabric.port(filter).settings.value().enforced_directions = Enforcement::out;
              }),
              HasSubstr("is 'out'"));
  EXPECT_THAT(message_of(checked(tenants_with("gpu[3-4]", "gpu3")), "partition.drift"),
              HasSubstr("gpu4 is a full member of 0x0020"));
}

TEST_F(Partitions, CheckDoesNotPassTablesThatItDidNotSee) {
  load(emitted());
  tree.snapshot.partitions.value().erase(port("gpu3"));
  EXPECT_EQ(checked().exit_status(), 3);
  tree.snapshot.partitions.reset();
  EXPECT_EQ(checked().exit_status(), 3);
}

TEST_F(Partitions, CheckDoesNotPassASitesPartitionsWithoutTheTables) {
  for (const char* site : {"Default=0x7fff: ALL=limited, SELF=full;\n",
                           "Default=0x7fff: ALL=full;\nblue=0x10: ALL=full;\n"}) {
    const Emitted files{.files = site_files("qos TRUE\n", "", site)};
    const drift::Intent intent = drift::intent_of(opensm::parse_config(files.files));
    load(files);
    EXPECT_EQ(drift::check(intent, tree.snapshot).exit_status(), 0);
    tree.snapshot.partitions.value().erase(port("gpu3"));
    EXPECT_EQ(drift::check(intent, tree.snapshot).exit_status(), 3);
    tree.snapshot.partitions.reset();
    EXPECT_EQ(drift::check(intent, tree.snapshot).exit_status(), 3);
  }
}

TEST_F(Partitions, AnImportedPolicyGivesEveryPortTheSameKeys) {
  const std::string site = fmt::format(
      "Default=0x7fff, ipoib, mtu=5: ALL=limited, ALL_SWITCHES=full, SELF=full, {0}=full;\n"
      "two words=0x8010, ipoib, rate=7, sl=2, defmember=full, indx0: {0}, {1}=limited;\n"
      "0x20: {1}=full, ALL=limited, {2}=full;\nb=0x20: {0}=full;\nc: ALL=full, {2}=limited;\n",
      guid("gpu1"), guid("gpu2"), guid("gpu3"));
  const opensm::Config config = opensm::parse_config(site_files("qos TRUE\n", "", site));
  for (const Fabric* fabric : {static_cast<Fabric*>(nullptr), &tree.snapshot.fabric}) {
    const Imported imported = import_policy(config, fabric);
    EXPECT_THAT(imported.losses, IsEmpty());
    EXPECT_EQ(imported.policy.find("gpu1") != std::string::npos, fabric != nullptr);
    const opensm::Config again =
        opensm::parse_config(emit(parse_policy("p.yaml", imported.policy),
                                  {.folder = "/out", .snapshot = &tree.snapshot})
                                 .files);
    EXPECT_THAT(
        membership_changes(config.partitions, again.partitions, tree.snapshot, ChangeFrom::files),
        IsEmpty());
    EXPECT_EQ(opensm::KeyTables(again.partitions).keys_of({guid("gpu2")}).first, 0x10U);
    for (const opensm::Partition& partition : config.partitions.all) {
      EXPECT_EQ(again.partitions.find(partition.pkey)->broadcast, partition.broadcast);
    }
  }
  const auto with_a_group = opensm::parse_config(site_files("", "", "a=1:\nmgid=ff12::1\nALL;\n"));
  EXPECT_THAT(import_policy(with_a_group).losses, ElementsAre(HasSubstr("mgid")));
}

}  // namespace
}  // namespace ibwarden::qos
