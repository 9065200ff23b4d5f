#include "ibwarden/os/clock.hpp"
#include "ibwarden/text/strings.hpp"
#include "reader.hpp"

namespace ibwarden::monitor {

std::string three_digits(std::optional<double> value) {
  if (!value) return "-";
  return *value < 999.5
             ? fmt::format("{:.3g}", *value)
             : text::with_commas(static_cast<std::uint64_t>(std::min(*value + 0.5, 1e18)));
}

std::optional<double> correction_rate(const Usage& usage, LinkRate rate) {
  const double bits =
      rate.bits_per_second() * static_cast<double>(usage.with_corrections_ms) / 1000;
  return bits > 0 ? std::optional(static_cast<double>(usage.corrections) / bits) : std::nullopt;
}

std::string HistoryReader::describe(std::optional<PortId> port, std::optional<PortId> peer) const {
  if (!port) return "";
  const PortPlace place = catalog_->place(*port);
  return place.node + (place.port ? fmt::format(" port {}", *place.port) : "") +
         (peer && peer != port ? " <-> " + describe(peer) : "");
}

void HistoryReader::add_link(Places& places, LinkIds link, std::string note) const {
  PortPlace near_end = catalog_->place(link.first);
  near_end.note = std::move(note);
  places.emplace_back(std::move(near_end));
  if (link.second == link.first) return;
  PortPlace far_end = catalog_->place(link.second);
  far_end.far_end = true;
  places.emplace_back(std::move(far_end));
}

text::Json HistoryReader::where(std::optional<PortId> port, std::optional<PortId> peer) const {
  text::Json::Array places;
  for (const auto id : {port, peer == port ? std::nullopt : peer}) {
    if (!id) continue;
    const PortPlace place = catalog_->place(*id);
    text::Json::Object object = {{"node", place.node}, {"guid", to_string(place.guid)}};
    if (place.port) object.emplace_back("port", number(*place.port));
    if (!place.host.empty()) object.emplace_back("host", place.host);
    places.emplace_back(std::move(object));
  }
  return places;
}

text::Json HistoryReader::to_json(const DatedEvent& event) const {
  return text::Json::Object{{"time", os::timestamp(event.time)},
                            {"after", os::timestamp(event.after)},
                            {"kind", event.kind},
                            {"message", event.text},
                            {"count", event.count},
                            {"where", where(event.port, event.peer)}};
}

std::string told_in_full(const DatedEvent& event) {
  if (event.time - event.after <= std::chrono::minutes(10) || event.kind == kinds::watch_started) {
    return event.text;
  }
  return fmt::format("{} (at some time since {})", event.text, local_time(event.after));
}

bool Drops::count(const DatedEvent& event) {
  if (event.kind == kinds::link_restarted) {
    ++restarts;
    return true;
  }
  if (event.kind != kinds::link_down && event.kind != kinds::link_bounced) return false;
  all += event.count;
  last = event.time;
  return true;
}

}  // namespace ibwarden::monitor
