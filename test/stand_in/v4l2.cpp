// Preloaded, this answers Video4Linux requests on an ordinary file, which holds the frame buffers.
// The camera sends 0.jpg to 12.jpg in turn at 30 Hz, or small.jpg unless asked for MJPEG at 2880x1440.
#include <dlfcn.h>
#include <linux/videodev2.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>

#include "stage.h"

namespace {

constexpr unsigned kBuffers = 4, kLength = 1 << 20;
bool whole;
unsigned sent;

int refuse(int error) {
  errno = error;
  return -1;
}

int deliver(int file, v4l2_buffer& buffer) {
  do {
    usleep(33367);
    if (!cue("plugged")) return refuse(ENODEV);
  } while (cue("silent"));
  std::string frame = contents(whole ? std::to_string(cue("frozen") ? 0 : sent % 13) + ".jpg" : "small.jpg");
  if (cue("torn")) frame.resize(frame.size() / 2);
  buffer.index = sent++ % kBuffers;
  buffer.bytesused = pwrite(file, frame.data(), frame.size(), buffer.index * kLength);
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  buffer.timestamp = {now.tv_sec, now.tv_nsec / 1000};
  return 0;
}

}  // namespace

extern "C" int ioctl(int file, unsigned long request, void* argument) {
  if (_IOC_TYPE(request) != 'V') {
    return reinterpret_cast<decltype(&ioctl)>(dlsym(RTLD_NEXT, "ioctl"))(file, request, argument);
  }
  auto* buffer = static_cast<v4l2_buffer*>(argument);
  switch (static_cast<unsigned>(request)) {
    case VIDIOC_QUERYCAP:
      static_cast<v4l2_capability*>(argument)->capabilities =
          V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
      return 0;
    case VIDIOC_G_INPUT:
      return *static_cast<int*>(argument) = 0;
    case VIDIOC_S_FMT: {
      if (cue("busy")) return refuse(EBUSY);
      auto& format = static_cast<v4l2_format*>(argument)->fmt.pix;
      whole = format.width == 2880 && format.height == 1440 &&
              format.pixelformat == V4L2_PIX_FMT_MJPEG && !cue("small");
      if (!whole) format.width = 1920, format.height = 1080;
      return 0;
    }
    case VIDIOC_G_PARM:
      static_cast<v4l2_streamparm*>(argument)->parm.capture.timeperframe = {1001, 30000};
      return 0;
    case VIDIOC_REQBUFS:
      static_cast<v4l2_requestbuffers*>(argument)->count = kBuffers;
      return ftruncate(file, kBuffers * kLength);
    case VIDIOC_QUERYBUF:
      buffer->length = kLength;
      buffer->m.offset = buffer->index * kLength;
      return 0;
    case VIDIOC_DQBUF:
      return deliver(file, *buffer);
    case VIDIOC_ENUMINPUT:
    case VIDIOC_QBUF:
    case VIDIOC_STREAMON:
    case VIDIOC_STREAMOFF:
      return 0;
    default:
      return refuse(ENOTTY);
  }
}
