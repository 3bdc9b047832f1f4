// A thin binding of Insta360's CameraSDK, 1.1 and 2.x. All decisions are made in Python.

#include <camera/camera.h>
#include <camera/device_discovery.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace py = pybind11;

namespace {

// The clock of Python's time.monotonic.
double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

struct Packet {
  std::string data;
  double arrived;
  bool after_drop;
};

// The SDK makes every callback from one thread, which must never wait for Python.
class Inbox final : public ins_camera::StreamDelegate {
 public:
  void OnVideoData(const uint8_t* data, size_t size, int64_t, uint8_t, int stream) override {
    if (stream != 0) return;
    Packet packet{{data, data + size}, now(), false};
    std::lock_guard lock(mutex_);
    if (packets_.size() == kCapacity) {
      packets_.clear();
      packet.after_drop = true;
    }
    packets_.push_back(std::move(packet));
    filled_.notify_one();
  }
  void OnAudioData(const uint8_t*, size_t, int64_t) override {}
  void OnGyroData(const std::vector<ins_camera::GyroData>&) override {}
  void OnExposureData(const ins_camera::ExposureData&) override {}

  std::optional<Packet> take(double timeout) {
    std::unique_lock lock(mutex_);
    const std::chrono::duration<double> wait(timeout);
    if (!filled_.wait_for(lock, wait, [this] { return !packets_.empty(); })) return {};
    Packet packet = std::move(packets_.front());
    packets_.pop_front();
    return packet;
  }

  // When the camera last said that it is hot: 0 for never, and -1 where the SDK cannot say.
  std::atomic<double> hot_at{-1};

 private:
  static constexpr size_t kCapacity = 15;  // half a second
  std::mutex mutex_;
  std::condition_variable filled_;
  std::deque<Packet> packets_;
};

// No header has a version macro. Called with 0, the overload for 2.x wins wherever it compiles.
template <class Sdk>
auto offsets(Sdk& camera, int) -> decltype(camera.GetPreviewParam().offset) {
  return camera.GetPreviewParam().offset;
}
template <class Sdk>
std::vector<std::string> offsets(Sdk& camera, long) {
  return {camera.GetCameraV3Offset()};
}

template <class Sdk>
auto watch_heat(Sdk& camera, std::shared_ptr<Inbox> inbox, int)
    -> decltype(camera.SetTemperatureHighNotification(nullptr)) {
  inbox->hot_at = 0;
  camera.SetTemperatureHighNotification([inbox] { inbox->hot_at = now(); });
}
template <class Sdk>
void watch_heat(Sdk&, std::shared_ptr<Inbox>, long) {}

// For one connection. The SDK's calls are made in the order of its own example.
class Camera {
 public:
  ~Camera() { close(); }

  size_t discover() {
    found_ = discovery_.GetAvailableDevices();
    return found_.size();
  }

  bool open() {
    auto camera = std::make_unique<ins_camera::Camera>(found_.at(0).info);
    if (camera->Open()) camera_ = std::move(camera);
    discovery_.FreeDeviceDescriptors(found_);
    found_.clear();
    return camera_ != nullptr;
  }

  bool start() {
    sdk().SetStreamDelegate(delegate_);
    watch_heat(sdk(), inbox_, 0);
    ins_camera::LiveStreamParam wanted;
    wanted.video_resolution = ins_camera::VideoResolution::RES_2880_1440P30;
    wanted.lrv_video_resulution = ins_camera::VideoResolution::RES_1440_720P30;
    wanted.enable_audio = wanted.using_lrv = false;
    return streaming_ = sdk().StartLiveStreaming(wanted);
  }

  void close() {
    if (streaming_) camera_->StopLiveStreaming();
    if (camera_) camera_->Close();
    streaming_ = false;
    camera_.reset();
  }

  std::optional<std::pair<int, bool>> battery() {
    ins_camera::BatteryStatus status{};
    if (!sdk().GetBatteryStatus(status)) return {};
    const int scale = status.battery_scale ? status.battery_scale : 100;
    return {{100 * status.battery_level / scale, status.power_type == ins_camera::ADAPTER}};
  }

  ins_camera::Camera& sdk() {
    if (!camera_) throw std::logic_error("the camera is not open");
    return *camera_;
  }

  Inbox& inbox() { return *inbox_; }

 private:
  // StreamDelegate has no virtual destructor, but a pointer from make_shared knows the true type.
  std::shared_ptr<Inbox> inbox_ = std::make_shared<Inbox>();
  std::shared_ptr<ins_camera::StreamDelegate> delegate_ = inbox_;
  ins_camera::DeviceDiscovery discovery_;
  std::vector<ins_camera::DeviceDescriptor> found_;
  std::unique_ptr<ins_camera::Camera> camera_;
  bool streaming_ = false;
};

}  // namespace

PYBIND11_MODULE(_camera_sdk, module) {
  const py::call_guard<py::gil_scoped_release> blocking;
  py::class_<Camera>(module, "Camera")
      .def(py::init())
      .def("discover", &Camera::discover, blocking, "How many cameras there are")
      .def("open", &Camera::open, blocking, "Open the first of them")
      .def("start", &Camera::start, blocking)
      .def("close", &Camera::close, blocking)
      .def("battery", &Camera::battery, blocking, "Percent and whether on USB power, or None")
      .def("is_connected", [](Camera& self) { return self.sdk().IsConnected(); }, blocking)
      .def(
          "is_h265",
          [](Camera& self) {
            return self.sdk().GetVideoEncodeType() == ins_camera::VideoEncodeType::H265;
          },
          blocking)
      .def(
          "calibrations",
          [](Camera& self) {
            const auto texts = offsets(self.sdk(), 0);
            return std::vector<py::bytes>(texts.begin(), texts.end());
          })
      .def(
          "hot_at",
          [](Camera& self) -> std::optional<double> {
            const double time = self.inbox().hot_at;
            return time < 0 ? std::nullopt : std::optional(time);
          },
          "When the camera last said that it is hot, 0 for never, or None with SDK 1.1")
      .def(
          "read",
          [](Camera& self, double timeout) -> py::object {
            std::optional<Packet> packet;
            {
              py::gil_scoped_release release;
              packet = self.inbox().take(timeout);
            }
            if (!packet) return py::none();
            return py::make_tuple(py::bytes(packet->data), packet->arrived, packet->after_drop);
          },
          "The next packet, its time of arrival and whether some before it were dropped, or None");
}
