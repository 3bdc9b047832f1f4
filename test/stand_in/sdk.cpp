// A CameraSDK that plays video/0, video/1, ... at 30 Hz, and fails as real ones are reported to.
#include <camera/camera.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "stage.h"

namespace ins_camera {
namespace {

using namespace std::chrono_literals;

std::shared_ptr<StreamDelegate> delegate;
std::function<void()> on_heat;
std::thread player;
std::atomic<bool> playing, pulled_out;

void note(const char* call) { std::ofstream(prop("calls"), std::ios::app) << call << "\n"; }

void play() {
  auto due = std::chrono::steady_clock::now();
  // A stream is joined in the middle, so packets come before the first SPS and PPS.
  for (int index = 3, burst = 0; playing; ++index) {
    if (!cue("video/" + std::to_string(index))) index = 0;
    if (std::filesystem::remove(prop("burst"))) burst = 2000;
    if (burst) --burst; else std::this_thread::sleep_until(due += 33367us);
    if (cue("hot") && on_heat) on_heat();
    if (!cue("plugged")) pulled_out = true;
    if (pulled_out || cue("silent") || (index == 0 && cue("no_keyframes"))) continue;
    const std::string packet = contents("video/" + std::to_string(index));
    for (int copies = burst ? 20 : 1; copies--;)
      delegate->OnVideoData(reinterpret_cast<const uint8_t*>(packet.data()), packet.size(), 0, 0, 0);
    delegate->OnGyroData({});
  }
}

}  // namespace

std::vector<DeviceDescriptor> DeviceDiscovery::GetAvailableDevices() {
  if (cue("abort")) std::thread(std::abort).join();
  while (cue("hang")) std::this_thread::sleep_for(50ms);
  if (!cue("plugged")) return {};
  return {{{new int}}};
}

void DeviceDiscovery::FreeDeviceDescriptors(std::vector<DeviceDescriptor> descriptors) {
  for (auto& one : descriptors) delete static_cast<int*>(one.info.native_connection_info);
  note("free");
}

Camera::Camera(const DeviceConnectionInfo&) {}

// The lock outlives a client that is killed.
bool Camera::Open() const {
  if (cue("locked")) return false;
  std::ofstream{prop("locked")} << getpid();
  note("open");
  return true;
}

void Camera::Close() const {
  note("close");
  std::filesystem::remove(prop("locked"));
}

bool Camera::IsConnected() { return !pulled_out; }

bool Camera::GetBatteryStatus(BatteryStatus& status) {
  status = {BATTERY, cue("flat") ? 9u : 80u, 100};
  return true;
}

VideoEncodeType Camera::GetVideoEncodeType() const {
  return cue("h265") ? VideoEncodeType::H265 : VideoEncodeType::H264;
}

void Camera::SetStreamDelegate(std::shared_ptr<StreamDelegate>& given) { delegate = given; }

bool Camera::StartLiveStreaming(const LiveStreamParam& wanted) {
  if (wanted.enable_audio || wanted.using_lrv || !delegate) return false;
  note("start");
  playing = true;
  player = std::thread(play);
  return true;
}

bool Camera::StopLiveStreaming() {
  playing = false;
  player.join();
  note("stop");
  return true;
}

#if SDK_MAJOR == 1
std::string Camera::GetCameraV3Offset() const { return contents("calibration"); }
#else
PreviewParam Camera::GetPreviewParam() const { return {{"2_1.0_\xff", contents("calibration")}}; }
void Camera::SetTemperatureHighNotification(std::function<void()> callback) { on_heat = callback; }
#endif

}  // namespace ins_camera
