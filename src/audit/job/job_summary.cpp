#include "ibwarden/fabric/adaptive.hpp"
#include "ibwarden/fabric/by_cause.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "job/job.hpp"

namespace ibwarden::audit::job {
namespace {

std::string limit_of(const PlacedHost& host, const Traffic::Bandwidth& bandwidth) {
  constexpr double kNearlyAll = 0.99;
  if (host.ports.empty()) return "not in the fabric";
  if (bandwidth.is_cut) return "broken routes";
  if (!bandwidth.left) return "not known";
  if (*bandwidth.left < kNearlyAll * bandwidth.asked) return "links between switches";
  return bandwidth.asked < kNearlyAll * bandwidth.adapters ? "its peers' adapters" : "its adapters";
}

// Hosts whose rows would be alike share one, and the worst off come first.
Table bandwidth_table(const Job& job) {
  constexpr std::size_t kMostRows = 12;
  const Placement& placement = job.placement;
  std::multimap<double, std::size_t> by_bandwidth;
  for (std::size_t host = 0; host < placement.hosts.size(); ++host) {
    by_bandwidth.emplace(job.traffic.bandwidth_of(host).left.value_or(-1), host);
  }
  ByCause<std::vector<std::string>, HostSet> alike;
  for (const auto& [left, host] : by_bandwidth) {
    const Traffic::Bandwidth& bandwidth = job.traffic.bandwidth_of(host);
    HostSet& hosts =
        alike[{bandwidth.left ? text::format_bit_rate(left) : "-",
               job.traffic.knows_rates() ? text::format_bit_rate(bandwidth.adapters) : "-",
               std::to_string(placement.hosts[host].ports.size()),
               limit_of(placement.hosts[host], bandwidth)}];
    hosts.resize(placement.hosts.size());
    hosts.set(host);
  }
  Table table{"Bandwidth of each host if all send at once, by link rates and routes; not measured",
              {"left", "adapters' rate", "ports", "limited by", "hosts"}};
  HostSet rest = placement.nobody();
  std::string least_of_rest;
  for (const auto& [cells, hosts] : alike) {
    if (table.rows.size() < kMostRows) {
      table.rows.emplace_back(cells).push_back(placement.list_of(hosts));
      continue;
    }
    if (rest.none()) least_of_rest = cells.front();
    rest |= hosts;
  }
  if (rest.any())
    table.rows.push_back({least_of_rest + " or more", "", "", "", placement.list_of(rest)});
  return table;
}

text::Json bandwidth_records(const Job& job) {
  text::Json::Array records;
  for (std::size_t host = 0; host < job.placement.hosts.size(); ++host) {
    const Traffic::Bandwidth& bandwidth = job.traffic.bandwidth_of(host);
    records.emplace_back(text::Json::Object{
        {"host", job.placement.hosts[host].name},
        {"ports", job.placement.hosts[host].ports.size()},
        {"adapter_bits_per_second", job.traffic.knows_rates() ? bandwidth.adapters : text::Json()},
        {"bits_per_second_left", bandwidth.left}});
  }
  return records;
}

void list_assumptions(const Job& job, Report& report) {
  const Fabric& fabric = job.snapshot.fabric;
  std::size_t switchless = 0;
  std::size_t with_planes = 0;
  for (std::size_t i = 0; i < job.placement.ports.size(); ++i) {
    switchless += job.traffic.absence_of(i) == Traffic::Absence::no_switch ? 1 : 0;
    const auto is_plane = [&](PortRef port) { return is_further_plane(fabric, port); };
    with_planes +=
        std::ranges::any_of(fabric.ports_of(job.placement.ports[i].port.node), is_plane) ? 1 : 0;
  }
  const auto skip = [&](std::size_t ports, std::string_view what, std::string why) {
    if (ports == 0) return;
    report.not_checked.push_back(
        {fmt::format("{} of {}", what, text::counted(ports, "port")), std::move(why)});
  };
  skip(switchless, "the routes", "they are not cabled to a switch");
  skip(with_planes, "the planes after the first",
       "only the first plane's routes and rate are counted");
  const auto nameless = std::ranges::count_if(fabric.ids(), [&](NodeId id) {
    const auto is_placed = [&](PortRef port) { return job.placement.port_at(port) != nullptr; };
    return is_host_adapter(fabric.node(id)) && own_host_of(fabric.node(id)).empty() &&
           std::ranges::none_of(fabric.ports_of(id), is_placed);
  });
  if (nameless != 0) {
    report.not_checked.push_back(
        {fmt::format("whether these hosts own any of {}", text::counted(nameless, "other adapter")),
         "their descriptions name no host"});
  }
  if (!job.traffic.knows_rates()) {
    report.not_checked.push_back(
        {"bandwidth and overloaded links", "some links' rates are not known"});
  }
  if (job.traffic.route_count() == 0) {
    report.not_checked.push_back(
        {"links between switches", "these hosts have no peer in the fabric; name some with --to"});
  } else if (!job.snapshot.forwarding) {
    report.not_checked.push_back({"the routes that these hosts really take",
                                  "this source has no forwarding tables, so every shortest path "
                                  "was judged, with the traffic spread evenly; add --routes-from, "
                                  "or save a snapshot with 'ibwarden discover --routes'"});
  } else if (const LevelSet adaptive = adaptive_levels(job.snapshot); adaptive != 0) {
    routes::add_adaptive_limits(report);
    if (adaptive == kEveryLevel) return;
    report.not_checked.push_back({"the bandwidth that is left on " + levels_text(adaptive),
                                  "the figures are for the SLs that follow the forwarding tables, "
                                  "and adaptive routing may do better"});
  } else {
    report.not_checked.push_back({"links that only adaptive routing or multicast would use",
                                  "the routes were taken from the unicast tables"});
  }
}

std::string_view basis_of_routes(const Snapshot& snapshot) {
  if (!snapshot.forwarding) return "assuming every shortest path";
  if (adaptive_levels(snapshot) == 0) return "by the forwarding tables";
  return "by the forwarding tables and every shortest path that adaptive routing may take";
}

std::string job_headline(const Job& job) {
  const Placement& placement = job.placement;
  std::string line =
      fmt::format("Judged for {} with {}", text::counted(placement.hosts.size(), "host"),
                  text::counted(placement.ports.size(), "port"));
  if (job.traffic.route_count() == 0) return line + ": adapters only";
  const Fabric& fabric = job.snapshot.fabric;
  const std::vector<PortRef> outputs = job.traffic.trunk_outputs();
  const auto trunks = std::ranges::count_if(outputs, [&](PortRef output) {
    const PortRef peer = fabric.port(output).peer.value();
    return output < peer || !std::ranges::binary_search(outputs, peer);
  });
  return fmt::format("{}: {} over {} between switches, {}", line,
                     text::counted(job.traffic.route_count(), "route"),
                     text::counted(trunks, "link"), basis_of_routes(job.snapshot));
}

}  // namespace

void describe_job(const Job& job, Report& report) {
  report.headlines.push_back(job_headline(job));
  // The tables of traffic by SL and VL are of the whole fabric.
  report.tables = {bandwidth_table(job)};
  report.details.emplace_back("bandwidth", bandwidth_records(job));
  list_assumptions(job, report);
  report.summary.emplace_back(
      "job", text::Json::Object{{"hosts", job.placement.hosts.size()},
                                {"ports", job.placement.ports.size()},
                                {"missing", job.placement.missing.size()},
                                {"routes", job.traffic.route_count()},
                                {"routes_assumed",
                                 !job.snapshot.forwarding || adaptive_levels(job.snapshot) != 0}});
}

}  // namespace ibwarden::audit::job
