// The few names of CameraSDK that the binding uses, for a stand-in. SDK_MAJOR is 1 or 2.
#pragma once
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace ins_camera {

enum class VideoEncodeType { H264, H265 };
enum VideoResolution { RES_1440_720P30, RES_2880_1440P30 };
enum PowerType { BATTERY, ADAPTER };

struct GyroData {};
struct ExposureData {};
struct DeviceConnectionInfo { void* native_connection_info; };
struct DeviceDescriptor { DeviceConnectionInfo info; };
struct BatteryStatus { PowerType power_type; uint32_t battery_level, battery_scale; };
struct PreviewParam { std::vector<std::string> offset; };
struct LiveStreamParam {
  VideoResolution video_resolution, lrv_video_resulution;
  bool enable_audio = true, using_lrv = true;
};

struct StreamDelegate {
  virtual void OnAudioData(const uint8_t*, size_t, int64_t) = 0;
  virtual void OnVideoData(const uint8_t*, size_t, int64_t, uint8_t, int) = 0;
  virtual void OnGyroData(const std::vector<GyroData>&) = 0;
  virtual void OnExposureData(const ExposureData&) = 0;
};

struct DeviceDiscovery {
  std::vector<DeviceDescriptor> GetAvailableDevices();
  void FreeDeviceDescriptors(std::vector<DeviceDescriptor>);
};

struct Camera {
  Camera(const DeviceConnectionInfo&);
  bool Open() const;
  void Close() const;
  bool IsConnected();
  bool GetBatteryStatus(BatteryStatus&);
  VideoEncodeType GetVideoEncodeType() const;
  void SetStreamDelegate(std::shared_ptr<StreamDelegate>&);
  bool StartLiveStreaming(const LiveStreamParam&);
  bool StopLiveStreaming();
#if SDK_MAJOR == 1
  std::string GetCameraV3Offset() const;
#else
  PreviewParam GetPreviewParam() const;
  void SetTemperatureHighNotification(std::function<void()>);
#endif
};

}  // namespace ins_camera
