#include "ibwarden/qos/members.hpp"
#include "ibwarden/qos/membership_changes.hpp"
#include "plan.hpp"

namespace ibwarden::rollout {
namespace {

std::string change_words(qos::KeyChange change) {
  if (!change.to) return "leave the partition";
  return fmt::format("{} {} members", change.from ? "become" : "join as",
                     is_full_member(*change.to) ? "full" : "limited");
}

text::Json membership_json(std::optional<PartitionKey> key) {
  if (!key) return nullptr;
  return is_full_member(*key) ? "full" : "limited";
}

text::Json::Array ports_json(const qos::MembershipChange& change, const Fabric& fabric) {
  text::Json::Array ports;
  for (const PortRef port : change.ports) {
    ports.emplace_back(text::Json::Object{{"node", fabric.node(port.node).name()},
                                          {"port", number(port.port)},
                                          {"port_guid", to_string(fabric.port(port).guid)}});
  }
  for (const Guid guid : change.absent)
    ports.emplace_back(text::Json::Object{{"port_guid", to_string(guid)}});
  return ports;
}

}  // namespace

// A reload also takes up a partitions.conf that someone edited, so this starts from the ports.
void describe_memberships(const Plan& plan, Report& report) {
  const Change& master = plan.master();
  const qos::opensm::Partitions& from = master.old_intent.config.partitions;
  const qos::opensm::Partitions& to = master.new_intent.config.partitions;
  const auto& members = master.new_intent.members;
  if (members) std::ranges::copy(members->news, std::back_inserter(report.headlines));
  const tenants::PartitionNames old_names = qos::opensm::names_of(from);
  const tenants::PartitionNames new_names = qos::opensm::names_of(to);
  const tenants::PortNames port_names(plan.before.fabric);
  const qos::Bindings bindings = members ? members->bindings : qos::Bindings();
  Table table{"Changes to the partitions", {"partition", "change", "who"}};
  text::Json::Array changes;
  for (const qos::MembershipChange& one :
       qos::membership_changes(from, to, plan.before, qos::ChangeFrom::ports)) {
    const unsigned partition = one.change.partition();
    const tenants::PartitionNames& names =
        new_names.name(partition).empty() ? old_names : new_names;
    table.rows.push_back({names.of(partition), change_words(one.change),
                          qos::who_changes(one, port_names, bindings)});
    changes.emplace_back(text::Json::Object{{"pkey", to_string(key_of(partition, false))},
                                            {"name", names.name(partition)},
                                            {"old", membership_json(one.change.from)},
                                            {"new", membership_json(one.change.to)},
                                            {"ports", ports_json(one, plan.before.fabric)}});
  }
  report.details.emplace_back("partition_changes", std::move(changes));
  if (!table.rows.empty()) report.tables.push_back(std::move(table));
}

}  // namespace ibwarden::rollout
