#pragma once

#include <uv.h>

#include <stdexcept>
#include <string>

namespace sardine {

// Starts a libuv loop whose `data` is `owner`. Throws std::runtime_error if that fails.
inline void open_event_loop(uv_loop_t& loop, void* owner) {
  const int error = uv_loop_init(&loop);
  if (error != 0) throw std::runtime_error(std::string("cannot start the event loop: ") + uv_strerror(error));
  loop.data = owner;
}

// Closes every handle that is still open, runs their callbacks, and closes the loop. The handles must still exist.
inline void close_event_loop(uv_loop_t& loop) {
  const auto close_handle = [](uv_handle_t* handle, void*) {
    if (uv_is_closing(handle) == 0) uv_close(handle, nullptr);
  };
  uv_walk(&loop, close_handle, nullptr);
  uv_run(&loop, UV_RUN_DEFAULT);
  uv_loop_close(&loop);
}

}  // namespace sardine
