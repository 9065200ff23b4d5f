#include "policy_setup.hpp"

namespace ibwarden::qos::opensm {
namespace {

void skip_vlarb_scope(PolicyValues& in) {
  bool has_group = false;
  while (!in.accept("end-vlarb-scope")) {
    if (in.accept("group:") || in.accept("across:")) {
      has_group = !in.names().empty();
    } else if (in.accept("vlarb-high:") || in.accept("vlarb-low:")) {
      do {
        in.number();
        in.expect(":");
        in.number();
      } while (in.accept(","));
    } else if (in.accept("vl-high-limit:")) {
      in.number();
    } else {
      in.unexpected("a field of a vlarb-scope");
    }
  }
  if (!has_group) in.fail("this vlarb-scope names no group", "remove the qos-setup section");
}

void skip_sl2vl_table(PolicyValues& in) {
  unsigned count = 0;
  do {
    if (in.number() > 15) in.fail("a lane is above 15", "remove the qos-setup section");
    ++count;
  } while (in.accept(","));
  if (count != 16) in.fail("an sl2vl-table must list 16 lanes", "remove the qos-setup section");
}

void skip_sl2vl_scope(PolicyValues& in) {
  bool has_group = false;
  unsigned tables = 0;
  while (!in.accept("end-sl2vl-scope")) {
    if (in.accept("group:") || in.accept("across:") || in.accept("across-from:") ||
        in.accept("across-to:")) {
      has_group = !in.names().empty();
    } else if (in.accept("from:") || in.accept("to:")) {
      if (!in.accept("*") && in.ranges().back().last > 127) {
        in.fail("a port number is above 127", "remove the qos-setup section");
      }
    } else if (in.accept("sl2vl-table:")) {
      skip_sl2vl_table(in);
      ++tables;
    } else {
      in.unexpected("a field of an sl2vl-scope");
    }
  }
  if (!has_group || tables != 1) {
    in.fail("an sl2vl-scope needs a group and one sl2vl-table", "remove the qos-setup section");
  }
}

}  // namespace

void skip_setup_section(PolicyValues& in) {
  in.say(Oddity::ignored_section, "OpenSM parses the qos-setup section, and programs none of it",
         "put the tables in opensm.conf");
  while (!in.accept("end-qos-setup")) {
    if (in.accept("vlarb-tables")) {
      while (in.accept("vlarb-scope")) skip_vlarb_scope(in);
      in.expect("end-vlarb-tables");
    } else if (in.accept("sl2vl-tables")) {
      while (in.accept("sl2vl-scope")) skip_sl2vl_scope(in);
      in.expect("end-sl2vl-tables");
    } else {
      in.unexpected("'vlarb-tables', 'sl2vl-tables' or 'end-qos-setup'");
    }
  }
}

}  // namespace ibwarden::qos::opensm
