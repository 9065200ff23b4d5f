#include "node_reader.hpp"

#include "ibwarden/mad/attributes.hpp"

namespace ibwarden::sweep {
namespace {

// Lives as long as one of its requests is outstanding.
class SettingsReader : public std::enable_shared_from_this<SettingsReader> {
 public:
  SettingsReader(Survey& survey, PortRef port, std::function<void()> done)
      : survey_(survey), port_(port), done_(std::move(done)) {}

  // A switch's port 0 comes first: it says how to read the speeds of the others.
  void start() {
    read_ports(number(port_.port), 1);
    if (!node().is_switch()) return;
    ask(
        1, [](std::size_t) { return mad::switch_info(); },
        [this](std::size_t, const mad::Reply& reply) {
          if (survey_.accept(reply, port_, "SwitchInfo"))
            mad::decode_switch_info(reply.data, node());
        });
  }

 private:
  Node& node() { return survey_.fabric().node(port_.node); }

  void read_ports(unsigned first, unsigned count) {
    const auto nth = [first](std::size_t i) { return static_cast<PortNumber>(first + i); };
    ask(
        count, [nth](std::size_t i) { return mad::port_info(nth(i)); },
        [this, nth](std::size_t i, const mad::Reply& reply) { on_port_info(nth(i), reply); });
  }

  void on_port_info(PortNumber which, const mad::Reply& reply) {
    if (survey_.accept(reply, {port_.node, which}, "PortInfo")) {
      if (which == port_.port) speed_fields_ = mad::decode_speed_fields(reply.data);
      mad::decode_port_info(reply.data, speed_fields_, node(), which);
      if (which != kManagementPort && mad::may_be_fdr10(node(), node().port(which))) {
        read_vendor_speed(which);
      }
    }
    if (which == kManagementPort) read_ports(1, node().port_count());
  }

  void read_vendor_speed(PortNumber which) {
    ask(
        1, [which](std::size_t) { return mad::mellanox_port_info(which); },
        [this, which](std::size_t, const mad::Reply& reply) {
          // A device that refuses the attribute has no FDR10.
          if (reply.outcome == mad::Reply::Outcome::refused) return;
          if (survey_.accept(reply, {port_.node, which}, "whether the link is QDR or FDR10")) {
            mad::decode_mellanox_port_info(reply.data, node().port(which));
          } else {
            node().port(which).rate.speed = Speed::unknown;
          }
        });
  }

  template <typename Make, typename Handle>
  void ask(std::size_t count, Make make, Handle handle) {
    outstanding_ += count;
    survey_.ask(
        port_,
        {count, make, [self = shared_from_this(), handle](std::size_t i, const mad::Reply& reply) {
           handle(i, reply);
           if (--self->outstanding_ == 0) self->done_();
         }});
  }

  Survey& survey_;
  PortRef port_;
  std::function<void()> done_;
  std::optional<mad::SpeedFields> speed_fields_;
  std::size_t outstanding_ = 0;
};

}  // namespace

void read_settings(Survey& survey, PortRef port, std::function<void()> done) {
  std::make_shared<SettingsReader>(survey, port, std::move(done))->start();
}

}  // namespace ibwarden::sweep
