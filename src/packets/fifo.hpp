#pragma once

#include <boost/circular_buffer.hpp>

namespace ibwarden::packets {

// A queue that grows as needed, and then allocates no more.
template <typename Item>
class Fifo : public boost::circular_buffer<Item> {
 public:
  Fifo() noexcept : boost::circular_buffer<Item>() {}

  void push(const Item& item) {
    if (this->full()) [[unlikely]] {
      this->set_capacity(2 * this->capacity() + 4);
    }
    this->push_back(item);
  }
};

}  // namespace ibwarden::packets
