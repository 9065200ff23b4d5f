#include "trace/partitions.hpp"

#include <algorithm>

#include "ibwarden/tenants/rules.hpp"

namespace ibwarden::audit::tracing {

using tenants::Relation;

RoutePartitions::RoutePartitions(const Snapshot& snapshot, const Route& route,
                                 const OtherWays& others, const tenants::PartitionNames& names)
    : snapshot_(snapshot), route_(route), names_(names) {
  // Starts from the two ends' own tables. The switch ports are applied below, each in the direction
  // in which the packets cross it.
  const auto own_access = [&](PortRef port) {
    const PartitionTable* table = key_table_at(snapshot, port);
    return table != nullptr ? tenants::access_of(*table) : tenants::access_of(snapshot, port);
  };
  const tenants::Access source = own_access(route.source.port);
  const tenants::Access destination = own_access(route.destination.port);
  relation_ = relation_of(source, destination);
  partitions_ = partitions_with(relation_, source, destination);
  for (const PortRef output : route.outputs()) {
    pass_through(output, Enforcement::out);
    pass_through(snapshot.fabric.port(output).peer.value(), Enforcement::in);
  }
  for (const Turn hop : others.turns()) {
    try_other_port(hop.output, Enforcement::out);
    try_other_port(snapshot.fabric.port(hop.output).peer.value(), Enforcement::in);
  }
}

bool RoutePartitions::enforces(PortRef port, Enforcement direction) const {
  const auto& settings = snapshot_.fabric.port(port).settings;
  const Enforcement enforced = settings ? settings->enforcement() : Enforcement::off;
  return enforced == Enforcement::both || enforced == direction;
}

void RoutePartitions::try_other_port(PortRef port, Enforcement direction) {
  if (relation_ != Relation::talk || !enforces(port, direction)) return;
  const PartitionTable* table = key_table_at(snapshot_, port);
  const auto is_dropped = [&](unsigned partition) { return !key_in(*table, partition); };
  if (table == nullptr) {
    has_unread_filter_ = true;
  } else if (std::ranges::any_of(partitions_, is_dropped)) {
    other_filters_.insert(port);
  }
}

void RoutePartitions::report_other_filters(Report& report) const {
  if (has_unread_filter_) {
    report.not_checked.push_back(
        {"whether partitions let the two ports talk on every path",
         "the P_Key table of a port that enforces partitions is not known"});
  }
  if (other_filters_.empty()) return;
  Places places;
  for (const PortRef port : other_filters_) places.emplace_back(place_of(snapshot_.fabric, port));
  report.add(rules::partition_unreachable, std::move(places),
             "adaptive routing may send their packets through a port that drops a partition in "
             "which they talk");
}

void RoutePartitions::pass_through(PortRef port, Enforcement direction) {
  if (relation_ != Relation::talk || !enforces(port, direction)) return;
  const PartitionTable* table = key_table_at(snapshot_, port);
  if (table == nullptr) {
    relation_ = Relation::unread;
    return;
  }
  const auto is_dropped = [&](unsigned partition) { return !key_in(*table, partition); };
  if (std::ranges::all_of(partitions_, is_dropped)) {
    relation_ = Relation::blocked;
    filter_ = port;
  } else {
    std::erase_if(partitions_, is_dropped);
  }
}

void RoutePartitions::report_to(Report& report) const {
  const Fabric& fabric = snapshot_.fabric;
  const std::string why = reason_for(relation_, partitions_, names_);
  if (is_unknown(relation_)) {
    return report.not_checked.push_back(
        {"whether partitions let the two ports talk",
         snapshot_.partitions ? why : "the file has no P_Key tables"});
  }
  report_other_filters(report);
  text::Json::Array usable;
  for (const unsigned partition : partitions_) {
    if (!stop_it()) usable.emplace_back(to_string(key_of(partition, false)));
  }
  report.details.emplace_back("partitions", std::move(usable));
  if (stop_it()) {
    Places places = {place_of(fabric, route_.source.port),
                     place_of(fabric, route_.destination.port)};
    if (filter_) places.emplace_back(place_of(fabric, *filter_, "drops their packets"));
    report.add(rules::partition_unreachable, std::move(places), "the two cannot talk: " + why);
  } else if (partitions_ != std::vector<unsigned>{kDefaultPartition}) {
    report.headlines.push_back("They can talk " + why);
  }
}

}  // namespace ibwarden::audit::tracing
